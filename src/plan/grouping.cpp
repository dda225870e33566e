// Members get levels that never decrease along a dependence and rise across one that cannot be fused, so the members of
// one level can be joined without making a cycle.
#include "plan/grouping.h"

#include <algorithm>
#include <climits>
#include <map>
#include <queue>
#include <unordered_map>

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

Vertices find_dependences(const Planner& planner, std::span<const Item> items, int key, const Fusible& fusible) {
  struct Earlier {
    std::vector<std::pair<int, const Touch*>> writers;
    std::vector<std::pair<int, const Touch*>> readers;
  };
  std::unordered_map<BufferId, Earlier> by_buffer;
  Vertices vertices(items.size());
  for (int to = 0; to < std::ssize(items); ++to) {
    Vertex& vertex = vertices[to];
    vertex.is_member = has_key(items[to], key);
    vertex.written = bytes_written(planner.module, items[to]);
    vertex.start = to == 0 ? 0 : vertices[to - 1].end;
    const bool is_map = items[to].unit.role == Role::statement && items[to].unit.statement.form == Form::map;
    vertex.end = vertex.start + (is_map ? 0 : vertex.written);
    for (const Touch& touch : items[to].footprint) {
      const auto connect = [&](const std::pair<int, const Touch*>& earlier) {
        const auto& [from, other] = earlier;
        if (!other->conflicts_with(touch)) return;
        const bool fuses = vertices[from].is_member && vertex.is_member && fusible(*other, touch);
        const int gap = vertices[from].is_member && !fuses ? 1 : 0;
        const int64_t bytes = fuses && other->writes ? planner.module.buffers[touch.buffer].bytes() : 0;
        const bool is_far = is_distant(planner.target, vertices[from], vertex, bytes);
        vertex.before.push_back({from, gap, bytes, is_far});
        vertices[from].after.push_back({to, gap, bytes, is_far});
      };
      Earlier& earlier = by_buffer[touch.buffer];
      std::ranges::for_each(earlier.writers, connect);
      if (touch.writes) std::ranges::for_each(earlier.readers, connect);
      (touch.writes ? earlier.writers : earlier.readers).emplace_back(to, &touch);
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
std::vector<int> connect_members(const Planner& planner, std::span<const Item> items, const Vertices& vertices) {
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
    for (const Touch& touch : items[v].footprint) {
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

}  // namespace

bool has_key(const Item& item, int key) { return contains(item.keys, key); }

std::vector<std::vector<int>> find_groups(const Planner& planner, const Items& items, int key, const Fusible& fusible) {
  const auto is_member = [&](const Item& item) { return has_key(item, key); };
  const auto first = std::ranges::find_if(items, is_member);
  if (first == items.end()) return {};
  const auto last = std::find_if(items.rbegin(), items.rend(), is_member).base();
  Vertices vertices = find_dependences(planner, {first, last}, key, fusible);
  assign_levels(vertices);
  std::vector<std::vector<int>> groups = order_groups(vertices, connect_members(planner, {first, last}, vertices));
  for (std::vector<int>& group : groups) {
    for (int& position : group) position += static_cast<int>(first - items.begin());
  }
  return groups;
}

void replace_groups(Items& items, int key, const std::vector<std::vector<int>>& groups,
                    const std::function<Items(Items)>& fuse) {
  if (groups.empty()) return;
  Items replacement;
  int first = INT_MAX;
  int count = 0;
  for (const std::vector<int>& group : groups) {
    Items members;
    for (const int position : group) members.push_back(std::move(items[position]));
    first = std::min(first, group[0]);
    count += static_cast<int>(group.size());
    if (has_key(members[0], key)) members = fuse(std::move(members));
    std::ranges::move(members, std::back_inserter(replacement));
  }
  const auto end = std::ranges::move(replacement, items.begin() + first).out;
  items.erase(end, items.begin() + first + count);
}

}  // namespace cotan::plan
