#include "plan/nest.h"

#include <algorithm>
#include <limits>
#include <map>

namespace cotan::plan {
namespace {

/// The statement in axes that cover one tile. A buffer that holds only that tile is indexed from the tile's start.
Nest restrict_to_tile(Module& module, const Statement& statement, const Tiles& tiles) {
  Nest nest{{.form = statement.form, .writes = statement.writes}};
  nest.summed_start = module.index(0);
  Rewriter localise([&](Expr load) {
    Exprs index = load->operands;
    const Exprs& window = module.buffer_of(load).window;
    for (std::size_t d = 0; d < window.size(); ++d)
      index[d] = window[d] ? index[d] - tiles.at(window[d]).start : index[d];
    return with_operands(load, std::move(index));
  });
  for (const auto& [axis, tile] : tiles) localise.replace(axis, tile.start);
  for (const Expr axis : statement.all_axes()) {
    Expr local = axis;
    if (const auto tile = tiles.find(axis); tile != tiles.end()) {
      if (tile->second.length == 1 && axis != statement.summed) continue;
      local = module.variable(tile->second.length);
      localise.replace(axis, tile->second.start + local);
      if (axis == statement.summed) nest.summed_start = tile->second.start;
    }
    if (axis == statement.summed) {
      nest.summed = local;
    } else {
      (statement.accumulates_along(axis) ? nest.ordered : nest.axes).push_back(local);
    }
  }
  nest.rewrite(localise);
  return nest;
}

/// The innermost dimension for each target that has no layout yet: the one along the lanes, else the last.
std::map<BufferId, int> layouts_for(Module& module, const Nest& nest) {
  std::map<BufferId, int> layouts;
  for (const Write& write : nest.writes) {
    if (module.buffer_of(write.target).has_layout()) continue;
    const Exprs& index = write.target->operands;
    const auto along =
        std::ranges::find_if(index, [&](Expr e) { return nest.lanes && coefficient_of(e, nest.lanes) == 1; });
    layouts.emplace(write.target->buffer(), (along == index.end() ? std::ssize(index) - 1 : along - index.begin()));
  }
  return layouts;
}

void flatten(Module& module, Nest& nest, const std::map<BufferId, int>& layouts) {
  Rewriter to_offsets([&](Expr load) {
    Buffer buffer = module.buffer_of(load);
    if (const auto chosen = layouts.find(load->buffer()); chosen != layouts.end()) buffer.innermost = chosen->second;
    return module.load(load->buffer(), {flat_offset(module, load->operands, buffer.strides())});
  });
  nest.rewrite(to_offsets);
}

/// Makes one axis of `outer` and `inner` if they only ever appear as outer * extent + inner.
bool collapse(Module& module, Nest& nest, Expr outer, Expr inner) {
  const Expr target = nest.writes[0].target->operands[0];
  if (outer == nest.lanes || coefficient_of(target, outer) != coefficient_of(target, inner) * extent_of(inner))
    return false;
  const Expr both = module.variable(extent_of(outer) * extent_of(inner));
  Nest collapsed = nest;
  Rewriter forward(Exprs{outer, inner}, Exprs{module.index(0), both});
  collapsed.rewrite(forward);
  Nest restored = collapsed;
  Rewriter back(Exprs{both}, Exprs{outer * extent_of(inner) + inner});
  restored.rewrite(back);
  if (restored.operands() != nest.operands()) return false;
  collapsed.axes = without(collapsed.axes, {outer});
  std::ranges::replace(collapsed.axes, inner, both);
  if (collapsed.lanes == inner) collapsed.lanes = both;
  nest = std::move(collapsed);
  return true;
}

void collapse_axes(const Planner& planner, Nest& nest) {
  for (bool changed = true; changed;) {
    changed = false;
    const Exprs axes = nest.axes;
    for (const Expr outer : axes) {
      for (const Expr inner : axes) {
        if (changed || outer == inner) continue;
        changed = planner.choose(Choice::collapse_axes, collapse(planner.module, nest, outer, inner));
      }
    }
  }
}

}  // namespace

Exprs Nest::accesses() const {
  Exprs all = loads_of(operands());
  for (const Write& write : writes) all.push_back(write.target);
  return all;
}

bool Nest::is_invariant(Expr e) const {
  if (scan == nullptr || !e->reads_memory) return false;
  const auto changes = [&](Expr load) { return !scan->unchanged.contains(load->buffer()); };
  const auto is_outside = [&](Expr variable) { return by_id(variable, scan->step); };
  return std::ranges::none_of(loads_of({&e, 1}), changes) &&
         std::ranges::all_of(without(e->variables, all_axes()), is_outside);
}

int64_t Nest::vector_lanes(const Target& target) const {
  int widest = 1;
  for (const Write& write : writes) widest = std::max(widest, size_of(write.target->dtype));
  for (const Expr e : nodes_of(operands())) {
    if ((e->kind == Kind::load || is_float(e->dtype)) && depends_on(e, lanes))
      widest = std::max(widest, size_of(e->dtype));
  }
  return target.vector_bytes / widest;
}

std::optional<int64_t> stride_along(Expr access, Expr axis) {
  const Expr offset = access->operands[0];
  const int64_t stride = coefficient_of(offset, axis);
  return depends_on(offset - axis * stride, axis) ? std::nullopt : std::optional(stride);
}

bool is_strided(Expr access, Expr axis) {
  const std::optional<int64_t> stride = stride_along(access, axis);
  return !stride || std::abs(*stride) > 1;
}

Exprs in_memory_order(const Nest& nest, Exprs axes) {
  const auto bytes = [](Expr access) { return access->module->buffer_of(access).bytes(); };
  Exprs accesses = nest.accesses();
  const int64_t largest = bytes(std::ranges::max(accesses, {}, bytes));
  std::erase_if(accesses, [&](Expr access) { return 4 * bytes(access) < largest; });
  const auto distance = [&](Expr axis) {
    int64_t nearest = 0;
    for (const Expr access : accesses) {
      const int64_t stride = std::abs(coefficient_of(access->operands[0], axis)) * size_of(access->dtype);
      if (stride != 0 && (nearest == 0 || stride < nearest)) nearest = stride;
    }
    return std::pair(nearest, std::abs(coefficient_of(nest.writes.back().target->operands[0], axis)));
  };
  std::ranges::stable_sort(axes, std::ranges::greater(), distance);
  return axes;
}

Nest with_best_lanes(const Planner& planner, const Statement& map) {
  Nest best{map};
  double lowest = std::numeric_limits<double>::infinity();
  for (const Expr lanes : map.axes) {
    Nest nest{map, lanes};
    collapse_axes(planner, nest);
    const double cost = map_cost(planner.target, nest);
    if (cost > lowest) continue;
    lowest = cost;
    best = std::move(nest);
  }
  return best;
}

Nest plain_nest(const Planner& planner, const Statement& statement, const Tiles& tiles) {
  Nest nest = restrict_to_tile(planner.module, statement, tiles);
  flatten(planner.module, nest, {});
  collapse_axes(planner, nest);
  return nest;
}

Nest make_nest(const Planner& planner, const Statement& statement, const Tiles& tiles, Scanning* scan) {
  Module& module = planner.module;
  const Nest local = restrict_to_tile(module, statement, tiles);
  Exprs candidates = local.form == Form::map ? local.all_axes() : local.axes;
  if (candidates.empty() || local.form == Form::scatter) candidates.insert(candidates.begin(), Expr());

  Nest best;
  std::map<BufferId, int> best_layouts;
  double lowest = std::numeric_limits<double>::infinity();
  for (const Expr lanes : candidates) {
    Nest nest = local;
    nest.lanes = lanes;
    nest.scan = scan;
    std::map<BufferId, int> layouts = layouts_for(module, nest);
    flatten(module, nest, layouts);
    collapse_axes(planner, nest);
    double cost = nest.form == Form::contraction ? contraction_cost(planner, nest) : map_cost(planner.target, nest);
    // Whatever reads a buffer later most likely has other operands in row-major order.
    constexpr double kTransposedLayoutCost = 1.1;
    const auto is_transposed = [&](const auto& entry) {
      return entry.second + 1 < std::ssize(module.buffers[entry.first].shape);
    };
    if (std::ranges::any_of(layouts, is_transposed)) cost *= kTransposedLayoutCost;
    if (cost > lowest) continue;
    lowest = cost;
    best = std::move(nest);
    best_layouts = std::move(layouts);
  }
  for (const auto& [id, innermost] : best_layouts) {
    module.buffers[id].innermost = innermost;
    planner.choose(Choice::transpose_layout, innermost + 1 < std::ssize(module.buffers[id].shape));
  }
  return best;
}

}  // namespace cotan::plan
