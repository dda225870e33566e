#include "plan/blocking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/order.h"
#include "plan/panel.h"

namespace cotan::plan {
namespace {

/// A contiguous factor is worth packing when each of its elements meets this many of the other's.
constexpr int64_t kPackingReuse = 24;
/// Enough chains to keep two pipes busy through the latency of an FMA.
constexpr int64_t kChains = 8;
/// Along the axis that is dense in memory, a packed block should take this many bytes, or it wastes most of each line.
constexpr int64_t kDenseBytes = 2 * kCacheLine;

/// The kept axes along which no factor that fills the lanes moves.
Exprs row_axes(const Nest& nest) {
  Exprs rows = without(nest.axes, {nest.lanes});
  for (const Expr factor : {nest.writes[0].value, nest.writes[0].factor}) {
    if (depends_on(factor, nest.lanes)) rows = without(rows, factor->variables);
  }
  return rows;
}

/// Whether a register tile could load it as it is, with no arithmetic on the value or on the summed index.
bool is_plain(Expr factor, Expr depth) {
  return !factor->reads_memory || (factor->kind == Kind::load && stride_along(factor, depth));
}

bool all_loads(Expr factor, const std::function<bool(Expr)>& holds) {
  return std::ranges::all_of(loads_of({&factor, 1}), holds);
}

/// The largest size up to `most` that leaves no ragged end, unless that would be much smaller.
int64_t even_size(int64_t extent, int64_t most) {
  for (int64_t size = std::min(extent, most); 2 * size > most; --size) {
    if (extent % size == 0) return size;
  }
  return ceil_divide(extent, ceil_divide(extent, most));
}

class Blocker {
 public:
  Blocker(const Planner& planner, const Nest& nest)
      : planner_(planner),
        target_(planner.target),
        nest_(nest),
        rows_(row_axes(nest)),
        reuse_(element_count(extents_of(rows_))),
        bytes_(size_of(nest.writes[0].target->dtype)) {
    b_.factors = {nest.writes[0].value, nest.writes[0].factor};
    b_.column = nest.lanes ? nest.lanes : planner.module.variable(1);
    b_.depth = nest.summed;
    b_.row = rows_.empty() ? planner.module.variable(1) : best_row();
    order_ = in_memory_order(nest, nest.axes);
    for (const Expr axis : {b_.row, b_.column}) {
      if (!contains(order_, axis)) order_.push_back(axis);
    }
    if (rows_.empty()) rows_ = {b_.row};
  }

  Blocking run() {
    size_register_tile();
    size_depth();
    choose_epilogue();
    size_blocks();
    size_row_blocks();
    order_strips();
    return std::move(b_);
  }

 private:
  using Sizes = std::unordered_map<Expr, int64_t>;

  bool is_column(Expr factor) const { return depends_on(factor, b_.column); }
  /// An axis that the epilogue lacks, which must lie whole in each strip.
  bool is_private(Expr axis) const { return nest_.has_epilogue() && depends_on(nest_.writes[0].target, axis); }

  /// One that fills the tile; of those, one that is dense in its factor, and then in the result.
  Expr best_row() const {
    Exprs nearest_first = in_memory_order(nest_, rows_);
    std::ranges::reverse(nearest_first);
    return std::ranges::max(nearest_first, {}, [&](Expr axis) {
      const auto is_dense_in = [&](Expr factor) { return is_dense(factor, axis); };
      return std::pair(std::min(extent_of(axis), kChains + 4), std::ranges::any_of(b_.factors, is_dense_in));
    });
  }

  /// Three quarters of the registers accumulate, in the shape that loads least for each multiply-add.
  void size_register_tile() {
    const int64_t vector = nest_.vector_lanes(target_);
    const int64_t accumulators = target_.vector_registers * 3 / 4;
    const int64_t rows = extent_of(b_.row);
    const int64_t available = ceil_divide(extent_of(b_.column), vector);
    // A factor that is used once is transposed in registers on its way in, which takes longer than the chains do.
    const auto runs_across = [&](Expr load) { return stride_along(load, b_.depth) == 1 && is_strided(load, b_.column); };
    b_.transposes = planner_.choose(Choice::transpose_factor,
                                    reuse_ == 1 && std::ranges::any_of(b_.factors, [&](Expr factor) {
                                      return factor->reads_memory && all_loads(factor, runs_across);
                                    }));
    const int64_t vectors =
        b_.transposes ? 1 : std::min(available, std::max<int64_t>(target_.vector_registers / 8, kChains / rows));
    b_.tile_columns = std::min(vectors * vector, extent_of(b_.column));
    // Rows spread evenly, so that no edge tile is left with too few chains.
    const int64_t most = std::min(accumulators / vectors, kChains + 4);
    b_.tile_rows = rows >= 4 * most ? most : ceil_divide(rows, ceil_divide(rows, most));
  }

  /// A factor that is dense along an outer summed axis needs a block deep enough for several steps along that.
  void size_depth() {
    constexpr int64_t kDeepest = 2048;
    const int64_t depth = extent_of(b_.depth);
    int64_t wanted = kTileDepth;
    for (const Expr factor : b_.factors) {
      const int64_t line = dense_place(factor, b_.depth).value_or(1) * kCacheLine / bytes_;
      if (line <= kDeepest) wanted = std::max(wanted, round_up(line, ir::kSumBlock));
    }
    const bool has_runs = std::ranges::any_of(b_.factors, [&](Expr f) { return place_values(f, b_.depth).size() > 1; });
    b_.block_depth = has_runs && 2 * depth <= 3 * wanted ? depth : std::min(depth, wanted);
    planner_.choose(Choice::block_contraction_depth, b_.block_depth < depth);
  }

  /// A target whose lanes lie apart is written once, and not after every chunk.
  void choose_epilogue() {
    const Write& product = nest_.writes[0];
    b_.epilogue = sublist(nest_.writes, 1);
    const bool is_apart = !nest_.has_epilogue() && is_strided(product.target, b_.column) &&
                          extent_of(b_.depth) > ir::kSumBlock && nest_.summed_start == planner_.module.index(0);
    if (planner_.choose(Choice::gather_strided_sums, is_apart)) b_.epilogue = {{product.target, product.target}};
    const Expr result = nest_.writes.back().target;
    b_.prefetches = planner_.choose(Choice::prefetch_result,
                                    b_.block_depth >= ir::kSumBlock / 8 && is_dense(result, b_.column) &&
                                        planner_.module.buffer_of(result).bytes() > target_.l2_bytes);
  }

  bool packs_columns(Expr factor) const {
    if (b_.transposes) return false;
    if (!all_loads(factor, [&](Expr load) { return !is_strided(load, b_.column); })) return true;
    if (!is_plain(factor, b_.depth)) return reuse_ > b_.tile_rows;
    const bool is_compact = !factor->reads_memory || std::abs(*stride_along(factor, b_.depth)) * b_.block_depth * bytes_ <=
                                                         target_.l1_bytes / 2;
    return reuse_ >= kPackingReuse && !is_compact;
  }

  /// Sizes of 1, but for the private axes and those that are dense in `factors`. Returns the elements.
  int64_t least_sizes(Sizes& sizes, const Exprs& axes, const Exprs& factors) const {
    int64_t elements = 1;
    for (const Expr axis : axes) {
      const bool runs = std::ranges::any_of(factors, [&](Expr factor) { return is_dense(factor, axis); });
      sizes[axis] = is_private(axis) ? extent_of(axis) : runs ? even_size(extent_of(axis), kDenseBytes / bytes_) : 1;
      elements *= sizes[axis];
    }
    return elements;
  }

  /// Multiplies the elements by up to `factor`, along the axes that are nearest in memory first.
  void grow(Sizes& sizes, const Exprs& axes, int64_t factor) const {
    for (auto axis = order_.rbegin(); axis != order_.rend() && factor > 1; ++axis) {
      if (!contains(axes, *axis)) continue;
      const int64_t most = sizes[*axis] * factor;
      const int64_t size = *axis == b_.row && most < extent_of(*axis) ? round_up(most, b_.tile_rows)
                                                                      : even_size(extent_of(*axis), most);
      sizes[*axis] = std::max(sizes[*axis], size);
      factor = most / sizes[*axis];
    }
  }

  /// The column factor's block takes half of the second-level cache.
  void size_blocks() {
    Exprs packed;
    Exprs shared;
    for (std::size_t i = 0; i < 2; ++i) {
      if (!is_column(b_.factors[i])) shared = b_.factors[i]->variables;
      b_.packs[i] = is_column(b_.factors[i]) && planner_.choose(Choice::pack_columns, packs_columns(b_.factors[i]));
      if (b_.packs[i]) packed.push_back(b_.factors[i]);
    }
    const Exprs others = without(order_, joined(rows_, Exprs{b_.column}));
    const int64_t least = least_sizes(sizes_, others, packed);
    const int64_t room = target_.l2_bytes / 2 / (b_.block_depth * bytes_);
    sizes_[b_.column] = column_block(room / least);
    int64_t elements = least * sizes_[b_.column];
    if (reuse_ > b_.tile_rows && !std::ranges::all_of(b_.factors, [&](Expr factor) { return is_column(factor); })) {
      const int64_t all = extent_of(b_.column) * element_count(extents_of(others));
      const int64_t share = target_.threads == 1 ? room : std::min(room, all / (4 * int64_t{target_.threads}));
      grow(sizes_, without(others, shared), share / elements);
    }
    elements = sizes_[b_.column];
    for (const Expr axis : others) elements *= sizes_[axis];
    columns_ = elements;

    // Sums that wait in a buffer of their own for the next block of the depth limit the rows.
    const bool waits = !b_.epilogue.empty() && b_.block_depth < extent_of(b_.depth);
    const int64_t least_rows = least_sizes(sizes_, rows_, {});
    grow(sizes_, rows_, waits ? std::max(2 * target_.l2_bytes / (elements * least_rows * bytes_), kChains) : reuse_);
    for (const Expr axis : order_) b_.blocks.push_back({axis, sizes_[axis]});
  }

  int64_t column_block(int64_t room) const {
    const int64_t columns = extent_of(b_.column);
    if (is_private(b_.column)) return columns;
    // A strip of sums should stay in the first-level cache.
    const int64_t sums = nest_.has_epilogue() ? element_count(planner_.module.buffer_of(nest_.writes[0].target).shape) : 1;
    if (!b_.epilogue.empty())
      room = std::min(room, std::max(target_.l1_bytes / 2 / (b_.tile_rows * sums * bytes_), 8 * b_.tile_columns));
    int64_t blocks = ceil_divide(columns, std::max(room, b_.tile_columns));
    // With little reuse there is nothing to keep in the cache but one panel.
    if (reuse_ <= b_.tile_rows && b_.epilogue.empty()) blocks = ceil_divide(columns, b_.tile_columns);
    if (columns >= 8 * target_.threads * b_.tile_columns) blocks = round_up(blocks, target_.threads);
    planner_.choose(Choice::block_contraction_columns, blocks > 1);
    return round_up(ceil_divide(columns, blocks), b_.tile_columns);
  }

  bool packs_rows(Expr factor) const {
    if (!is_plain(factor, b_.depth)) return true;
    if (!factor->reads_memory || !depends_on(factor, b_.row)) return false;
    // Rows far apart in memory fight over a few sets of the cache, so those that are reused get a compact copy.
    const bool along_rows = !is_dense(factor, b_.depth);
    const int64_t stride = stride_along(factor, along_rows ? b_.depth : b_.row).value_or(0) * bytes_;
    const bool collides = stride % (along_rows ? 1024 : 4096) == 0 && stride != 0;
    return collides && columns_ >= 8 * b_.tile_columns;
  }

  void size_row_blocks() {
    for (std::size_t i = 0; i < 2; ++i) {
      if (is_column(b_.factors[i]) || !planner_.choose(Choice::pack_rows, packs_rows(b_.factors[i]))) continue;
      b_.packs[i] = true;
      Sizes sizes;
      least_sizes(sizes, rows_, {b_.factors[i]});
      sizes[b_.row] = round_up(sizes[b_.row], b_.tile_rows);
      b_.row_blocks.clear();
      for (const Expr axis : order_) {
        if (contains(rows_, axis)) b_.row_blocks.push_back({axis, sizes[axis]});
      }
    }
  }

  /// In the order of memory if the sums are so short that it is memory which takes the time. Otherwise each row meets
  /// all the columns while it is at hand.
  void order_strips() {
    Exprs axes = without(order_, {b_.column});
    if (b_.block_depth > ir::kSumBlock / 2) std::ranges::stable_partition(axes, [&](Expr a) { return contains(rows_, a); });
    for (const Expr axis : axes)
      (is_private(axis) ? b_.sums : b_.strips).push_back({axis, axis == b_.row ? b_.tile_rows : 1});
  }

  const Planner& planner_;
  const Target& target_;
  const Nest& nest_;
  Exprs rows_;
  int64_t reuse_;  ///< How many times each element of a column factor is used.
  int64_t bytes_;
  Exprs order_;  ///< The kept axes, from the furthest in memory to the nearest.
  Sizes sizes_;
  int64_t columns_ = 1;  ///< In a block, along all axes.
  Blocking b_;
};

}  // namespace



Blocking block_contraction(const Planner& planner, const Nest& nest) { return Blocker(planner, nest).run(); }

double contraction_cost(const Target& target, const Nest& nest) {
  if (!nest.lanes) return 0;  // There is no kept axis, and so nothing to choose from.
  const int64_t reuse = element_count(extents_of(row_axes(nest)));
  const int64_t width = nest.vector_lanes(target);
  const int64_t columns = extent_of(nest.lanes);
  const auto depth = static_cast<double>(extent_of(nest.summed));
  const auto vectors =
      static_cast<double>(element_count(extents_of(without(nest.axes, {nest.lanes}))) * ceil_divide(columns, width));
  const auto assembly = static_cast<double>(2 * std::min(width, columns));
  // Each multiply-add also pays for its share of the loads, which a thin tile spreads over little.
  double each = 1 + 0.5 / static_cast<double>(std::min<int64_t>(reuse, 4)) + (columns <= width ? 0.5 : 0);
  for (const Expr factor : {nest.writes[0].value, nest.writes[0].factor}) {
    if (depends_on(factor, nest.lanes)) each += (is_dense(factor, nest.lanes) ? 2 : assembly) / static_cast<double>(reuse);
  }
  const Expr result = nest.writes.back().target;
  const double chunks = std::ceil(depth / ir::kSumBlock);
  const double stores = nest.summed_start == nest.lanes->module->index(0) ? 1 : chunks;
  const bool is_apart = nest.has_epilogue() ? !is_dense(result, nest.lanes) : is_strided(result, nest.lanes);
  return vectors * (depth * each + 3 * chunks + (is_apart ? stores * 4 * assembly : 0));
}

}  // namespace cotan::plan
