// The contraction engine. One factor runs along the vector lanes (the columns) and is packed into panels that stay in
// the second-level cache; the other is broadcast, a few rows at a time, into a tile of accumulators in registers.
#include <algorithm>

#include "ops/order.h"
#include "ops/reduce.h"
#include "plan/blocking.h"
#include "plan/lookahead.h"
#include "plan/panel.h"

namespace cotan::plan {
namespace {

/// So many can be asked for at once without a stall.
constexpr int64_t kFewLines = 8;

Exprs axes_of(const Cuts& cuts) {
  return mapped(cuts, [](const Cut& cut) { return cut.axis; });
}

Block copy(const Exprs& targets, const Exprs& values) {
  return assign(mapped(range(0, targets.size()), [&](int i) { return Store{targets[i], values[i]}; }));
}

class Engine {
 public:
  Engine(const Planner& planner, const Nest& nest)
      : planner_(planner),
        module_(planner.module),
        nest_(nest),
        b_(block_contraction(planner, nest)),
        dtype_(nest.writes[0].target->dtype) {}

  Block bind() {
    Box whole{.sums = nest_.writes[0].target, .done = zero()};
    for (const Cut& cut : joined(b_.blocks, Cuts{{b_.depth, 0}})) whole.tiles[cut.axis] = {zero(), extent_of(cut.axis)};
    for (std::size_t i = 0; i < 2; ++i) {
      if (!b_.hoists[i]) continue;
      whole.panels[i] =
          std::make_shared<Panel>(planner_, b_.factors[i], whole.tiles, b_.column, b_.tile_columns, b_.depth);
      append(nest_.scan->before, whole.panels[i]->pack());
    }
    if (nest_.scan != nullptr) {
      for (const auto& [access, box] : std::exchange(nest_.scan->coming, {})) look_ahead(whole, access, box, {});
    }
    return cut(whole, b_.blocks, [&](const Box& block) { return multiply_block(block); });
  }

 private:
  /// A loop around a box.
  struct Loop {
    Cut cut;
    Expr offset;
    int64_t length;
  };

  /// A part of the contraction. Its expressions are still in the whole axes.
  struct Box {
    Tiles tiles;
    Expr sums;
    std::array<std::shared_ptr<const Panel>, 2> panels;
    std::vector<Loop> loops;
    int64_t lane_step = 1;  ///< The columns from one lane to the next.
    Expr done;              ///< The multiply-adds that come before it.
    /// Each with the value of `done` at which it began.
    std::vector<std::pair<Lookahead, Expr>> ahead;

    Tile operator[](Expr axis) const { return tiles.at(axis); }
    int64_t work() const {
      int64_t product = 1;
      for (const auto& [axis, tile] : tiles) product *= tile.length;
      return product;
    }
  };
  using Body = std::function<Block(const Box&)>;

  Expr zero() const { return module_.index(0); }
  bool has_one_depth_block() const { return b_.block_depth == extent_of(b_.depth); }

  Block cut(const Box& box, const Cuts& cuts, const Body& body, std::size_t next = 0) {
    if (next == cuts.size()) return body(box);
    const Expr axis = cuts[next].axis;
    const Binding binding = axis == b_.depth ? Binding::serial : Binding::independent;
    return for_tiles(module_, box[axis].length, cuts[next].size, binding, [&](Expr start, int64_t length) {
      Box part = box;
      part.tiles[axis] = {box[axis].start + start, length};
      part.loops.push_back({cuts[next], start, box[axis].length});
      part.done = box.done + start * (box.work() / box[axis].length);
      return cut(part, cuts, body, next + 1);
    });
  }

  Block multiply_block(Box block) {
    Block steps;
    if (!b_.epilogue.empty() && !has_one_depth_block()) {
      block.sums = room_for_sums(block);
      // One element is written, so that the buffer's life starts outside the loop that carries it.
      steps = assign({{module_.load(block.sums->buffer(), {zero()}), module_.constant({dtype_, 0})}});
    }
    append(steps, cut(block, {{b_.depth, b_.block_depth}}, [&](const Box& layer) {
             return with_panels(layer, b_.column, [&](const Box& columns) {
               return cut(columns, b_.row_blocks, [&](const Box& rows) { return multiply_rows(rows); });
             });
           }));
    return steps;
  }

  Block multiply_rows(const Box& rows) {
    return with_panels(rows, b_.row, [&](const Box& packed) {
      return cut(packed, b_.strips, [&](const Box& strip) { return multiply_strip(strip); });
    });
  }

  /// Packs the column factors, or else the row factor, and goes on.
  Block with_panels(Box box, Expr side, const Body& body) {
    Block steps;
    for (std::size_t i = 0; i < 2; ++i) {
      const Expr factor = b_.factors[i];
      if (!b_.packs[i] || b_.hoists[i] || depends_on(factor, b_.column) != (side == b_.column)) continue;
      const bool by_single_rows = dense_place(factor, b_.depth) || !depends_on(factor, b_.row);
      const int64_t width = side == b_.column ? b_.tile_columns : by_single_rows ? 1 : b_.tile_rows;
      box.panels[i] = std::make_shared<Panel>(planner_, factor, box.tiles, side, width, b_.depth);
      append(steps, box.panels[i]->pack());
      look_ahead(box, factor);
    }
    append(steps, body(box));
    return steps;
  }

  /// A compact buffer for the sums of the box, in the order in which they are made.
  Expr room_for_sums(const Box& box) {
    const Exprs axes = joined(without(axes_of(joined(b_.strips, b_.sums)), {b_.column}), Exprs{b_.column});
    const Shape shape = mapped(axes, [&](Expr axis) { return box[axis].length; });
    const Exprs index = mapped(axes, [&](Expr axis) { return axis - box[axis].start; });
    return module_.load(module_.temporary(dtype_, {element_count(shape)}),
                        {linear(module_, 0, index, row_major_strides(shape))});
  }

  Block multiply_strip(Box strip) {
    if (!b_.epilogue.empty() && has_one_depth_block()) strip.sums = room_for_sums(strip);
    for (std::size_t i = 0; i < 2; ++i) {
      if (!b_.packs[i] && !b_.sweeps && !b_.spreads) look_ahead(strip, b_.factors[i]);
    }
    if (b_.epilogue.empty() || has_one_depth_block()) look_ahead(strip, nest_.writes.back().target);
    Block steps = cut(strip, b_.sums, [&](const Box& part) {
      return b_.sweeps ? sweep(part) : b_.spreads ? spread(part) : multiply_tiles(part);
    });
    if (b_.epilogue.empty()) return steps;
    const Expr is_last =
        apply(Opcode::equal, strip[b_.depth].start + strip[b_.depth].length, module_.index(extent_of(b_.depth)));
    if (!is_constant(is_last)) {
      steps.push_back({.action = Action::branch, .condition = is_last, .body = finish(strip)});
    } else if (is_last->value != 0) {
      append(steps, finish(strip));
    }
    return steps;
  }

  /// The epilogue, on the finished sums of one strip.
  Block finish(const Box& strip) {
    const Expr product = nest_.writes[0].target;
    const Exprs own = nest_.has_epilogue() ? product->variables : Exprs();
    Statement map{.writes = b_.epilogue};
    Rewriter from_strip([&](Expr load) {
      if (load->buffer() != product->buffer()) return load;
      const auto digit = [&](Expr axis) {
        return module_.index(offset_of(load->operands[0]) / coefficient_of(product->operands[0], axis) %
                             extent_of(axis));
      };
      return substitute(strip.sums, own, mapped(own, digit));
    });
    for (Write& write : map.writes) write.value = from_strip(write.value);
    Rewriter local;
    for (const Expr axis : without(axes_of(b_.blocks), own)) {
      const Tile tile = strip[axis];
      local.replace(axis,
                    tile.length == 1 ? tile.start : tile.start + map.axes.emplace_back(module_.variable(tile.length)));
    }
    map.rewrite(local);
    return bind_map(planner_, with_best_lanes(planner_, map));
  }

  /// The element at these offsets from the corner of the box.
  Rewriter at(const Box& box, int64_t row, Expr column, Expr depth) const {
    Rewriter element;
    for (const auto& [axis, tile] : box.tiles) element.replace(axis, tile.start);
    element.replace(b_.row, box[b_.row].start + row);
    element.replace(b_.column, box[b_.column].start + column * box.lane_step);
    element.replace(b_.depth, box[b_.depth].start + depth);
    return element;
  }

  /// Where the loops go after `box`. It only steers prefetching, so it need not be right about ragged ends.
  Tiles next_box(const Box& box) const {
    Tiles next = box.tiles;
    Expr carries = module_.constant({boolean, 1});
    for (auto loop = box.loops.rbegin(); loop != box.loops.rend(); ++loop) {
      const Expr wraps = apply(Opcode::less_equal, module_.index(loop->length), loop->offset + loop->cut.size);
      const Expr step = select(wraps, loop->offset * -1, module_.index(loop->cut.size));
      next[loop->cut.axis].start = next[loop->cut.axis].start + select(carries, step, zero());
      carries = apply(Opcode::bit_and, carries, wraps);
    }
    return next;
  }

  /// Has the tiles of `box` ask for what `access` reaches in `next`, if that comes from beyond the cache.
  void look_ahead(Box& box, Expr access, const Tiles& next, Expr summed) const {
    if (!planner_.choose(Choice::look_ahead,
                         module_.buffer_of(access).bytes() > planner_.target.l2_bytes * (summed ? 2 : 1)))
      return;
    if (const auto lines = Lookahead::of(access, next, summed, box.work())) box.ahead.emplace_back(*lines, box.done);
  }

  void look_ahead(Box& box, Expr e) const {
    BufferId last = -1;
    for (const Expr access : loads_of({&e, 1})) {
      if (std::exchange(last, access->buffer()) != access->buffer()) look_ahead(box, access, next_box(box), b_.depth);
    }
  }

  /// A stream asks once for each tile if that takes few lines, and otherwise all along its chains. With too many even
  /// there, it is memory that sets the pace anyway.
  static Exprs prefetches(const Box& tile, Expr done, int64_t work, bool in_chains) {
    Exprs places;
    for (const auto& [lines, began] : tile.ahead) {
      if ((lines.count_for(tile.work()) > kFewLines) == in_chains && lines.count_for(work) <= kFewLines)
        places = joined(places, lines.places(tile.done - began + done, work));
    }
    return places;
  }

  Block multiply_tiles(const Box& strip) {
    const int64_t depth = b_.block_depth < 2 * kTileDepth ? b_.block_depth : kTileDepth;
    return cut(strip, {{b_.depth, depth}, {b_.column, b_.tile_columns}}, [&](const Box& tile) {
      if (!b_.pairs_chunks || tile[b_.depth].length != 2 * ir::kSumBlock)
        return cut(tile, {{b_.depth, ir::kSumBlock}}, [&](const Box& chunk) { return register_tile({chunk}); });
      std::vector<Box> chunks(2, tile);
      for (int i = 0; i < 2; ++i) chunks[i].tiles[b_.depth] = {tile[b_.depth].start + i * ir::kSumBlock, ir::kSumBlock};
      chunks[1].done = tile.done + chunks[0].work();
      return register_tile(chunks);
    });
  }

  /// Each lane takes its own run of the strip's columns, one after another.
  Block spread(const Box& strip) {
    const Tile columns = strip[b_.column];
    const int64_t run = columns.length / b_.tile_columns;
    Box part = strip;
    part.lane_step = run;
    Block steps = for_tiles(module_, run, 1, Binding::serial, [&](Expr start, int64_t /*length*/) {
      part.tiles[b_.column] = {columns.start + start, b_.tile_columns};
      return multiply_tiles(part);
    });
    part.lane_step = 1;
    part.tiles[b_.column] = {columns.start + run * b_.tile_columns, columns.length % b_.tile_columns};
    if (part[b_.column].length > 0) append(steps, multiply_tiles(part));
    return steps;
  }

  /// For chunks of the sum side by side: a chain of multiply-adds for each element, then one addition to the result.
  Block register_tile(const std::vector<Box>& chunks) {
    const std::vector<Exprs> totals = mapped(chunks, [&](const Box& chunk) { return new_registers(chunk); });
    Block steps;
    for (const Exprs& rows : totals) append(steps, copy(rows, Exprs(rows.size(), nothing())));
    append(steps, chains_with_prefetches(chunks, totals));
    for (std::size_t i = 0; i < chunks.size(); ++i) append(steps, add_chunk(chunks[i], totals[i]));
    return steps;
  }

  /// Where many streams ask once for each tile, the chains run in stretches, and each stretch asks for its share.
  Block chains_with_prefetches(const std::vector<Box>& chunks, const std::vector<Exprs>& totals) {
    constexpr int64_t kShortestStretch = 16;
    Exprs places;
    for (const Box& chunk : chunks) places = joined(places, prefetches(chunk, zero(), chunk.work(), false));
    const int64_t depth = chunks[0][b_.depth].length;
    const int64_t wanted = std::max<int64_t>(ceil_divide(std::ssize(places), kFewLines), 1);
    const int64_t stretch = round_up(ceil_divide(depth, wanted), kShortestStretch);
    const int64_t count = ceil_divide(depth, stretch);
    planner_.choose(Choice::spread_prefetches, count > 1);
    return for_tiles(module_, depth, stretch, Binding::serial, [&](Expr start, int64_t length) {
      Block steps;
      for (int64_t i = 0; i < count; ++i) {
        Block share = just({.places = sublist(places, places.size() * i / count, places.size() * (i + 1) / count)});
        const Expr is_due = apply(Opcode::equal, start, module_.index(i * stretch));
        if (!is_constant(is_due)) {
          steps.push_back({.action = Action::branch, .condition = is_due, .body = std::move(share)});
        } else if (is_due->value != 0) {
          append(steps, std::move(share));
        }
      }
      append(steps, chains(chunks, totals, {start, length}));
      return steps;
    });
  }

  /// The same sums, with a few links of every chain at a time.
  Block sweep(const Box& strip) {
    // More rows at once are more than the processor prefetches, unless arithmetic sets the pace.
    const int64_t count = b_.streams && strip[b_.streams].length > 1 ? 1 : strip[b_.row].length <= 2 ? 4 : 8;
    Cuts tiles{{b_.column, b_.tile_columns}};
    if (b_.streams) tiles.push_back({b_.streams, 1});
    return cut(strip, {{b_.depth, ir::kSumBlock}}, [&](const Box& chunk) {
      const Expr waiting = room_for_sums(chunk);
      const auto for_each_tile = [&](const Box& box, const std::function<Block(const Box&, const Exprs&)>& body) {
        return cut(box, tiles, [&](const Box& tile) { return body(tile, rows_of(tile, waiting)); });
      };
      Block steps = for_each_tile(chunk, [&](const Box& /*tile*/, const Exprs& places) {
        return copy(places, Exprs(places.size(), nothing()));
      });
      append(steps, cut(chunk, {{b_.depth, count}}, [&](const Box& links) {
               return for_each_tile(links, [&](const Box& tile, const Exprs& places) {
                 const Exprs totals = new_registers(tile);
                 Block moves = copy(totals, places);
                 append(moves, chains({tile}, {totals}, {zero(), tile[b_.depth].length}));
                 append(moves, copy(places, totals));
                 return moves;
               });
             }));
      append(steps,
             for_each_tile(chunk, [&](const Box& tile, const Exprs& places) { return add_chunk(tile, places); }));
      return steps;
    });
  }

  Expr nothing() const { return module_.constant(ir::identity(ir::Reduction::sum, dtype_)); }

  /// A vector for each row of a register tile.
  Exprs rows_of(const Box& tile, Expr e) const {
    const Expr lanes = module_.lanes(tile[b_.column].length);
    return mapped(range(0, tile[b_.row].length), [&](int r) { return at(tile, r, lanes, zero())(e); });
  }
  Exprs new_registers(const Box& tile) {
    const Expr lanes = module_.lanes(tile[b_.column].length);
    return mapped(range(0, tile[b_.row].length),
                  [&](int /*r*/) { return module_.load(module_.temporary(dtype_, {lanes->width}), {lanes}); });
  }

  Block add_chunk(const Box& tile, Exprs totals) const {
    const Expr is_first = apply(Opcode::equal, nest_.summed_start + tile[b_.depth].start, zero());
    const Exprs sums = rows_of(tile, tile.sums);
    for (std::size_t r = 0; r < sums.size(); ++r)
      totals[r] = apply(Opcode::add, select(is_first, nothing(), sums[r]), totals[r]);
    return copy(sums, totals);
  }

  Block chains(const std::vector<Box>& chunks, const std::vector<Exprs>& totals, Tile stretch) {
    const Box& box = chunks[0];
    const bool is_full = box[b_.row].length == b_.tile_rows && box[b_.column].length == b_.tile_columns;
    const int64_t depth = box[b_.depth].length;
    const int64_t unroll = b_.transposes                         ? nest_.vector_lanes(planner_.target)
                           : is_full && (depth > 4 || b_.sweeps) ? 4
                                                                 : 1;
    return for_tiles(module_, stretch.length, unroll, Binding::serial, [&](Expr offset, int64_t count) {
      const Expr start = stretch.start + offset;
      Block steps;
      for (std::size_t i = 0; i < chunks.size(); ++i) append(steps, links(chunks[i], totals[i], start, count));
      const int64_t each = box.work() / depth * std::ssize(chunks);
      if (count == unroll && unroll > 1) steps[0].places = prefetches(box, start * each, count * each, true);
      return steps;
    });
  }

  Block links(const Box& box, const Exprs& totals, Expr start, int64_t count) const {
    const Expr lanes = module_.lanes(box[b_.column].length);
    std::array<Expr, 2> factors = b_.factors;
    for (std::size_t i = 0; i < 2; ++i) factors[i] = box.panels[i] ? box.panels[i]->read(box.tiles) : factors[i];
    Block steps;
    for (int64_t k = 0; k < count; ++k) {
      // Only the loads of one assignment are transposed together; otherwise short ones keep the tile in registers.
      if (k == 0 || !b_.transposes) append(steps, copy(totals, totals));
      for (int64_t r = 0; r < std::ssize(totals); ++r) {
        Rewriter element = at(box, r, lanes, start + k);
        Expr& total = steps.back().stores[r].value;
        total = multiply_add(element(factors[0]), element(factors[1]), total);
      }
    }
    return steps;
  }

  const Planner& planner_;
  Module& module_;
  const Nest& nest_;
  Blocking b_;
  DType dtype_;
};

}  // namespace

Block bind_contraction(const Planner& planner, const Nest& nest) { return Engine(planner, nest).bind(); }

}  // namespace cotan::plan
