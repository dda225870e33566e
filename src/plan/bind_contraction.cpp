// The contraction engine. One factor runs along the vector lanes (the columns) and is packed into panels that stay in
// the second-level cache; the other is broadcast, a few rows at a time, into a tile of accumulators in registers.
#include <algorithm>

#include "ops/order.h"
#include "ops/reduce.h"
#include "plan/blocking.h"
#include "plan/panel.h"

namespace cotan::plan {
namespace {

Exprs axes_of(const Cuts& cuts) {
  return mapped(cuts, [](const Cut& cut) { return cut.axis; });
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
    Box whole{.sums = nest_.writes[0].target};
    for (const Cut& cut : joined(b_.blocks, Cuts{{b_.depth, 0}})) whole.tiles[cut.axis] = {zero(), extent_of(cut.axis)};
    return cut(whole, b_.blocks, [&](const Box& block) { return multiply_block(block); });
  }

 private:
  /// A part of the contraction. Its expressions are still in the whole axes.
  struct Box {
    Tiles tiles;
    Expr sums;
    std::array<std::shared_ptr<const Panel>, 2> panels;

    Tile operator[](Expr axis) const { return tiles.at(axis); }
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
      if (!b_.packs[i] || depends_on(factor, b_.column) != (side == b_.column)) continue;
      const bool by_single_rows = dense_place(factor, b_.depth) || !depends_on(factor, b_.row);
      const int64_t width = side == b_.column ? b_.tile_columns : by_single_rows ? 1 : b_.tile_rows;
      box.panels[i] = std::make_shared<Panel>(planner_, factor, box.tiles, side, width, b_.depth);
      append(steps, box.panels[i]->pack());
    }
    append(steps, body(box));
    return steps;
  }

  /// A compact buffer for the sums of the box, in the order in which they are made.
  Expr room_for_sums(const Box& box) {
    const Exprs axes = joined(axes_of(joined(b_.strips, b_.sums)), Exprs{b_.column});
    const Shape shape = mapped(axes, [&](Expr axis) { return box[axis].length; });
    const Exprs index = mapped(axes, [&](Expr axis) { return axis - box[axis].start; });
    return module_.load(module_.temporary(dtype_, {element_count(shape)}),
                        {linear(module_, 0, index, row_major_strides(shape))});
  }

  Block multiply_strip(Box strip) {
    if (!b_.epilogue.empty() && has_one_depth_block()) strip.sums = room_for_sums(strip);
    const int64_t depth = b_.block_depth < 2 * kTileDepth ? b_.block_depth : kTileDepth;
    Block steps = cut(strip, joined(b_.sums, Cuts{{b_.depth, depth}, {b_.column, b_.tile_columns}}), [&](const Box& tile) {
      Block chunks = prefetch(strip, tile);
      append(chunks, cut(tile, {{b_.depth, ir::kSumBlock}}, [&](const Box& chunk) { return register_tile(chunk); }));
      return chunks;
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
        return module_.index(offset_of(load->operands[0]) / coefficient_of(product->operands[0], axis) % extent_of(axis));
      };
      return substitute(strip.sums, own, mapped(own, digit));
    });
    for (Write& write : map.writes) write.value = from_strip(write.value);
    Rewriter local;
    for (const Expr axis : without(axes_of(b_.blocks), own)) {
      const Tile tile = strip[axis];
      local.replace(axis, tile.length == 1 ? tile.start : tile.start + map.axes.emplace_back(module_.variable(tile.length)));
    }
    map.rewrite(local);
    return bind_map(planner_, with_best_lanes(planner_, map));
  }

  /// The element at these offsets from the corner of the box.
  Rewriter at(const Box& box, int64_t row, Expr column, Expr depth) const {
    Rewriter element;
    for (const auto& [axis, tile] : box.tiles) element.replace(axis, tile.start);
    element.replace(b_.row, box[b_.row].start + row);
    element.replace(b_.column, box[b_.column].start + column);
    element.replace(b_.depth, box[b_.depth].start + depth);
    return element;
  }

  /// Each tile of a strip asks for its own results, and for its share of the rows that come next, so that they arrive
  /// from memory in time.
  Block prefetch(const Box& strip, const Box& tile) const {
    if (!b_.prefetches) return {};
    Step step;
    const Expr result = nest_.writes.back().target;
    const int64_t each_line = kCacheLine / size_of(result->dtype) / std::abs(*stride_along(result, b_.column));
    for (int64_t r = 0; r < tile[b_.row].length && (b_.epilogue.empty() || has_one_depth_block()); ++r) {
      for (int64_t i = 0; i < tile[b_.column].length; i += each_line)
        step.places.push_back(at(tile, r, module_.index(i), zero())(result));
    }
    const Expr number = quotient(tile[b_.column].start - strip[b_.column].start, b_.tile_columns);
    for (const Expr factor : b_.factors) {
      if (!depends_on(factor, b_.row) || !is_dense(factor, b_.depth)) continue;
      const Expr load = loads_of({&factor, 1})[0];
      const int64_t line = kCacheLine / size_of(load->dtype) / std::max<int64_t>(*stride_along(load, b_.depth), 1);
      const int64_t lines =
          ceil_divide(tile[b_.depth].length, line * ceil_divide(strip[b_.column].length, b_.tile_columns));
      constexpr int64_t kMostLines = 8;
      for (int64_t i = 0; lines <= kMostLines && b_.block_depth >= ir::kSumBlock / 2 && i < b_.tile_rows * lines; ++i)
        step.places.push_back(at(tile, b_.tile_rows + i / lines, zero(), (number * lines + i % lines) * line)(load));
    }
    return step.places.empty() ? Block() : just(std::move(step));
  }

  /// One chunk of the sum: a chain of multiply-adds for each element, then one addition to the result.
  Block register_tile(const Box& box) {
    const Expr lanes = module_.lanes(box[b_.column].length);
    const Expr nothing = module_.constant(ir::identity(ir::Reduction::sum, dtype_));
    const Expr is_first = apply(Opcode::equal, nest_.summed_start + box[b_.depth].start, zero());
    Exprs totals;
    Step reset;
    Step update;
    for (int64_t r = 0; r < box[b_.row].length; ++r) {
      const Expr total = totals.emplace_back(module_.load(module_.temporary(dtype_, {lanes->width}), {lanes}));
      const Expr sum = at(box, r, lanes, zero())(box.sums);
      reset.stores.push_back({total, nothing});
      update.stores.push_back({sum, apply(Opcode::add, select(is_first, nothing, sum), total)});
    }
    Block steps = just(std::move(reset));
    append(steps, chains(box, totals));
    steps.push_back(std::move(update));
    return steps;
  }

  Block chains(const Box& box, const Exprs& totals) {
    const Expr lanes = module_.lanes(box[b_.column].length);
    std::array<Expr, 2> factors = b_.factors;
    for (std::size_t i = 0; i < 2; ++i) factors[i] = box.panels[i] ? box.panels[i]->read(box.tiles) : factors[i];
    const bool is_full = box[b_.row].length == b_.tile_rows && box[b_.column].length == b_.tile_columns;
    const int64_t links = box[b_.depth].length;
    const int64_t unroll = b_.transposes                            ? nest_.vector_lanes(planner_.target)
                           : is_full && links % 4 == 0 && links > 4 ? 4
                                                                    : 1;
    return for_tiles(module_, links, unroll, Binding::serial, [&](Expr start, int64_t count) {
      Block chain;
      for (int64_t k = 0; k < count; ++k) {
        // Only the loads of one assignment are transposed together; otherwise short ones keep the tile in registers.
        if (k == 0 || !b_.transposes)
          chain.push_back({.stores = mapped(totals, [](Expr total) { return Store{total, total}; })});
        for (int64_t r = 0; r < std::ssize(totals); ++r) {
          Rewriter element = at(box, r, lanes, start + k);
          Expr& total = chain.back().stores[r].value;
          total = multiply_add(element(factors[0]), element(factors[1]), total);
        }
      }
      return chain;
    });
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
