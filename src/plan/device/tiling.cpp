#include "plan/device/tiling.h"

#include <algorithm>
#include <limits>

#include "base/half.h"
#include "ops/order.h"
#include "plan/device/products.h"

namespace cotan::plan {
namespace {

constexpr int64_t kMostOwn = 8;
/// Of a word on its way to shared memory: its address, its store, and its share of the cache's bandwidth.
constexpr int64_t kFetchCost = 8;

/// The nearest that the loads of `e` come to being contiguous along `axis`.
int64_t least_step(Expr e, Expr axis) {
  int64_t least = INT64_MAX;
  for (const Expr load : loads_of({&e, 1})) {
    if (depends_on(load, axis)) least = std::min(least, first_step(load, axis));
  }
  return least;
}

TileSide side_of(const Nest& nest, Expr operand, Expr other, Expr ordering) {
  const Exprs own = private_axes_of(nest);
  Exprs axes = without(among(nest.axes, operand->variables), other->variables);
  std::ranges::stable_sort(axes, std::ranges::greater(), [&](Expr axis) { return least_step(ordering, axis); });
  TileSide side{without(axes, own), among(axes, own)};
  side.runs_deep = side.axes.empty() || least_step(operand, nest.summed) < least_step(operand, side.axes.back());
  side.cost = cost_of(operand).total() + kFetchCost;
  return side;
}

/// The type in which the matrix unit could take both factors.
std::optional<DType> matrix_type_of(const Gpu& gpu, const Nest& nest) {
  const auto source = [](Expr e) {
    return e->kind == Kind::apply && e->opcode == Opcode::convert ? e->operands[0]->dtype : e->dtype;
  };
  const Write& write = nest.writes[0];
  if (!gpu.uses_matrix_unit || write.value->dtype != f32 || !private_axes_of(nest).empty()) return std::nullopt;
  if (is_half(source(write.value)) && source(write.value) == source(write.factor)) return source(write.value);
  return gpu.uses_tf32 ? std::optional(f32) : std::nullopt;
}

bool fits(const Gpu& gpu, const Nest& nest, const Tiling& tiling) {
  constexpr int64_t kMostFetched = 32;
  constexpr int64_t kLargestEpilogues = 4000;
  const auto& [rows, columns] = tiling.sides;
  const int64_t fetched = tiling.fetched(rows) + tiling.fetched(columns);
  const bool has_chunks = !tiling.matrix_type && extent_of(nest.summed) > ir::kSumBlock;
  const int64_t values = rows.own * columns.own * (has_chunks ? 2 : 1) + rows.own + columns.own;
  // Until it is stored, each word that is fetched also keeps an address.
  const int64_t registers = (values + fetched) * ceil_divide(size_of(tiling.word), 4) + fetched * tiling.terms;
  const int64_t bytes = (tiling.words(rows) + tiling.words(columns)) * size_of(tiling.word) + 2 * kSharedAlignment;
  const int64_t epilogues = rows.own * columns.own / point_count(private_axes_of(nest)) *
                            cost_of(Statement{.writes = sublist(nest.writes, 1)}.operands()).total();
  return tiling.threads() >= gpu.wave && tiling.threads() <= gpu.usual_threads() && fetched <= kMostFetched &&
         registers <= gpu.registers_for(tiling.threads()) && bytes <= gpu.shared_bytes &&
         epilogues <= kLargestEpilogues;
}

/// In instructions of the busiest processor, which is no faster for having fewer threads than hide their waiting.
double time_of(const Gpu& gpu, const Nest& nest, const Tiling& tiling) {
  constexpr int64_t kBarriers = 40;
  const auto& [rows, columns] = tiling.sides;
  const int64_t multiplying = rows.own * columns.own / (tiling.matrix_type ? 8 : 1);
  int64_t step = tiling.depth * (multiplying + (rows.own + columns.own + 1) / 2) + kBarriers;
  for (const TileSide& side : tiling.sides) step += tiling.fetched(side) * tiling.terms * side.cost;
  const int64_t threads = std::max(ceil_divide(tiling.tiles(), gpu.processors) * tiling.threads(), gpu.usual_threads());
  return static_cast<double>(step * ceil_divide(extent_of(nest.summed), tiling.depth * tiling.terms)) *
         static_cast<double>(threads);
}

/// Each way to lay threads along a side. A wave of the matrix unit is 8 threads by 4, with pairs of elements.
std::vector<TileSide> layouts_of(const Gpu& gpu, TileSide side, int64_t least_threads, int64_t least_own) {
  std::vector<TileSide> layouts;
  const int64_t group = point_count(side.private_axes) * least_own;
  for (side.own = group; side.own <= std::max(group, kMostOwn); side.own *= 2) {
    for (side.threads = least_threads; side.threads <= gpu.usual_threads(); side.threads *= 2) layouts.push_back(side);
  }
  return layouts;
}

}  // namespace

std::optional<Tiling> solve_tiling(const Planner& planner, Nest& nest) {
  const Gpu& gpu = *planner.target.gpu;
  Write& write = nest.writes[0];
  const Expr result = nest.writes.back().target;
  // Neighbouring threads have neighbouring columns, so those should be contiguous in the result.
  const auto is_contiguous_row = [&](Expr axis) {
    return first_step(result, axis) == 1 && !depends_on(write.factor, axis);
  };
  if (std::ranges::any_of(nest.axes, is_contiguous_row)) std::swap(write.value, write.factor);

  Tiling tiling{.sides = {side_of(nest, write.value, write.factor, write.value),
                          side_of(nest, write.factor, write.value, result)},
                .word = write.value->dtype};
  const auto [rows, columns] = tiling.sides;
  tiling.batch = without(nest.axes, joined(rows.axes, rows.private_axes, columns.axes, columns.private_axes));
  const auto [narrow, wide] = std::minmax({rows.extent(), columns.extent()});
  if (without(tiling.batch, private_axes_of(nest)) != tiling.batch || extent_of(nest.summed) < 8 || wide < kShortAxis)
    return std::nullopt;
  if (narrow >= 8) tiling.matrix_type = matrix_type_of(gpu, nest);
  if (tiling.matrix_type) {
    tiling.word = u32;
    tiling.terms = 4 / size_of(*tiling.matrix_type);
  }

  std::optional<Tiling> best;
  double shortest = std::numeric_limits<double>::infinity();
  const bool has_unit = tiling.matrix_type.has_value();
  for (const TileSide& down : layouts_of(gpu, rows, has_unit ? 8 : 1, has_unit ? 2 : 1)) {
    for (const TileSide& across : layouts_of(gpu, columns, has_unit ? 4 : 1, has_unit ? 2 : 1)) {
      for (const int64_t depth : {8, 16, 32}) {
        tiling.sides = {down, across};
        tiling.depth = depth;
        const double time = time_of(gpu, nest, tiling);
        if (time >= shortest || !fits(gpu, nest, tiling)) continue;
        shortest = time;
        best = tiling;
      }
    }
  }
  return best;
}

}  // namespace cotan::plan
