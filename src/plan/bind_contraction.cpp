// The contraction engine. One factor runs along the vector lanes (the columns) and is packed into panels that stay in
// the second-level cache; the other is broadcast, a few rows at a time, into a tile of accumulators in registers.
#include <algorithm>
#include <array>
#include <cmath>

#include "ops/order.h"
#include "ops/reduce.h"
#include "plan/nest.h"

namespace cotan::plan {
namespace {

/// The depth of a packed block: a row of register tiles then rereads its rows from the first-level cache.
constexpr int64_t kPackedDepth = 2 * ir::kSumBlock;
/// A contiguous factor is worth packing when each of its elements meets this many of the other's.
constexpr int64_t kPackingReuse = 24;

/// How the kept axes fall into roles, given the lanes.
struct Roles {
  std::array<Expr, 2> factors;
  Exprs rows;   ///< The axes along which no factor that fills the lanes moves, the longest last.
  Exprs batch;  ///< The others.
  int64_t reuse = 1;

  explicit Roles(const Nest& nest) : factors{nest.writes[0].value, nest.writes[0].factor} {
    for (const Expr axis : without(nest.axes, {nest.lanes})) {
      const auto moves = [&](Expr factor) { return depends_on(factor, nest.lanes) && depends_on(factor, axis); };
      (std::ranges::any_of(factors, moves) ? batch : rows).push_back(axis);
    }
    std::ranges::stable_sort(rows, {}, extent_of);
    reuse = element_count(extents_of(rows));
  }
};

bool is_contiguous(Expr factor, Expr axis) { return factor->kind == Kind::load && stride_along(factor, axis) == 1; }

class Engine {
 public:
  Engine(const Planner& planner, const Nest& nest)
      : planner_(planner),
        module_(planner.module),
        nest_(nest),
        roles_(nest),
        dtype_(nest.writes[0].target->dtype),
        axes_{roles_.rows.empty() ? module_.variable(1) : roles_.rows.back(),
              nest.lanes ? nest.lanes : module_.variable(1), nest.summed} {
    size_register_tile();
    size_blocks();
  }

  Block bind() {
    Box whole;
    for (const Dimension d : {row, column, depth}) whole.sides[d] = {module_.index(0), extent_of(axes_[d])};
    whole.factors = roles_.factors;
    whole.target = nest_.writes[0].target;
    return over(whole, roles_.batch, [&](const Box& batch) {
      return cut(batch, column, block_columns_, [&](const Box& strip) {
        return cut(strip, depth, block_depth_, [&](const Box& block) { return multiply_block(block); });
      });
    });
  }

 private:
  enum Dimension : std::uint8_t { row, column, depth };

  /// A part of the contraction. Its expressions are still in the whole axes.
  struct Box {
    std::array<Tile, 3> sides;
    std::array<Expr, 2> factors;
    Expr target;
  };
  using Body = std::function<Block(const Box&)>;

  /// Three quarters of the registers accumulate, in the shape that loads least for each multiply-add.
  void size_register_tile() {
    const Target& target = planner_.target;
    const int64_t vector = nest_.vector_lanes(target);
    const int64_t accumulators = target.vector_registers * 3 / 4;
    const int64_t rows = extent_of(axes_[row]);
    constexpr int64_t kChains = 8;  // Enough to keep two pipes busy through the latency of an FMA.
    const int64_t available = ceil_divide(extent_of(axes_[column]), vector);
    // A factor that is used once is transposed in registers on its way in, which takes longer than the chains do.
    transposes_ = planner_.choose(Choice::transpose_factor,
                                  roles_.reuse == 1 && std::ranges::any_of(roles_.factors, [&](Expr factor) {
                                    return is_contiguous(factor, axes_[depth]) && is_strided(factor, axes_[column]);
                                  }));
    const int64_t vectors =
        transposes_ ? 1 : std::min(available, std::max<int64_t>(target.vector_registers / 8, kChains / rows));
    tile_columns_ = std::min(vectors * vector, extent_of(axes_[column]));
    // Rows spread evenly, so that no edge tile is left with too few chains.
    const int64_t most = std::min(accumulators / vectors, kChains + 4);
    tile_rows_ = rows >= 4 * most ? most : ceil_divide(rows, ceil_divide(rows, most));
  }

  void size_blocks() {
    const Target& target = planner_.target;
    const int64_t columns = extent_of(axes_[column]);
    block_depth_ = std::min(extent_of(axes_[depth]), kPackedDepth);
    const int64_t room = std::max(target.l2_bytes / 2 / (block_depth_ * size_of(dtype_)), tile_columns_);
    int64_t blocks = ceil_divide(columns, room);
    // With little reuse there is nothing to keep in the cache but one panel.
    if (roles_.reuse <= tile_rows_) blocks = ceil_divide(columns, tile_columns_);
    if (columns >= 8 * target.threads * tile_columns_) blocks = round_up(blocks, target.threads);
    block_columns_ = round_up(ceil_divide(columns, blocks), tile_columns_);
    const Expr result = nest_.writes[0].target;
    prefetches_ = planner_.choose(Choice::prefetch_result, block_depth_ >= ir::kSumBlock / 2 &&
                                                               is_contiguous(result, axes_[column]) &&
                                                               module_.buffer_of(result).bytes() > target.l2_bytes);
    planner_.choose(Choice::block_contraction_columns, block_columns_ < columns);
    planner_.choose(Choice::block_contraction_depth, block_depth_ < extent_of(axes_[depth]));
  }

  Block over(const Box& box, const Exprs& axes, const Body& body) {
    return for_each(module_, extents_of(axes), Binding::independent, [&](const Exprs& index) {
      Rewriter at(axes, index);
      return body({box.sides, {at(box.factors[0]), at(box.factors[1])}, at(box.target)});
    });
  }

  Block cut(const Box& box, Dimension d, int64_t size, const Body& body) {
    const Binding binding = d == depth ? Binding::serial : Binding::independent;
    return for_tiles(module_, box.sides[d].length, size, binding, [&](Expr start, int64_t length) {
      Box part = box;
      part.sides[d] = {box.sides[d].start + start, length};
      return body(part);
    });
  }

  /// Copies the box's part of `factor`, along `side` and the depth, to the place that `place` gives for each element.
  Block pack(const Box& box, Expr factor, Dimension side, const std::function<Expr(Expr, Expr)>& place,
             bool along_side) {
    const Expr across = module_.variable(box.sides[side].length);
    const Expr down = module_.variable(box.sides[depth].length);
    const Expr value = substitute(factor, {axes_[side], axes_[depth]},
                                  {box.sides[side].start + across, box.sides[depth].start + down});
    Nest copy{{.axes = {down, across}, .writes = {{place(across, down), value}}}};
    copy.lanes = along_side ? across : down;
    return bind_map(planner_, copy);
  }

  Block multiply_block(const Box& block) {
    Block steps;
    std::array<std::optional<BufferId>, 2> panels;
    const int64_t panel = block.sides[depth].length * tile_columns_;
    const auto panel_start = [&](const Box& box) {
      return quotient(box.sides[column].start - block.sides[column].start, tile_columns_) * panel;
    };
    for (std::size_t i = 0; i < 2; ++i) {
      const Expr factor = block.factors[i];
      if (!depends_on(factor, axes_[column]) || !planner_.choose(Choice::pack_columns, packs_columns(factor))) continue;
      panels[i] = module_.temporary(dtype_, {ceil_divide(block.sides[column].length, tile_columns_) * panel});
      append(steps, cut(block, column, tile_columns_, [&](const Box& box) {
               const auto place = [&](Expr across, Expr down) {
                 return module_.load(*panels[i], {panel_start(box) + down * tile_columns_ + across});
               };
               return pack(box, factor, column, place, true);
             }));
    }
    append(steps, over(block, without(roles_.rows, {axes_[row]}), [&](const Box& slice) {
             return cut(slice, row, tile_rows_, [&](Box rows) {
               Block row_steps = pack_rows(rows);
               append(row_steps, cut(rows, column, tile_columns_, [&](Box tile) {
                        for (std::size_t i = 0; i < 2; ++i) {
                          if (!panels[i]) continue;
                          const Expr offset = local(tile, depth) * tile_columns_ + local(tile, column);
                          tile.factors[i] = module_.load(*panels[i], {panel_start(tile) + offset});
                        }
                        Block chunks = prefetch_next_rows(slice, tile);
                        append(chunks,
                               cut(tile, depth, ir::kSumBlock, [&](const Box& chunk) { return register_tile(chunk); }));
                        return chunks;
                      }));
               return row_steps;
             });
           }));
    return steps;
  }

  /// Each tile of a row asks for its share of the rows that come next, so that they arrive from memory in time.
  Block prefetch_next_rows(const Box& block, const Box& tile) const {
    const int64_t line = kCacheLine / size_of(dtype_);
    const int64_t lines =
        ceil_divide(block.sides[depth].length, line * ceil_divide(block.sides[column].length, tile_columns_));
    const Expr number = quotient(tile.sides[column].start - block.sides[column].start, tile_columns_);
    Step step;
    for (const Expr factor : block.factors) {
      if (!prefetches_ || lines > 4 || !depends_on(factor, axes_[row]) || !is_contiguous(factor, axes_[depth]))
        continue;
      for (int64_t i = 0; i < tile_rows_ * lines; ++i) {
        const Expr down = block.sides[depth].start + (number * lines + i % lines) * line;
        step.places.push_back(
            substitute(factor, {axes_[row], axes_[depth]}, {tile.sides[row].start + (tile_rows_ + i / lines), down}));
      }
    }
    return step.places.empty() ? Block() : just(std::move(step));
  }

  Expr local(const Box& box, Dimension d) const { return axes_[d] - box.sides[d].start; }

  bool packs_columns(Expr factor) const {
    if (transposes_) return false;
    if (!is_contiguous(factor, axes_[column])) return true;
    const std::optional<int64_t> stride = stride_along(factor, axes_[depth]);
    const bool is_compact =
        stride && std::abs(*stride) * block_depth_ * size_of(dtype_) <= planner_.target.l1_bytes / 2;
    return roles_.reuse >= kPackingReuse && !is_compact;
  }

  /// Rows far apart in memory fight over a few sets of the cache, so those that are reused get a compact copy.
  Block pack_rows(Box& rows) {
    Block steps;
    for (Expr& factor : rows.factors) {
      if (factor->kind != Kind::load || !depends_on(factor, axes_[row])) continue;
      const bool along_rows = !is_contiguous(factor, axes_[depth]);
      const int64_t stride = stride_along(factor, axes_[along_rows ? depth : row]).value_or(0) * size_of(dtype_);
      const bool collides = stride % (along_rows ? 1024 : 4096) == 0 && stride != 0;
      const bool is_reused = rows.sides[column].length >= 8 * tile_columns_;
      if (!planner_.choose(Choice::pack_rows, collides && is_reused)) continue;
      const int64_t row_stride = along_rows ? 1 : rows.sides[depth].length + kCacheLine / size_of(dtype_);
      const int64_t depth_stride = along_rows ? rows.sides[row].length : 1;
      const BufferId copy =
          module_.temporary(dtype_, {rows.sides[row].length * (along_rows ? rows.sides[depth].length : row_stride)});
      const auto place = [&](Expr across, Expr down) {
        return module_.load(copy, {across * row_stride + down * depth_stride});
      };
      append(steps, pack(rows, factor, row, place, along_rows));
      factor = place(local(rows, row), local(rows, depth));
    }
    return steps;
  }

  /// One chunk of the sum: a chain of multiply-adds for each element, then one addition to the result.
  Block register_tile(const Box& box) {
    const Expr lanes = module_.lanes(box.sides[column].length);
    const Expr zero = module_.constant(ir::identity(ir::Reduction::sum, dtype_));
    const auto at = [&](int64_t r, Expr k) {
      return Rewriter(
          axes_, std::array{box.sides[row].start + r, box.sides[column].start + lanes, box.sides[depth].start + k});
    };
    const Expr is_first = apply(Opcode::equal, nest_.summed_start + box.sides[depth].start, module_.index(0));
    Exprs totals;
    Step reset;
    Step update;
    for (int64_t r = 0; r < box.sides[row].length; ++r) {
      const Expr total =
          totals.emplace_back(module_.load(module_.temporary(dtype_, {box.sides[column].length}), {lanes}));
      const Expr target = at(r, module_.index(0))(box.target);
      reset.stores.push_back({total, zero});
      if (prefetches_) {
        const Expr first = substitute(target, {lanes}, {module_.index(0)});
        for (int64_t i = 0; i < box.sides[column].length; i += kCacheLine / size_of(dtype_)) {
          reset.places.push_back(module_.load(first->buffer(), {first->operands[0] + i}));
        }
      }
      update.stores.push_back({target, apply(Opcode::add, select(is_first, zero, target), total)});
    }
    const bool is_full = box.sides[row].length == tile_rows_ && box.sides[column].length == tile_columns_;
    const int64_t links = box.sides[depth].length;
    const int64_t unroll = transposes_                              ? nest_.vector_lanes(planner_.target)
                           : is_full && links % 4 == 0 && links > 4 ? 4
                                                                    : 1;
    Block steps = just(std::move(reset));
    append(steps, for_tiles(module_, links, unroll, Binding::serial, [&](Expr start, int64_t count) {
             Block chain;
             for (int64_t k = 0; k < count; ++k) {
               // Only the loads of one assignment are transposed together; otherwise short ones keep the tile in
               // registers.
               if (k == 0 || !transposes_)
                 chain.push_back({.stores = mapped(totals, [](Expr total) { return Store{total, total}; })});
               for (int64_t r = 0; r < std::ssize(totals); ++r) {
                 Rewriter element = at(r, start + k);
                 Expr& total = chain.back().stores[r].value;
                 total = multiply_add(element(box.factors[0]), element(box.factors[1]), total);
               }
             }
             return chain;
           }));
    steps.push_back(std::move(update));
    return steps;
  }

  const Planner& planner_;
  Module& module_;
  const Nest& nest_;
  Roles roles_;
  DType dtype_;
  std::array<Expr, 3> axes_;
  int64_t tile_rows_ = 1;
  int64_t tile_columns_ = 1;
  int64_t block_columns_ = 1;
  int64_t block_depth_ = 1;
  bool transposes_ = false;
  bool prefetches_ = false;  ///< Whether the result is far enough away to be fetched while its chains run.
};

}  // namespace

double contraction_cost(const Target& target, const Nest& nest) {
  if (!nest.lanes) return 0;  // There is no kept axis, and so nothing to choose from.
  const Roles roles(nest);
  const int64_t width = nest.vector_lanes(target);
  const int64_t columns = extent_of(nest.lanes);
  const auto depth = static_cast<double>(extent_of(nest.summed));
  const auto vectors =
      static_cast<double>(element_count(extents_of(without(nest.axes, {nest.lanes}))) * ceil_divide(columns, width));
  const auto assembly = static_cast<double>(2 * std::min(width, columns));
  // Each multiply-add also pays for its share of the loads, which a thin tile spreads over little.
  double each = 1 + 0.5 / static_cast<double>(std::min<int64_t>(roles.reuse, 4)) + (columns <= width ? 0.5 : 0);
  for (const Expr factor : roles.factors) {
    if (!depends_on(factor, nest.lanes)) continue;
    each += (is_contiguous(factor, nest.lanes) ? 2 : assembly) / static_cast<double>(roles.reuse);
  }
  const double update = is_strided(nest.writes[0].target, nest.lanes) ? 4 * assembly : 3;
  return vectors * (depth * each + std::ceil(depth / ir::kSumBlock) * update);
}

Block bind_contraction(const Planner& planner, const Nest& nest) { return Engine(planner, nest).bind(); }

}  // namespace cotan::plan
