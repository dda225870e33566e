// The loops for maps and scatters.
#include <algorithm>
#include <array>

#include "ops/order.h"
#include "ops/reduce.h"
#include "plan/nest.h"

namespace cotan::plan {
namespace {

/// Bodies up to this size take at least two vectors at a time, for the sake of loop overhead.
constexpr int64_t kSmallBody = 96;
/// A large transposition goes block by block, so that each line is used up while it is in the cache.
constexpr int64_t kTransposedLanes = 32;
constexpr int64_t kTransposedRows = 128;

Exprs strided_accesses(const Nest& nest) {
  Exprs accesses = nest.lanes ? nest.accesses() : Exprs();
  std::erase_if(accesses, [&](Expr access) { return !is_strided(access, nest.lanes); });
  return accesses;
}

/// The longest axis along which no strided access moves. As the innermost loop, it reuses their assembled vectors.
Expr reusing_axis(const Nest& nest, const Exprs& strided) {
  Expr best;
  for (const Expr axis : nest.summed ? Exprs{nest.summed} : nest.axes) {
    if (strided.empty() || std::ranges::any_of(strided, [&](Expr access) { return depends_on(access, axis); }))
      continue;
    if (!best || extent_of(axis) > extent_of(best)) best = axis;
  }
  return best;
}

/// An axis along which a strided access is contiguous. Unrolled, it turns single elements into blocks to transpose.
Expr transposing_axis(const Nest& nest, const Exprs& strided) {
  for (const Expr axis : without(nest.axes, {nest.lanes})) {
    if (std::ranges::any_of(strided, [&](Expr access) { return stride_along(access, axis) == 1; })) return axis;
  }
  return {};
}

/// The cycles from a point's loads to its stores, roughly, on a processor that could run everything else meanwhile.
int64_t latency_of(const Nest& nest) {
  std::unordered_map<Expr, int64_t> ready;
  int64_t longest = 0;
  for (const Expr e : nodes_of(nest.operands())) {
    if (e->kind != Kind::apply && e->kind != Kind::rarely) continue;
    int64_t start = 0;
    for (const Expr operand : e->operands) start = std::max(start, ready[operand]);
    const bool is_slow = e->opcode == Opcode::divide || e->opcode == Opcode::sqrt;
    const bool rounds = is_float(e->dtype) &&
                        contains(std::array{Opcode::add, Opcode::subtract, Opcode::multiply, Opcode::fma}, e->opcode);
    longest = std::max(longest, ready[e] = start + (is_slow ? 14 : rounds ? 4 : 1));
  }
  return longest;
}

/// How many vectors go through the body side by side. A processor looks ahead by some dozens of instructions only, so
/// in a longer chain of dependent ones it would find nothing else to do.
int64_t vectors_at_once(const Planner& planner, const Nest& nest) {
  constexpr int64_t kInstructionsPerCycle = 3;
  constexpr int64_t kLongChain = 48;
  constexpr int64_t kLargestBody = 1200;
  const int64_t size = cost_of(nest.operands()).total();
  const int64_t latency = latency_of(nest);
  int64_t vectors = size <= kSmallBody ? 2 : 1;
  while (latency >= kLongChain && vectors < 4 && vectors * size < kInstructionsPerCycle * latency &&
         2 * vectors * size <= kLargestBody) {
    vectors *= 2;
  }
  planner.choose(Choice::interleave_vectors, vectors > 2);
  return vectors;
}

/// Whether the lanes loop fills a long stretch of outputs that are too large for the cache.
bool can_stream(const Planner& planner, const Nest& nest) {
  constexpr int64_t kPage = 4096;
  return std::ranges::any_of(nest.writes, [&](const Write& write) {
    const int64_t stride = coefficient_of(write.target->operands[0], nest.lanes);
    return planner.module.buffer_of(write.target).streams &&
           stride * extent_of(nest.lanes) * size_of(write.target->dtype) >= kPage;
  });
}

}  // namespace

double map_cost(const Target& target, const Nest& nest) {
  auto points = static_cast<double>(point_count(nest.all_axes()));
  const auto body = static_cast<double>(cost_of(nest.operands()).total() + std::ssize(nest.writes));
  if (!nest.lanes) return points * body;

  const int64_t width = nest.vector_lanes(target);
  const int64_t extent = extent_of(nest.lanes);
  const Exprs strided = strided_accesses(nest);
  const Expr reusing = reusing_axis(nest, strided);
  const double assembly = static_cast<double>(std::ssize(strided) * 2 * std::min(width, extent)) /
                          static_cast<double>(reusing ? extent_of(reusing) : 1);
  // Entering the lanes loop costs about a vector; folding the lanes of a sum costs several more.
  constexpr double kFold = 12;
  const double folds = nest.lanes == nest.summed ? static_cast<double>(ceil_divide(extent, ir::kSumBlock)) : 0;
  const double row =
      (static_cast<double>(ceil_divide(extent, width)) + (extent % width != 0 ? 1 : 0.5)) * (body + assembly);
  return points / static_cast<double>(extent) * (row + folds * kFold * static_cast<double>(nest.writes.size()));
}

Block bind_map(const Planner& planner, const Nest& nest) {
  Module& module = planner.module;
  const auto stores_at = [&](Rewriter at, std::vector<Store>& stores) {
    for (const Write& write : nest.writes) stores.push_back({at(write.target), at(write.value)});
  };
  if (!nest.lanes) {
    std::vector<Store> stores;
    stores_at({}, stores);
    return assign(std::move(stores));
  }
  const Exprs strided = strided_accesses(nest);
  const bool is_small = cost_of(nest.operands()).total() <= kSmallBody;
  const int64_t vector = nest.vector_lanes(planner.target);
  const Expr reusing = reusing_axis(nest, strided);
  const Expr transposing = reusing || !is_small ? Expr() : transposing_axis(nest, strided);
  planner.choose(Choice::hoist_strided_loads, bool(reusing));
  planner.choose(Choice::transpose_in_registers, bool(transposing));
  const bool streams = planner.choose(Choice::stream_output, !reusing && !transposing && can_stream(planner, nest));

  // The loops are: the outer axes, tiles of the second axis if that is unrolled, the lanes, the second if it is not.
  const Expr second = reusing ? reusing : transposing;
  const int64_t unrolled = transposing ? std::min(vector, kCacheLine / size_of(strided[0]->dtype)) : 1;
  const int64_t width = vector * (strided.empty() ? vectors_at_once(planner, nest) : 1);
  Exprs axes = in_memory_order(nest, without(nest.axes, {nest.lanes, second}));
  const Shape outer = extents_of(axes);
  axes.push_back(nest.lanes);
  if (second) axes.push_back(second);
  const auto step = [&](Exprs index, Expr start, int64_t lanes, Expr row, int64_t rows) {
    index.insert(index.end(), {start + module.lanes(lanes), row});
    Step result{.streams = streams};
    for (int64_t r = 0; r < rows; ++r) {
      index.back() = row + r;
      stores_at({axes, index}, result.stores);
    }
    return just(std::move(result));
  };
  const auto cover = [&](const Exprs& index, Tile along, Tile across) {
    return for_tiles(module, across.length, unrolled, Binding::independent, [&](Expr row, int64_t rows) {
      return for_tiles(module, along.length, width, Binding::independent, [&](Expr start, int64_t lanes) {
        if (!reusing) return step(index, along.start + start, lanes, across.start + row, rows);
        return for_tiles(module, extent_of(reusing), 1, Binding::independent,
                         [&](Expr at, int64_t) { return step(index, start, lanes, at, 1); });
      });
    });
  };
  const int64_t rows = transposing ? extent_of(transposing) : 1;
  const bool is_blocked =
      planner.choose(Choice::block_transposition, rows > unrolled && extent_of(nest.lanes) > 2 * kTransposedLanes);
  return for_each(module, outer, Binding::independent, [&](const Exprs& index) {
    if (!is_blocked) return cover(index, {module.index(0), extent_of(nest.lanes)}, {module.index(0), rows});
    return for_tiles(module, rows, kTransposedRows, Binding::independent, [&](Expr row, int64_t count) {
      return for_tiles(module, extent_of(nest.lanes), kTransposedLanes, Binding::independent,
                       [&](Expr start, int64_t lanes) { return cover(index, {start, lanes}, {row, count}); });
    });
  });
}

Block bind_scatter(const Planner& planner, const Nest& nest) {
  Module& module = planner.module;
  const Write& write = nest.writes[0];
  const Expr lanes = nest.lanes ? nest.lanes : module.variable(1);
  const int64_t width = nest.lanes ? nest.vector_lanes(planner.target) : 1;
  const Exprs outer = in_memory_order(nest, without(nest.axes, {lanes}));
  return for_each(module, extents_of(outer), Binding::independent, [&](const Exprs& index) {
    return for_each(module, extents_of(nest.ordered), Binding::serial, [&](const Exprs& position) {
      return for_tiles(module, extent_of(lanes), width, Binding::serial, [&](Expr start, int64_t count) {
        Rewriter at(outer, index);
        for (std::size_t d = 0; d < position.size(); ++d) at.replace(nest.ordered[d], position[d]);
        at.replace(lanes, start + module.lanes(count));
        const Expr target = at(write.target);
        const Expr value = at(write.value);
        return assign({{target, write.reduction ? apply(ir::opcode_of(*write.reduction), target, value) : value}});
      });
    });
  });
}

}  // namespace cotan::plan
