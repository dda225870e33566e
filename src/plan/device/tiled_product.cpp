// A product through shared memory. While a block multiplies one pair of tiles, the next is on its way into registers.
#include <fmt/core.h>

#include "kernel/half.h"
#include "ops/order.h"
#include "ops/reduce.h"
#include "plan/device/products.h"
#include "plan/device/tiling.h"

namespace cotan::plan {
namespace {

/// The bits of `x` with 10 binary places, to the nearest. A number that would round to infinity is cut off instead.
Expr to_tf32(Expr x) {
  Module& module = *x->module;
  const Expr bits = apply(Opcode::bitcast, u32, {x});
  const Expr is_moderate =
      apply(Opcode::less, apply(Opcode::abs, f32, {x}), module.constant(Scalar::from_double(f32, 0x1.ffcp127)));
  const Expr extreme = select(apply(Opcode::equal, x, x), bits, module.constant({u32, 0x7fc00000}));
  const Expr rounded = select(is_moderate, apply(Opcode::add, bits, module.constant({u32, 0x1000})), extreme);
  return apply(Opcode::bit_and, rounded, module.constant({u32, 0xffffe000}));
}

class TiledProduct {
 public:
  TiledProduct(Site& site, Nest nest, const Tiling& tiling)
      : module_(site.module()),
        nest_(std::move(nest)),
        t_(tiling),
        crew_(Crew::of_blocks(site, tiling.tiles(), tiling.threads())),
        steps_(ceil_divide(extent_of(nest_.summed), tiling.depth * tiling.terms)) {
    const DType dtype = nest_.writes[0].value->dtype;
    nothing_ = module_.constant(ir::identity(ir::Reduction::sum, dtype));
    chains_ = site.registers(dtype, own(0) * own(1));
    const bool has_chunks = !t_.matrix_type && extent_of(nest_.summed) > ir::kSumBlock;
    totals_ = has_chunks ? site.registers(dtype, own(0) * own(1)) : chains_;
    for (const int s : {0, 1}) {
      tiles_[s] = site.shared(t_.word, t_.words(t_.sides[s]));
      coming_[s] = site.registers(t_.word, t_.fetched(t_.sides[s]));
    }
    if (t_.terms == 1) return;
    for (Expr* factor : {&nest_.writes[0].value, &nest_.writes[0].factor}) *factor = (*factor)->operands[0];
  }

  Block launch() {
    const Exprs numbers{module_.variable(t_.sides[0].tiles()), module_.variable(t_.sides[1].tiles())};
    return crew_.launch(crew_.share_among_blocks(t_.tiles(), [&](Expr tile) {
      Rewriter at = at_point(joined(t_.batch, numbers), tile);
      batch_ = quotient(tile, point_count(numbers));
      for (const int s : {0, 1}) starts_[s] = at(numbers[s]) * t_.sides[s].size();
      const Block start = for_own(
          [&](Expr i, Expr j) { return assign({{sum(chains_, i, j), nothing_}, {sum(totals_, i, j), nothing_}}); });
      const Block steps = count_to(module_, steps_, [&](Expr step) {
        return joined(stash(), crew_.barrier(), if_below(step + 1, steps_, [&](Expr next) { return fetch(next); }),
                      t_.matrix_type ? multiply_in_unit() : multiply(), end_chunk(step), crew_.barrier());
      });
      return joined(start, fetch(module_.index(0)), steps, finish());
    }));
  }

 private:
  int64_t own(int s) const { return t_.sides[s].own; }
  Expr sum(BufferId sums, Expr i, Expr j) const { return module_.load(sums, {i * own(1) + j}); }
  Block unrolled(int64_t count, const Body& body) const { return count_to(module_, count, body, true); }

  Block for_own(const std::function<Block(Expr, Expr)>& body) const {
    return unrolled(own(0), [&](Expr i) { return unrolled(own(1), [&](Expr j) { return body(i, j); }); });
  }

  Expr in_tile(int s, Expr position, Expr depth) const {
    const int64_t pitch = t_.pitch(t_.sides[s]);
    return module_.load(tiles_[s], {t_.matrix_type ? position * pitch + depth : depth * pitch + position});
  }

  // The matrix unit's layout, in which a wave is 8 groups of 4 threads.
  Expr group() const { return modulo(quotient(crew_.thread, 4), 8); }
  Expr member() const { return modulo(crew_.thread, 4); }
  Expr start_of_wave(int s) const {
    const Expr wave = quotient(crew_.thread, 32);
    const int64_t across = t_.sides[1].threads / 4;
    return s == 0 ? quotient(wave, across) * (8 * own(0)) : modulo(wave, across) * (4 * own(1));
  }

  /// Where along a side of the tile a thread's i-th element lies. Runs of up to 4 can be read as one vector.
  Expr position_of(int s, Expr i) const {
    if (t_.matrix_type)
      return start_of_wave(s) + (s == 0 ? i * 8 + group() : quotient(i, 2) * 8 + member() * 2 + modulo(i, 2));
    const TileSide& side = t_.sides[s];
    const Expr thread = s == 0 ? quotient(crew_.thread, t_.sides[1].threads) : modulo(crew_.thread, side.threads);
    const int64_t run = side.own == 8 && point_count(side.private_axes) <= 4 ? 4 : side.own;
    return quotient(i, run) * (side.threads * run) + thread * run + modulo(i, run);
  }

  /// The position along the side and the depth of the `number`-th word of a tile, in the order of memory.
  std::pair<Expr, Expr> word_at(int s, Expr number) const {
    const TileSide& side = t_.sides[s];
    if (side.runs_deep) return {quotient(number, t_.depth), modulo(number, t_.depth)};
    return {modulo(number, side.size()), quotient(number, side.size())};
  }

  /// Beyond the edge of the matrix it fetches the last element again, whose sums are never stored.
  Block fetch(Expr step) const {
    std::vector<Store> stores;
    for (const int s : {0, 1}) {
      const TileSide& side = t_.sides[s];
      for (int64_t i = 0; i < t_.fetched(side); ++i) {
        const auto [position, depth] = word_at(s, held_below(crew_.thread + i * crew_.threads, side.size() * t_.depth));
        const Expr element = held_below(starts_[s] + position, side.extent());
        const Rewriter at = at_point(joined(t_.batch, side.axes, side.private_axes), batch_ * side.extent() + element);
        const Expr first = (step * t_.depth + depth) * t_.terms;
        Expr word = term_at(nest_, s == 0, at, first);
        if (t_.matrix_type)
          word = t_.terms == 1 ? to_tf32(word) : make_pair(word, term_at(nest_, s == 0, at, first + 1));
        stores.push_back({module_.load(coming_[s], {module_.index(i)}), word});
      }
    }
    return assign(std::move(stores));
  }

  Block stash() const {
    Block block;
    for (const int s : {0, 1}) {
      append(block, unrolled(t_.fetched(t_.sides[s]), [&](Expr i) {
               return if_below(crew_.thread + i * crew_.threads, t_.sides[s].size() * t_.depth, [&](Expr number) {
                 const auto [position, depth] = word_at(s, number);
                 return assign({{in_tile(s, position, depth), module_.load(coming_[s], {i})}});
               });
             }));
    }
    return block;
  }

  Block multiply() const {
    return unrolled(t_.depth, [&](Expr k) {
      return for_own([&](Expr i, Expr j) {
        const Expr chain = sum(chains_, i, j);
        return assign(
            {{chain, multiply_add(in_tile(0, position_of(0, i), k), in_tile(1, position_of(1, j), k), chain)}});
      });
    });
  }

  /// One instruction multiplies 16 rows by 8 columns over 8 words.
  Block multiply_in_unit() const {
    return unrolled(t_.depth / 8, [&](Expr slice) {
      const Expr k = slice * 8 + member();
      return unrolled(own(0) / 2, [&](Expr i) {
        return unrolled(own(1) / 2, [&](Expr j) {
          const Expr row = position_of(0, i * 2);
          const Expr column = start_of_wave(1) + j * 8 + group();
          Step step{.action = Action::multiply, .factors = *t_.matrix_type};
          step.places = {in_tile(0, row, k),         in_tile(0, row + 8, k), in_tile(0, row, k + 4),
                         in_tile(0, row + 8, k + 4), in_tile(1, column, k),  in_tile(1, column, k + 4)};
          for (const int corner : {0, 1, 2, 3}) {
            const Expr place = sum(chains_, i * 2 + corner / 2, j * 2 + corner % 2);
            step.stores.push_back({place, place});
          }
          return just(std::move(step));
        });
      });
    });
  }

  Block end_chunk(Expr step) const {
    if (totals_ == chains_) return {};
    const int64_t period = ir::kSumBlock / t_.depth;
    const Expr ends = apply(Opcode::bit_or, apply(Opcode::equal, modulo(step, period), module_.index(period - 1)),
                            apply(Opcode::equal, step, module_.index(steps_ - 1)));
    return just({.action = Action::branch,
                 .condition = ends,
                 .body = for_own([&](Expr i, Expr j) {
                   const Expr total = sum(totals_, i, j);
                   const Expr chain = sum(chains_, i, j);
                   return assign({{total, apply(Opcode::add, total, chain)}, {chain, nothing_}});
                 })});
  }

  /// `body` of the first element, and of the index in the matrix, of each point that a thread has along a side.
  Block for_points(int s, const std::function<Block(Expr, Expr)>& body) const {
    const TileSide& side = t_.sides[s];
    const int64_t count = point_count(side.private_axes);
    return unrolled(side.own / count, [&](Expr i) {
      return if_below(quotient(starts_[s] + position_of(s, i * count), count), point_count(side.axes),
                      [&](Expr index) { return body(i * count, index); });
    });
  }

  Block finish() const {
    const TileSide& rows = t_.sides[0];
    const TileSide& columns = t_.sides[1];
    const Exprs private_axes = joined(rows.private_axes, columns.private_axes);
    const int64_t width = point_count(columns.private_axes);
    return for_points(0, [&](Expr i, Expr row) {
      return for_points(1, [&](Expr j, Expr column) {
        const Exprs sums = mapped(range(0, point_count(private_axes)),
                                  [&](int n) { return sum(totals_, i + n / width, j + n % width); });
        const Expr point = (batch_ * point_count(rows.axes) + row) * point_count(columns.axes) + column;
        return finish_product(nest_, at_point(joined(t_.batch, rows.axes, columns.axes), point), private_axes, sums);
      });
    });
  }

  Module& module_;
  Nest nest_;
  const Tiling& t_;
  Crew crew_;
  int64_t steps_;
  Expr nothing_;
  BufferId chains_;
  BufferId totals_;  ///< Of the chunks so far. They are the chains themselves if the sum has one chunk, or no order.
  std::array<BufferId, 2> tiles_{};
  std::array<BufferId, 2> coming_{};
  Expr batch_;
  std::array<Expr, 2> starts_;
};

}  // namespace

Block launch_tiled_product(Site& site, const Nest& nest) {
  Nest oriented = nest;
  const std::optional<Tiling> tiling = solve_tiling(site.planner, oriented);
  if (!tiling) return {};
  const bool has_unit = site.planner.choose(Choice::use_matrix_unit, tiling->matrix_type.has_value());
  site.kinds.insert(has_unit ? KernelKind::matrix_unit : KernelKind::product);
  const auto& [rows, columns] = tiling->sides;
  site.notes.push_back(fmt::format("shared-memory tiles of {} x {} x {}, {} x {} for each thread", rows.size(),
                                   columns.size(), tiling->depth * tiling->terms, rows.own, columns.own));
  if (has_unit)
    site.notes.push_back(fmt::format("matrix unit on {}", tiling->terms == 1 ? "tf32" : name_of(*tiling->matrix_type)));
  return TiledProduct(site, std::move(oriented), *tiling).launch();
}

}  // namespace cotan::plan
