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
/// With up to so many rows, a large factor is streamed past the register tile instead.
constexpr int64_t kFewRows = 8;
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

/// Whether a column factor can be packed once for all the steps of a scan.
bool can_hoist(const Target& target, const Nest& nest, Expr factor) {
  int64_t bytes = size_of(factor->dtype);
  for (const Expr axis : nest.all_axes()) bytes *= depends_on(factor, axis) ? extent_of(axis) : 1;
  return depends_on(factor, nest.lanes) && bytes <= target.streaming_bytes && nest.is_invariant(factor);
}

bool all_loads(Expr factor, const std::function<bool(Expr)>& holds) {
  return std::ranges::all_of(loads_of({&factor, 1}), holds);
}

/// Whether a factor runs across the lanes, and meets too few rows to repay packing it. From memory that takes more,
/// since packing leaves the arithmetic idle.
bool suits_transposition(const Planner& planner, const Nest& nest, Expr factor) {
  const Exprs rows = row_axes(nest);
  if (!nest.lanes || !factor->reads_memory || rows.size() > 1) return false;
  return all_loads(factor, [&](Expr load) {
    return stride_along(load, nest.summed) == 1 && is_strided(load, nest.lanes) &&
           point_count(rows) <= (planner.is_in_memory(load) ? kFewRows : kFewRows / 2);
  });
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
        reuse_(point_count(rows_)),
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
    for (std::size_t i = 0; i < 2; ++i)
      b_.hoists[i] = planner.choose(Choice::pack_ahead_of_scan, can_hoist(target_, nest, b_.factors[i]));
    others_ = without(order_, joined(rows_, Exprs{b_.column}));
    all_columns_ = extent_of(b_.column);
    for (const Expr axis : others_) all_columns_ *= is_batch(axis) ? 1 : extent_of(axis);
  }

  Blocking run() {
    size_register_tile();
    choose_transposition();
    size_depth();
    choose_epilogue();
    choose_packing();
    size_blocks();
    size_row_blocks();
    order_strips();
    return std::move(b_);
  }

 private:
  using Sizes = std::unordered_map<Expr, int64_t>;

  bool is_column(Expr factor) const { return depends_on(factor, b_.column); }
  bool is_far_column(Expr factor) const {
    return is_column(factor) && factor->reads_memory &&
           all_loads(factor, [&](Expr load) { return planner_.is_far(load); });
  }
  bool hoists() const { return b_.hoists[0] || b_.hoists[1]; }
  /// A few rows pass over one tile of columns while that is in the first-level cache.
  bool takes_single_tiles() const {
    return hoists() && reuse_ <= 2 * kPackingReuse && std::ranges::all_of(b_.factors, [&](Expr factor) {
             return is_column(factor) || is_plain(factor, b_.depth);
           });
  }
  bool is_batch(Expr axis) const { return depends_on(b_.factors[0], axis) && depends_on(b_.factors[1], axis); }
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
    const int64_t vectors = std::min(available, std::max<int64_t>(target_.vector_registers / 8, kChains / rows));
    b_.tile_columns = std::min(vectors * vector, extent_of(b_.column));
    // Rows spread evenly, so that no edge tile is left with too few chains.
    const int64_t most = std::min(accumulators / vectors, kChains + 4);
    b_.tile_rows = rows >= 4 * most ? most : ceil_divide(rows, ceil_divide(rows, most));
  }

  /// A factor that is hardly reused is transposed in registers on its way in. A few vectors of chains would wait for
  /// themselves, which matters unless they wait for memory. So there is a second: of more columns, if their lines do
  /// not then fight over one set of the cache, or else of the next chunk.
  void choose_transposition() {
    const auto* const factor =
        std::ranges::find_if(b_.factors, [&](Expr e) { return suits_transposition(planner_, nest_, e); });
    b_.transposes = planner_.choose(Choice::transpose_factor, !hoists() && factor != b_.factors.end());
    if (!b_.transposes) return;
    const int64_t vector = nest_.vector_lanes(target_);
    const int64_t columns = extent_of(b_.column);
    b_.spreads =
        planner_.choose(Choice::spread_lanes, columns > 2 * vector && !is_private(b_.column) && is_far_column(*factor));
    constexpr int64_t kWays = 8;
    constexpr int64_t kWayBytes = 4096;
    const Expr load = loads_of({factor, 1})[0];
    const int64_t apart = stride_along(load, b_.column).value_or(1) * size_of(load->dtype);
    const int64_t most = std::min(columns, kWays * kWayBytes / std::gcd(apart, kWayBytes));
    // The transposition itself takes `vector` registers for each vector of chains.
    const bool has_few_chains =
        2 * reuse_ < kChains || (reuse_ < kChains && 2 * (reuse_ + vector) <= target_.vector_registers);
    const bool wants_two = has_few_chains && !planner_.is_in_memory(load);
    const bool takes_two = planner_.choose(Choice::transpose_two_vectors, wants_two && 2 * vector <= most);
    b_.tile_columns = takes_two ? 2 * vector : std::min(vector, most);
    b_.pairs_chunks =
        planner_.choose(Choice::transpose_two_chunks, has_few_chains && !takes_two && (wants_two || !b_.spreads));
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
    b_.block_depth = b_.spreads || (has_runs && 2 * depth <= 3 * wanted) ? depth : std::min(depth, wanted);
    planner_.choose(Choice::block_contraction_depth, b_.block_depth < depth);
  }

  /// A target whose lanes lie apart is written once, and not after every chunk.
  void choose_epilogue() {
    const Write& product = nest_.writes[0];
    b_.epilogue = sublist(nest_.writes, 1);
    const bool is_apart = !nest_.has_epilogue() && is_strided(product.target, b_.column) &&
                          extent_of(b_.depth) > ir::kSumBlock && nest_.summed_start == planner_.module.index(0);
    if (planner_.choose(Choice::gather_strided_sums, is_apart)) b_.epilogue = {{product.target, product.target}};
  }

  bool packs_columns(Expr factor) const {
    if (b_.transposes) return false;
    if (can_hoist(target_, nest_, factor)) return true;
    if (!all_loads(factor, [&](Expr load) { return !is_strided(load, b_.column); })) return true;
    if (!is_plain(factor, b_.depth)) return reuse_ > b_.tile_rows;
    const bool is_compact = !factor->reads_memory ||
                            std::abs(*stride_along(factor, b_.depth)) * b_.block_depth * bytes_ <= target_.l1_bytes / 2;
    const bool is_in_memory = all_loads(factor, [&](Expr load) { return planner_.is_in_memory(load); });
    return reuse_ >= (is_in_memory ? kFewRows + 1 : kPackingReuse) && !is_compact;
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
      const int64_t unit = *axis == b_.row ? b_.tile_rows : *axis == b_.column ? strip_columns_ : 1;
      const int64_t units = even_size(ceil_divide(extent_of(*axis), unit), ceil_divide(most, unit));
      const int64_t size = std::min(units * unit, extent_of(*axis));
      sizes[*axis] = std::max(sizes[*axis], size);
      factor = most / sizes[*axis];
    }
  }

  void choose_packing() {
    const int64_t blocks = ceil_divide(all_columns_, room());
    for (const Expr factor : b_.factors) {
      if (is_column(factor) && planner_.choose(Choice::pack_columns, packs_columns(factor)))
        packed_columns_.push_back(factor);
    }
    for (const Expr factor : b_.factors) {
      if (is_column(factor)) continue;
      const bool packs = packs_rows(factor);
      // Packing the rows again for each block of columns can cost too much, and so can reading them from afar.
      constexpr int64_t kManyBlocks = 6;
      const bool is_far = reuse_ * extent_of(b_.depth) * bytes_ > 4 * target_.l2_bytes && factor->reads_memory;
      const bool is_costly = (packs && !is_dense(factor, b_.depth) && blocks > 1) || (is_far && blocks >= kManyBlocks);
      is_wide_ |= planner_.choose(Choice::pack_columns_beyond_cache,
                                  is_costly && reuse_ >= kPackingReuse && !packed_columns_.empty());
      if (planner_.choose(Choice::pack_rows, packs || is_wide_)) packed_rows_.push_back(factor);
    }
    for (std::size_t i = 0; i < 2; ++i) b_.packs[i] = contains(joined(packed_columns_, packed_rows_), b_.factors[i]);
  }

  bool sweeps() const {
    const auto has_long_rows = [&](Expr load) {
      return std::abs(stride_along(load, b_.depth).value_or(0)) > b_.tile_columns;
    };
    const auto is_far = [&](Expr factor) { return is_far_column(factor) && all_loads(factor, has_long_rows); };
    return reuse_ <= std::max(b_.tile_rows, kFewRows) && packed_columns_.empty() && !b_.transposes &&
           extent_of(b_.column) > b_.tile_columns && !is_private(b_.column) && std::ranges::any_of(b_.factors, is_far);
  }

  /// The columns that take half of the second-level cache.
  int64_t room() const { return std::max(target_.l2_bytes / 2 / (b_.block_depth * bytes_), b_.tile_columns); }

  /// How many go side by side. The processor prefetches well only a few streams, each of several pages.
  int64_t choose_streams() {
    constexpr int64_t kMostStreams = 4;
    const bool has_short_rows = reuse_ == 1 && kMostStreams * extent_of(b_.column) * bytes_ <= target_.l1_bytes / 2;
    if (!planner_.choose(Choice::sweep_side_by_side,
                         b_.sweeps && has_short_rows && !others_.empty() && !is_private(others_.back())))
      return 1;
    b_.streams = others_.back();
    return sizes_[b_.streams] = even_size(ceil_divide(extent_of(b_.streams), target_.threads), kMostStreams);
  }

  /// An odd number for each lane, or the streams might all fall into one set of the cache.
  int64_t spread_columns() const {
    constexpr int64_t kLongStream = 64 << 10;
    const int64_t share = std::max<int64_t>(extent_of(b_.column) / b_.tile_columns / target_.threads, 1);
    return ((std::min(ceil_divide(kLongStream, extent_of(b_.depth) * bytes_), share) - 1) | 1) * b_.tile_columns;
  }

  void size_blocks() {
    constexpr int64_t kWidening = 8;
    const int64_t least = least_sizes(sizes_, others_, packed_columns_);
    b_.sweeps = planner_.choose(Choice::sweep_rows, sweeps());
    const int64_t streams = choose_streams();
    sizes_[b_.column] = strip_columns_ = b_.sweeps    ? even_columns(target_.l1_bytes / 2 / (reuse_ * streams * bytes_))
                                         : b_.spreads ? spread_columns()
                                                      : column_block(room() / (is_wide_ ? 2 : 1) / least);
    if (reuse_ > b_.tile_rows && !takes_single_tiles()) {
      const int64_t pieces = target_.threads == 1 || is_wide_ ? target_.threads : 4 * target_.threads;
      Exprs growing = is_wide_ ? joined(others_, Exprs{b_.column}) : others_;
      std::erase_if(growing, [&](Expr axis) { return is_batch(axis); });
      const int64_t most = std::min(room() * (is_wide_ ? kWidening : 1), ceil_divide(all_columns_, pieces));
      grow(sizes_, growing, (most + strip_columns_ / 2) / (least * strip_columns_));
    }
    int64_t columns = sizes_[b_.column];
    for (const Expr axis : others_) columns *= sizes_[axis];

    // Sums that wait in a buffer of their own for the next block of the depth limit the rows.
    const bool waits = !b_.epilogue.empty() && b_.block_depth < extent_of(b_.depth);
    const int64_t least_rows = least_sizes(sizes_, rows_, {});
    const int64_t waiting = (is_wide_ ? kWidening : 2) * target_.l2_bytes / (columns * least_rows * bytes_);
    grow(sizes_, rows_, waits ? std::max(waiting, kChains) : reuse_);
    for (const Expr axis : order_) b_.blocks.push_back({axis, sizes_[axis]});
  }

  int64_t column_block(int64_t room) const {
    const int64_t columns = extent_of(b_.column);
    if (is_private(b_.column)) return columns;
    // A strip of sums should stay in the first-level cache.
    const int64_t sums =
        nest_.has_epilogue() ? element_count(planner_.module.buffer_of(nest_.writes[0].target).shape) : 1;
    if (!b_.epilogue.empty())
      room = std::min(room, std::max(target_.l1_bytes / 2 / (b_.tile_rows * sums * bytes_), 8 * b_.tile_columns));
    // With little reuse there is nothing to keep in the cache but one panel.
    return even_columns((reuse_ <= b_.tile_rows && b_.epilogue.empty()) || takes_single_tiles() ? b_.tile_columns
                                                                                                : room);
  }

  /// Whole tiles, about `room` columns at most, in blocks that the threads can share equally.
  int64_t even_columns(int64_t room) const {
    const int64_t columns = extent_of(b_.column);
    int64_t blocks = ceil_divide(columns, std::max(room, b_.tile_columns));
    if (columns >= 8 * target_.threads * b_.tile_columns && !(b_.sweeps && !others_.empty()))
      blocks = round_up(blocks, target_.threads);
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
    return collides && !takes_single_tiles() && extent_of(b_.column) >= 8 * b_.tile_columns;
  }

  /// A few rows, or beside wide columns a quarter of the second-level cache.
  void size_row_blocks() {
    if (packed_rows_.empty()) return;
    Sizes sizes;
    int64_t rows = least_sizes(sizes, rows_, packed_rows_) / sizes[b_.row];
    rows *= sizes[b_.row] = round_up(sizes[b_.row], b_.tile_rows);
    if (is_wide_) grow(sizes, rows_, std::max(target_.l2_bytes / 4 / (b_.block_depth * bytes_), kPackingReuse) / rows);
    for (const Expr axis : order_) {
      if (contains(rows_, axis)) b_.row_blocks.push_back({axis, sizes[axis]});
    }
  }

  /// In the order of memory if the sums are so short that it is memory which takes the time. Otherwise the side whose
  /// block is in the cache goes inside.
  void order_strips() {
    Exprs axes = is_wide_ ? order_ : without(order_, {b_.column});
    if (is_wide_ || b_.block_depth > ir::kSumBlock / 2)
      std::ranges::stable_partition(axes, [&](Expr axis) { return contains(rows_, axis) != is_wide_; });
    for (const Expr axis : axes) {
      const int64_t size = axis == b_.row       ? b_.tile_rows
                           : axis == b_.column  ? strip_columns_
                           : axis == b_.streams ? sizes_[axis]
                                                : 1;
      (is_private(axis) ? b_.sums : b_.strips).push_back({axis, size});
    }
  }

  const Planner& planner_;
  const Target& target_;
  const Nest& nest_;
  Exprs rows_;
  int64_t reuse_;  ///< How many times each element of a column factor is used.
  int64_t bytes_;
  Exprs order_;  ///< The kept axes, from the furthest in memory to the nearest.
  Sizes sizes_;
  Exprs others_;  ///< Those that are neither rows nor the lanes.
  int64_t all_columns_ = 1;
  Exprs packed_columns_;
  Exprs packed_rows_;
  bool is_wide_ = false;  ///< Whether a block of columns is larger than the cache.
  int64_t strip_columns_ = 1;
  Blocking b_;
};

}  // namespace

Blocking block_contraction(const Planner& planner, const Nest& nest) { return Blocker(planner, nest).run(); }

double contraction_cost(const Planner& planner, const Nest& nest) {
  const Target& target = planner.target;
  if (!nest.lanes) return 0;  // There is no kept axis, and so nothing to choose from.
  const int64_t reuse = point_count(row_axes(nest));
  const int64_t width = nest.vector_lanes(target);
  const int64_t columns = extent_of(nest.lanes);
  const auto depth = static_cast<double>(extent_of(nest.summed));
  const auto vectors = static_cast<double>(point_count(without(nest.axes, {nest.lanes})) * ceil_divide(columns, width));
  const auto assembly = static_cast<double>(2 * std::min(width, columns));
  // Each multiply-add also pays for its share of the loads, which a thin tile spreads over little.
  double each = 1 + 0.5 / static_cast<double>(std::min<int64_t>(reuse, 4)) + (columns <= width ? 0.5 : 0);
  for (const Expr factor : {nest.writes[0].value, nest.writes[0].factor}) {
    if (!depends_on(factor, nest.lanes)) {
      // A tile takes a few elements from each line of a factor that lies along its rows, and waits for far ones.
      const auto stalls = [&](Expr load) {
        return planner.is_far(load) && stride_along(load, nest.summed).value_or(0) * size_of(load->dtype) > kDenseBytes;
      };
      if (factor->reads_memory && all_loads(factor, stalls))
        each += 2 / static_cast<double>(ceil_divide(columns, width));
    } else if (!can_hoist(target, nest, factor)) {
      const bool transposes = reuse > 1 && suits_transposition(planner, nest, factor);
      each += (is_dense(factor, nest.lanes) ? 2
               : transposes                 ? std::log2(width)
                                            : assembly) /
              static_cast<double>(reuse);
    }
  }
  const Expr result = nest.writes.back().target;
  const double chunks = std::ceil(depth / ir::kSumBlock);
  const double stores = nest.summed_start == nest.lanes->module->index(0) ? 1 : chunks;
  const bool is_apart = nest.has_epilogue() ? !is_dense(result, nest.lanes) : is_strided(result, nest.lanes);
  return vectors * (depth * each + 3 * chunks + (is_apart ? stores * 4 * assembly : 0));
}

}  // namespace cotan::plan
