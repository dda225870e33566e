#include <algorithm>
#include <map>
#include <unordered_map>

#include "plan/grouping.h"
#include "plan/passes.h"

namespace cotan::plan {
namespace {

/// LLVM's time grows faster than linearly in the size of a block, and registers run out long before this.
constexpr int64_t kLargestKernel = 4000;
/// Beyond this, unrolling is avoided where that costs only a trip through the first-level cache.
constexpr int64_t kLargeKernel = 1000;
/// Where the long axes leave lanes idle, one of this extent is still better in vector lanes than unrolled.
constexpr int64_t kWorthLanes = 8;

bool is_map(const Unit& unit) { return unit.role == Role::statement && unit.statement.form == Form::map; }

/// The writes of `statement` at every point of `axes`.
Statement unroll(const Statement& statement, const Exprs& axes) {
  Statement unrolled;
  const Shape extents = extents_of(axes);
  const Strides strides = row_major_strides(extents);
  for (int64_t point = 0; point < element_count(extents); ++point) {
    Rewriter at;
    for (std::size_t d = 0; d < axes.size(); ++d)
      at.replace(axes[d], axes[d]->module->index(point / strides[d] % extents[d]));
    for (const Write& write : statement.writes)
      unrolled.writes.push_back({at(write.target), at(write.value), {}, write.reduction});
  }
  return unrolled;
}

/// Measured rather than estimated, because unrolling folds away all but one piece of a concatenation.
int64_t unrolled_size(const Statement& statement, const Exprs& axes) {
  return cost_of(unroll(statement, axes).operands()).total();
}

Exprs short_ones(Exprs axes) {
  std::erase_if(axes, [](Expr axis) { return extent_of(axis) > kShortAxis; });
  return axes;
}

/// As a quantum state has. They collapse into long ones, unless a stray few of them are unrolled.
bool has_many_short_axes(const Statement& statement) {
  return point_count(short_ones(statement.axes)) > kUnrolledElements * kUnrolledElements;
}

/// The axes that stay loops whatever the statement is merged with, by id.
Exprs long_axes_of(const Planner& planner, const Statement& statement, const Exprs& looped, const Exprs& batches,
                   const Exprs& guarded) {
  Exprs unrolled = short_ones(without(without(statement.axes, looped), batches));
  if (has_many_short_axes(statement)) std::erase_if(unrolled, [&](Expr axis) { return !contains(guarded, axis); });
  std::ranges::stable_sort(unrolled, {}, extent_of);
  const auto keeps_longest = [&] {
    const bool needs_lanes =
        point_count(without(statement.all_axes(), joined(looped, unrolled))) < planner.target.width() &&
        extent_of(unrolled.back()) >= kWorthLanes;
    return needs_lanes || point_count(unrolled) > kUnrolledElements ||
           unrolled_size(statement, unrolled) > kLargestKernel / 3;
  };
  while (!unrolled.empty() && planner.choose(Choice::keep_short_axis_rolled, keeps_longest())) unrolled.pop_back();
  Exprs axes = without(statement.all_axes(), unrolled);
  std::ranges::sort(axes, by_id);
  return axes;
}

/// A condition on a short axis, as in a concatenation, folds away once that is unrolled.
bool has_guard(const Statement& statement, const Exprs& short_axes) {
  return std::ranges::any_of(nodes_of(statement.operands()), [&](Expr e) {
    const bool is_guard = (e->dtype == boolean && !e->reads_memory) || e->kind == Kind::quotient;
    return is_guard && std::ranges::any_of(short_axes, [&](Expr axis) { return depends_on(e, axis); });
  });
}

/// Of the maps with many short axes, the axes that any one has a condition on, so that all unroll the same.
Exprs guarded_axes(const Tree& tree) {
  Exprs guarded;
  for (const Unit& unit : tree) {
    if (!is_map(unit) || !has_many_short_axes(unit.statement)) continue;
    for (const Expr axis : without(short_ones(unit.statement.axes), guarded)) {
      if (has_guard(unit.statement, {axis})) guarded.push_back(axis);
    }
  }
  return guarded;
}

/// The short axes that count long rows which no map mixes, like a small batch. Unrolling would merge nothing more, and
/// make each row a stream of its own through memory.
Exprs batch_axes(const Planner& planner, const Tree& tree) {
  std::unordered_map<Expr, bool> is_batch;
  std::vector<Touch> touches;
  for (const Unit& unit : tree) {
    if (!is_map(unit)) continue;
    const Statement& statement = unit.statement;
    std::ranges::move(footprint_of(unit), std::back_inserter(touches));
    for (const Expr axis : short_ones(statement.axes)) {
      bool& holds = is_batch.try_emplace(axis, extent_of(axis) >= kWorthLanes).first->second;
      holds = holds && extent_of(statement.axes.back()) > kShortAxis && !has_guard(statement, {axis});
    }
  }
  for (const Touch& touch : by_buffer(std::move(touches))) {
    for (const Span& span : touch.spans) {
      for (const Expr axis : span.variables) {
        if (touch.writes && span.index != axis) is_batch[axis] = false;
      }
    }
  }
  Exprs axes;
  for (const auto& [axis, holds] : is_batch) {
    if (planner.choose(Choice::keep_batch_rolled, holds)) axes.push_back(axis);
  }
  return axes;
}

/// Whether statements over the same axes meet only element for element, or fill separate pieces of a buffer.
bool meet_pointwise(std::span<const Item> members, const Exprs& axes) {
  History history;
  for (int i = 0; i < std::ssize(members); ++i) {
    for (const Touch& touch : members[i].footprint) {
      const auto is_pointwise = [&](const Touch* other) {
        return std::ranges::equal(touch.spans, other->spans, {}, &Span::index, &Span::index) &&
               std::ranges::all_of(touch.spans, [](const Span& span) { return span.index && !span.reads_memory; }) &&
               std::ranges::all_of(axes, [&](Expr axis) { return touch.dimension_of(axis) >= 0; });
      };
      if (!std::ranges::all_of(history.add(i, touch), is_pointwise, &History::Entry::touch)) return false;
    }
  }
  return true;
}

Item item_of(Statement statement) {
  Unit unit{.statement = std::move(statement)};
  Footprint footprint = footprint_of(unit);
  return {std::move(unit), std::move(footprint)};
}

/// Merges the maps that have one set of long axes.
class Merger {
 public:
  Merger(const Planner& planner, Exprs long_axes, const Exprs& steps)
      : planner_(planner), long_axes_(std::move(long_axes)), steps_(steps) {}

  /// Both must be at the same point of the long axes, and unrolling must tell exactly which elements they share.
  bool can_merge(const Touch& a, const Touch& b) const {
    const auto is_aligned = [&](Expr axis) { return a.is_aligned_with(b, axis); };
    const auto is_comparable = [&](const Span& x, const Span& y) {
      // An index that reads memory may mean another element once a carry has changed in place.
      return (x.index && x.index == y.index && !x.reads_memory) || (unrolls_to_constant(x) && unrolls_to_constant(y));
    };
    return !a.sums && !b.sums && std::ranges::all_of(long_axes_, is_aligned) &&
           std::ranges::equal(a.spans, b.spans, is_comparable);
  }

  /// A statement has one summed axis and a bounded size, so a group may give several.
  Items merge(Items group) const {
    Items merged = merge_rolled(group);
    if (!merged.empty()) return merged;
    for (auto first = group.begin(); first != group.end();) {
      auto last = first;
      Expr summed;
      for (int64_t size = 0; last != group.end(); ++last) {
        const Statement& next = last->unit.statement;
        size += unrolled_size(next, short_axes_of(next));
        if (summed && next.summed && next.summed != summed) break;
        if (last != first && planner_.choose(Choice::cut_large_kernel, size > kLargestKernel)) break;
        if (next.summed) summed = next.summed;
      }
      planner_.choose(Choice::merge_statements, last - first > 1);
      const bool unrolls = planner_.choose(Choice::unroll_short_axes, !can_stay_rolled({first, last}));
      merged.push_back(item_of(join({first, last}, summed, unrolls)));
      first = last;
    }
    return merged;
  }

 private:
  /// One statement for each run of members with the same axes, if every run fills its lanes as it is and unrolling
  /// would make much more code. Otherwise nothing.
  Items merge_rolled(std::span<const Item> group) const {
    std::vector<std::span<const Item>> runs;
    for (auto first = group.begin(); first != group.end(); first += std::ssize(runs.back())) {
      const Statement& leader = first->unit.statement;
      const auto differs = [&](const Item& item) { return item.unit.statement.axes != leader.axes; };
      const std::span<const Item> run = runs.emplace_back(first, std::find_if(first, group.end(), differs));
      const Exprs short_axes = short_axes_of(leader);
      const auto is_plain = [&](const Item& item) {
        return !item.unit.statement.summed && !has_guard(item.unit.statement, short_axes);
      };
      if (short_axes.empty() || extent_of(leader.axes.back()) < kWorthLanes) return {};
      if (!std::ranges::all_of(run, is_plain) || !meet_pointwise(run, leader.axes)) return {};
    }
    Items merged;
    int64_t unrolled = 0;
    for (const std::span<const Item> run : runs) {
      const Statement& statement = merged.emplace_back(item_of(join(run, {}, false))).unit.statement;
      const int64_t size = cost_of(statement.operands()).total();
      if (size > kLargestKernel) return {};
      unrolled += size * point_count(short_axes_of(statement));
    }
    return unrolled > kLargeKernel ? merged : Items();
  }

  bool unrolls_to_constant(const Span& span) const {
    const auto stays = [&](Expr variable) { return contains(long_axes_, variable) || contains(steps_, variable); };
    return !span.reads_memory && std::ranges::none_of(span.variables, stays);
  }

  Exprs short_axes_of(const Statement& statement) const { return without(statement.axes, long_axes_); }

  /// Whether the short axes can stay loops, and are as fast that way: the statements pass values element for element,
  /// and vectors along the last axis would be well filled.
  bool can_stay_rolled(std::span<const Item> members) const {
    const Statement& first = members[0].unit.statement;
    const Exprs axes = first.all_axes();
    const Exprs short_axes = short_axes_of(first);
    std::vector<Touch> touches;
    for (const Item& member : members) {
      if (!std::ranges::is_permutation(member.unit.statement.all_axes(), axes)) return false;
      touches.insert(touches.end(), member.footprint.begin(), member.footprint.end());
      if (has_guard(member.unit.statement, short_axes)) return false;
    }
    bool is_dense = true;
    for (const Touch& touch : by_buffer(std::move(touches))) {
      const auto is_walked = [&](Expr axis) { return touch.dimension_of(axis) >= 0; };
      if (std::ranges::all_of(axes, is_walked)) {
        if (touch.writes && !std::ranges::all_of(touch.spans, [](const Span& s) { return bool(s.index); }))
          return false;
        continue;
      }
      if (touch.writes && touch.statements > 1) return false;
      is_dense &= std::ranges::none_of(axes, [&](Expr axis) { return touch.depends_on(axis); });
    }
    if (short_axes.empty()) return true;
    return !long_axes_.empty() && ((is_dense && !first.summed) || extent_of(short_axes.back()) >= kWorthLanes);
  }

  /// One statement that does the work of all, with each value passed on to the later ones that would load it.
  Statement join(std::span<const Item> members, Expr summed, bool unrolls) const {
    Statement result{.axes = members[0].unit.statement.all_axes(), .summed = summed};
    std::erase_if(result.axes, [&](Expr axis) { return axis == summed || (unrolls && !contains(long_axes_, axis)); });
    std::unordered_map<Expr, std::size_t> written;
    for (const Item& member : members) {
      const Statement& statement = member.unit.statement;
      Rewriter forward([&](Expr load) {
        const auto found = written.find(load);
        return found == written.end() ? load : result.writes[found->second].value;
      });
      std::vector<Write> writes = unroll(statement, unrolls ? short_axes_of(statement) : Exprs()).writes;
      for (Write& write : writes) {
        Exprs index = write.target->operands;
        for (Expr& term : index) term = forward(term);
        write.target = with_operands(write.target, std::move(index));
        write.value = forward(write.value);
      }
      for (const Write& write : writes) {
        const auto [slot, is_new] = written.emplace(write.target, result.writes.size());
        (is_new ? result.writes.emplace_back() : result.writes[slot->second]) = write;
      }
    }
    return result;
  }

  const Planner& planner_;
  Exprs long_axes_;
  const Exprs& steps_;
};

/// `steps` are the axes of the loops around `tree`.
void merge_in(const Planner& planner, Tree& tree, const Exprs& steps) {
  Items items;
  std::vector<Exprs> axes_by_key;
  std::map<std::vector<int>, int> keys;
  const Exprs batches = batch_axes(planner, tree);
  const Exprs guarded = guarded_axes(tree);
  for (Unit& unit : tree) {
    Footprint footprint = footprint_of(unit);
    Item& item = items.emplace_back(Item{std::move(unit), std::move(footprint)});
    merge_in(planner, item.unit.body, joined(steps, item.unit.axis ? Exprs{item.unit.axis} : item.unit.launch.axes));
    if (!is_map(item.unit)) continue;
    const Exprs axes = long_axes_of(planner, item.unit.statement, steps, batches, guarded);
    std::vector<int> ids;
    for (const Expr axis : axes) ids.push_back(axis->id);
    const auto [entry, is_new] = keys.emplace(ids, axes_by_key.size());
    if (is_new) axes_by_key.push_back(axes);
    item.keys = {entry->second};
  }
  // Merging one set of axes can stand in the way of another, so the largest go first.
  std::vector<int> order;
  for (const auto& [ids, key] : keys) order.push_back(key);
  std::ranges::stable_sort(order, std::ranges::greater(), [&](int key) { return point_count(axes_by_key[key]); });
  Grouping grouping(planner, std::move(items));
  for (const int key : order) {
    const Merger merger(planner, axes_by_key[key], steps);
    grouping.fuse(key, std::bind_front(&Merger::can_merge, &merger), std::bind_front(&Merger::merge, &merger));
  }
  tree = grouping.take_tree();
}

}  // namespace

void merge_statements(const Planner& planner, Tree& tree) { merge_in(planner, tree, {}); }

}  // namespace cotan::plan
