// Members get levels that never decrease along a dependence and rise across one that cannot be fused, so the members of
// one level can be joined without making a cycle.
#include "plan/grouping.h"

#include <algorithm>
#include <queue>

namespace cotan::plan {
namespace {

struct Edge {
  int other;
  int gap;        ///< How much higher the later item's level must be.
  int64_t bytes;  ///< What passes along it, if both ends are members and could be fused.
  bool is_distant;
};

struct Vertex {
  bool is_member = false;
  int level = 0;
  int64_t written = 0;
  int64_t start = 0;  ///< The bytes that products and loops have written before it, and at its end.
  int64_t end = 0;
  bool is_late = false;  ///< Whether all that it needs was there long before, as when it computes a value again.
  std::vector<Edge> before;
  std::vector<Edge> after;
};
using Vertices = std::vector<Vertex>;

bool has_key(const Item& item, int key) { return contains(item.keys, key); }

/// The part of `axis` that the loops around the item leave to it, as far as its buffers tell.
int64_t covered_extent(const Module& module, const Item& item, Expr axis) {
  for (const Touch& touch : item.footprint) {
    const Buffer& buffer = module.buffers[touch.buffer];
    const auto window = std::ranges::find(buffer.window, axis);
    if (window != buffer.window.end()) return buffer.shape[window - buffer.window.begin()];
  }
  return extent_of(axis);
}

/// A statement in a scan writes only one step's part of a stack.
int64_t bytes_written(const Module& module, const Item& item) {
  const Statement& statement = item.unit.statement;
  const int64_t points =
      element_count(mapped(statement.all_axes(), [&](Expr axis) { return covered_extent(module, item, axis); })) *
      std::ssize(statement.writes);
  int64_t bytes = 0;
  for (const Touch& touch : item.footprint) {
    const Buffer& buffer = module.buffers[touch.buffer];
    if (touch.writes) bytes += points == 0 ? buffer.bytes() : std::min(buffer.bytes(), points * size_of(buffer.dtype));
  }
  return bytes;
}

/// Whether joining `earlier`, with which it shares these bytes, would make a large result wait long for its readers.
bool is_distant(const Target& target, const Vertex& earlier, const Vertex& later, int64_t shared) {
  return later.start - earlier.end > target.long_wait() && 4 * later.written > shared;
}

Vertices find_dependences(const Planner& planner, const Group& items, int key, const Fusible& fusible) {
  History history;
  Vertices vertices(items.size());
  for (int to = 0; to < std::ssize(items); ++to) {
    Vertex& vertex = vertices[to];
    vertex.is_member = has_key(*items[to], key);
    vertex.written = bytes_written(planner.module, *items[to]);
    vertex.start = to == 0 ? 0 : vertices[to - 1].end;
    const bool is_map = items[to]->unit.role == Role::statement && items[to]->unit.statement.form == Form::map;
    vertex.end = vertex.start + (is_map ? 0 : vertex.written);
    for (const Touch& touch : items[to]->footprint) {
      for (const auto& [from, other] : history.add(to, touch)) {
        const bool fuses = vertices[from].is_member && vertex.is_member && fusible(*other, touch);
        const int gap = vertices[from].is_member && !fuses ? 1 : 0;
        const int64_t bytes = fuses && other->writes ? planner.module.buffers[touch.buffer].bytes() : 0;
        const bool is_far = is_distant(planner.target, vertices[from], vertex, bytes);
        vertex.before.push_back({from, gap, bytes, is_far});
        vertices[from].after.push_back({to, gap, bytes, is_far});
      }
    }
    const auto is_old = [&](const Edge& edge) { return edge.is_distant || vertices[edge.other].is_late; };
    vertex.is_late = !vertex.before.empty() && std::ranges::all_of(vertex.before, is_old);
  }
  return vertices;
}

/// The most bytes that one of `edges` would keep inside a group at `level`.
int64_t kept_at(const Vertices& vertices, const std::vector<Edge>& edges, int level) {
  int64_t bytes = 0;
  for (const Edge& edge : edges) bytes = std::max(bytes, vertices[edge.other].level == level ? edge.bytes : 0);
  return bytes;
}

/// Each member goes as early as it can, and then follows its consumers if that keeps as many bytes inside a group.
void assign_levels(Vertices& vertices) {
  int top = 0;
  for (Vertex& vertex : vertices) {
    for (const Edge& edge : vertex.before) vertex.level = std::max(vertex.level, vertices[edge.other].level + edge.gap);
    top = std::max(top, vertex.level);
  }
  for (auto vertex = vertices.rbegin(); vertex != vertices.rend(); ++vertex) {
    int latest = top;
    for (const Edge& edge : vertex->after) latest = std::min(latest, vertices[edge.other].level - edge.gap);
    const int64_t gained = kept_at(vertices, vertex->after, latest);
    const bool follows = gained > 0 && gained >= kept_at(vertices, vertex->before, vertex->level);
    if (follows || vertex->is_late || !vertex->is_member) vertex->level = latest;
  }
}

/// For each vertex, the last member of its group: those of its level that it passes values to or from, or that read a
/// buffer with it that is large beside what they write. Joining others would only make their results live longer. So
/// would joining one from long before, which happens only where the group needs it.
std::vector<int> connect_members(const Planner& planner, const Group& items, const Vertices& vertices) {
  const Module& module = planner.module;
  std::vector<int> leader = range(0, vertices.size());
  const auto find = [&](int v) {
    while (leader[v] != v) v = leader[v] = leader[leader[v]];
    return v;
  };
  const auto unite = [&](int a, int b) {
    const auto [first, last] = std::minmax({find(a), find(b)});
    leader[first] = last;
  };
  std::vector<std::pair<int, int>> distant;
  std::map<std::pair<BufferId, int>, int> reader_at_level;
  for (int v = 0; v < std::ssize(vertices); ++v) {
    if (!vertices[v].is_member) continue;
    for (const Edge& edge : vertices[v].before) {
      if (!vertices[edge.other].is_member || vertices[edge.other].level != vertices[v].level) continue;
      if (edge.is_distant) {
        distant.emplace_back(edge.other, v);
      } else {
        unite(edge.other, v);
      }
    }
    for (const Touch& touch : items[v]->footprint) {
      const int64_t bytes = module.buffers[touch.buffer].bytes();
      if (!touch.reads || 4 * bytes < vertices[v].written) continue;
      const int last =
          std::exchange(reader_at_level.emplace(std::pair(touch.buffer, vertices[v].level), v).first->second, v);
      if (!is_distant(planner.target, vertices[last], vertices[v], bytes)) unite(last, v);
    }
  }
  // A group that feeds no other of its level is on no cycle, so it can stay apart.
  std::vector<bool> feeds(vertices.size());
  for (const auto& [from, to] : distant) feeds[find(from)] = feeds[find(from)] || find(from) != find(to);
  std::erase_if(
      distant, [&](const auto& edge) { return planner.choose(Choice::keep_distant_apart, !feeds[find(edge.second)]); });
  for (const auto& [from, to] : distant) unite(from, to);
  return mapped(range(0, vertices.size()), find);
}

/// The groups in an order that respects the dependences and is otherwise the old one.
std::vector<std::vector<int>> order_groups(const Vertices& vertices, const std::vector<int>& leaders) {
  const auto group_of = [&](int v) { return leaders[v]; };
  std::vector<std::vector<int>> members(vertices.size());
  std::vector<int> waiting(vertices.size());
  for (int v = 0; v < std::ssize(vertices); ++v) {
    members[group_of(v)].push_back(v);
    for (const Edge& edge : vertices[v].before) waiting[group_of(v)] += group_of(edge.other) != group_of(v) ? 1 : 0;
  }
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int v = 0; v < std::ssize(vertices); ++v) {
    if (!members[v].empty() && waiting[v] == 0) ready.push(v);
  }
  std::vector<std::vector<int>> groups;
  while (!ready.empty()) {
    const int group = ready.top();
    ready.pop();
    for (const int v : members[group]) {
      for (const Edge& edge : vertices[v].after) {
        if (group_of(edge.other) != group && --waiting[group_of(edge.other)] == 0) ready.push(group_of(edge.other));
      }
    }
    groups.push_back(std::move(members[group]));
  }
  return groups;
}

/// Indices into `items`. One that lacks the key is a group of its own.
std::vector<std::vector<int>> find_groups(const Planner& planner, const Group& items, int key, const Fusible& fusible) {
  Vertices vertices = find_dependences(planner, items, key, fusible);
  assign_levels(vertices);
  return order_groups(vertices, connect_members(planner, items, vertices));
}

}  // namespace

Grouping::Grouping(const Planner& planner, Items items) : planner_(planner) {
  for (int position = 0; position < std::ssize(items); ++position) put(position, std::move(items[position]));
}

std::vector<Group> Grouping::groups(int key, const Fusible& fusible) const {
  std::vector<Group> found;
  for (const Positions& stretch : stretches(key)) {
    const Group items = items_at(stretch);
    for (const std::vector<int>& group : find_groups(planner_, items, key, fusible)) {
      if (has_key(*items[group[0]], key)) found.push_back(mapped(group, [&](int i) { return items[i]; }));
    }
  }
  return found;
}

void Grouping::fuse(int key, const Fusible& fusible, const std::function<Items(Items)>& join) {
  for (const Positions& stretch : stretches(key)) {
    Items replacement;
    for (const std::vector<int>& group : find_groups(planner_, items_at(stretch), key, fusible)) {
      Items members = mapped(group, [&](int i) { return take(stretch[i]); });
      if (has_key(members[0], key)) members = join(std::move(members));
      std::ranges::move(members, std::back_inserter(replacement));
    }
    for (std::size_t i = 0; i < replacement.size(); ++i) put(stretch.at(i), std::move(replacement[i]));
  }
}

Tree Grouping::take_tree() {
  Tree tree;
  while (!items_.empty()) tree.push_back(take(items_.begin()->first).unit);
  return tree;
}

/// The runs of items from a member to a member. One ends where the next member lies beyond many items, which write
/// many times what any member does: a shared loop could save little there. Each layer of a deep gradient has such a
/// gap, and to look through them all would take quadratic time.
std::vector<Grouping::Positions> Grouping::stretches(int key) const {
  const auto members = members_.find(key);
  if (members == members_.end()) return {};
  int64_t largest = 0;
  for (const int member : members->second)
    largest = std::max(largest, bytes_written(planner_.module, items_.at(member)));
  const auto items_between = [&](int first, int last) -> std::optional<Positions> {
    const int64_t many = planner_.target.long_gap;
    Positions gap;
    int64_t written = 0;
    for (auto item = items_.upper_bound(first); item->first != last; ++item) {
      gap.push_back(item->first);
      written += bytes_written(planner_.module, item->second);
      if (planner_.choose(Choice::end_stretch, std::ssize(gap) > many && written / many > largest)) return std::nullopt;
    }
    return gap;
  };
  std::vector<Positions> found;
  for (const int member : members->second) {
    if (const auto gap = found.empty() ? std::nullopt : items_between(found.back().back(), member)) {
      found.back().insert(found.back().end(), gap->begin(), gap->end());
    } else {
      found.emplace_back();
    }
    found.back().push_back(member);
  }
  return found;
}

Group Grouping::items_at(const Positions& positions) const {
  return mapped(positions, [&](int position) { return &items_.at(position); });
}

void Grouping::put(int position, Item item) {
  for (const int key : item.keys) members_[key].insert(position);
  items_.emplace(position, std::move(item));
}

Item Grouping::take(int position) {
  Item item = std::move(items_.extract(position).mapped());
  for (const int key : item.keys) members_[key].erase(position);
  return item;
}

}  // namespace cotan::plan
