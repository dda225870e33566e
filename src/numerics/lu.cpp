// The LU factorisation with partial pivoting.
#include "numerics/matrix.h"

namespace cotan::ir {
namespace numerics {
namespace {

Value pivot_size(Value z) {
  if (!is_complex(z.dtype())) return abs(z);
  const Value re = abs(real_part(z));
  return re + abs(imag_part(z));
}

/// Below a pivot of zero there are only zeros, which stay as they are.
Value as_divisor(Value pivot) { return select(equal(pivot, 0), 1, pivot); }

/// Each row in turn changes places with the pivot's if it has a better one.
LuFactors eliminate_unrolled(Value a) {
  Elements rows = elements_of(a);
  const std::size_t n = rows.size();
  const Value first = zeros(*a.builder, {i64, rows[0][0].shape()});
  for (std::size_t i = 0; i < n; ++i) rows[i].push_back(full_like(first, static_cast<double>(i)));
  Value is_odd = convert(first, boolean);
  for (std::size_t j = 0; j < n; ++j) {
    for (std::size_t i = j + 1; i < n; ++i) {
      const Value best = pivot_size(rows[j][j]);
      const Value exchange = less(best, pivot_size(rows[i][j]));
      is_odd = is_odd ^ exchange;
      for (std::size_t k = 0; k <= n; ++k) {
        const Value upper = select(exchange, rows[i][k], rows[j][k]);
        rows[i][k] = select(exchange, rows[j][k], rows[i][k]);
        rows[j][k] = upper;
      }
    }
    const Value divisor = as_divisor(rows[j][j]);
    for (std::size_t i = j + 1; i < n; ++i) {
      rows[i][j] = rows[i][j] / divisor;
      for (std::size_t k = j + 1; k < n; ++k) rows[i][k] = minus_product(rows[i][k], rows[i][j], rows[j][k]);
    }
  }
  const Value permutation = stack(mapped(rows, [](const Values& row) { return row.back(); }), row_axis(a));
  for (Values& row : rows) row.pop_back();
  return {matrix_of(rows), permutation, is_odd};
}

/// Eliminates the columns from `start` on, each of which lies along the last axis. No row moves: `pivoting` holds the
/// place that each would have, and the parity. Gives those two, and by column the multipliers and the pivot's row.
Loop::Results factor_panel(Value columns, Value start, const Values& pivoting) {
  const int axis = row_axis(columns);
  const auto step = [&](Value j, const Values& fixed, const Values& state) {
    const Value column = at(state[0], axis, j);
    const Value places = state[1];
    const Shape& shape = column.shape();
    const Value here = filled(fixed[0] + j, shape);
    const Value row = argmax(select(less(places, here), -1, pivot_size(column)), axis);
    const Value there = take_along(places, row, axis);
    const Value displaced = select(equal(places, here), extended(there, shape), places);
    const Value next = select(equal(positions(column, axis), extended(row, shape)), here, displaced);
    const Value divisor = extended(as_divisor(take_along(column, row, axis)), shape);
    const Value l = select(less(here, next), column / divisor, 0);
    const Value u = take_along(matrix_transpose(state[0]), row, axis);
    const Value is_odd = state[2] ^ not_equal(there, filled(fixed[0] + j, there.shape()));
    return Loop::Results{{minus_outer(state[0], u, l, axis), next, is_odd}, {l, row}};
  };
  const auto [state, ys] = repeat(columns.shape()[axis], {start}, prepended(columns, pivoting), step);
  return {sublist(state, 1), mapped(ys, [&](Value y) { return move_axis(y, 0, axis); })};
}

LuFactors factor_in_stages(Value a, Value is_odd) {
  const int axis = row_axis(a);
  const int64_t n = a.shape().back();
  const Stage stage(n);
  const auto step = [&](Value panel, const Values& /*none*/, const Values& state) {
    const Value start = panel * stage.width;
    const Value columns = matrix_transpose(window(state[0], axis + 1, start, stage.width));
    const auto [pivoting, found] = factor_panel(columns, start, sublist(state, 1));
    const Value l = matrix_transpose(found[0]);
    const Value u = substitute(take_along(l, found[1], axis), take_along(state[0], found[1], axis), true);
    return Loop::Results{prepended(minus_matrix_product(state[0], l, u), pivoting), {found[0], u}};
  };
  const Value places = iota(*a.builder, {i64, sublist(a.shape(), 0, axis + 1)}, axis);
  const auto [state, panels] = repeat(stage.panels, {}, {a, places, is_odd}, step);
  const Value order = inverted(state[1]);
  const Value l = matrix_transpose(joined_panels(panels[0], axis));
  const Value u = joined_panels(panels[1], axis);

  const int64_t done = stage.columns();
  const Value first = slice_axis(order, axis, 0, done);
  const Value corner = select(is_within(slice_axis(u, axis + 1, 0, done), kUpper), slice_axis(u, axis + 1, 0, done),
                              take_along(l, first, axis));
  if (done == n) return {corner, order, state[2]};
  const Value waiting = slice_axis(order, axis, done, n - done);
  const LuFactors rest =
      factor_in_stages(take_along(slice_axis(state[0], axis + 1, done, n - done), waiting, axis), state[2]);
  const Value others = take_along(waiting, rest.permutation, axis);
  const Value top = concatenate(std::array{corner, slice_axis(u, axis + 1, done, n - done)}, axis + 1);
  const Value bottom = concatenate(std::array{take_along(l, others, axis), rest.packed}, axis + 1);
  return {concatenate(std::array{top, bottom}, axis), concatenate(std::array{first, others}, axis), rest.is_odd};
}

struct Lu final : BatchedComposite {
  std::string_view name() const override { return "lu"; }

  Types infer(std::span<const Type> operands) const override {
    require_count(*this, operands, 1);
    const Type& a = operands[0];
    require_square(name(), a);
    return {a, {i64, sublist(a.shape, 0, a.rank() - 1)}, {boolean, sublist(a.shape, 0, a.rank() - 2)}};
  }

  Values expand(std::span<const Value> operands) const override {
    const Value a = operands[0];
    Values blank = mapped(infer(types_of(operands)), [&](const Type& type) { return zeros(*a.builder, type); });
    if (a.type().size() == 0) return blank;
    const LuFactors factors = is_unrolled(a) ? eliminate_unrolled(a) : factor_in_stages(a, blank[2]);
    return {factors.packed, factors.permutation, factors.is_odd};
  }

  // l^-1 (p da) u^-1 is the sum of l^-1 dl, which lies below the diagonal, and du u^-1, which does not.
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override {
    const Value packed = p.result();
    const Value moved = take_along(tangents[0].value(), p.results[1], row_axis(packed));
    const Value left = matrix_transpose(solve_triangular(packed, moved, kUnitLower));
    const Value sum = matrix_transpose(solve_triangular(matrix_transpose(packed), left, kLower));
    const Value below = only(sum, kUnitLower);
    const Value dl = below + matrix_product(only(packed, kUnitLower), below);
    const Value above = only(sum, kUpper);
    const Value du = matrix_product(above, only(packed, kUpper));
    return {Tangent(select(is_within(packed, kUpper), du, dl)), {}, {}};
  }
};

}  // namespace
}  // namespace numerics

LuFactors lu(Value a) {
  const Values results = a.builder->add(std::make_shared<numerics::Lu>(), std::array{a});
  return {results[0], results[1], results[2]};
}

}  // namespace cotan::ir
