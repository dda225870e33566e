// The Cholesky factorisation. A pivot that is not positive makes every later one NaN, so the last tells of them all.
#include <cmath>

#include "numerics/matrix.h"

namespace cotan::ir {
namespace numerics {
namespace {

Value factor_unrolled(Value a) {
  Elements l = elements_of(a);
  const Value zero = full_like(l[0][0], 0);
  for (std::size_t j = 0; j < l.size(); ++j) {
    for (std::size_t i = j; i < l.size(); ++i) {
      for (std::size_t k = 0; k < j; ++k) l[i][j] = minus_product(l[i][j], conjugate(l[j][k]), l[i][k]);
    }
    const Value root = sqrt(real_part(l[j][j]));
    l[j][j] = convert(root, a.dtype());
    for (std::size_t i = j + 1; i < l.size(); ++i) {
      l[i][j] = over_real(l[i][j], root);
      l[j][i] = zero;
    }
  }
  const Value is_definite = less(0, real_part(l.back().back()));
  for (std::size_t i = 0; i < l.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) l[i][j] = select(is_definite, l[i][j], NAN);
  }
  return matrix_of(l);
}

/// The columns of l from `start` on, given those of the matrix. Each lies along the last axis.
Value factor_panel(Value columns, Value start) {
  const int axis = row_axis(columns);
  const int64_t width = columns.shape()[axis];
  const auto step = [&](Value j, const Values& fixed, const Values& rest) {
    const Value column = at(rest[0], axis, j);
    const Value place = fixed[0] + j;
    const Value root = extended(sqrt(real_part(at(column, axis, place))), column.shape());
    const Value below = positions(column, axis) - filled(place, column.shape());
    const Value edge = select(equal(below, 0), convert(root, column.dtype()), 0);
    const Value l = select(less(0, below), over_real(column, root), edge);
    return Loop::Results{{minus_outer(rest[0], conjugate(window(l, axis, fixed[0], width)), l, axis)}, {l}};
  };
  return move_axis(repeat(width, {start}, {columns}, step).ys[0], 0, axis);
}

/// Both the matrix and its factor are transposed, so that their columns are contiguous.
Value factor_in_stages(Value a) {
  const int axis = row_axis(a);
  const int64_t n = a.shape().back();
  const Stage stage(n);
  const int64_t done = stage.columns();
  const auto step = [&](Value panel, const Values& /*none*/, const Values& rest) {
    const Value start = panel * stage.width;
    const Value l = factor_panel(window(rest[0], axis, start, stage.width), start);
    return Loop::Results{{minus_matrix_product(rest[0], adjoint(slice_axis(l, axis + 1, 0, done)), l)}, {l}};
  };
  const Value first = joined_panels(repeat(stage.panels, {}, {slice_axis(a, axis, 0, done)}, step).ys[0], axis);
  if (done == n) return first;
  const Value below = slice_axis(first, axis + 1, done, n - done);
  const Value rest = minus_matrix_product(trailing(a, done), adjoint(below), below);
  const Value gap = zeros(*a.builder, {a.dtype(), joined(sublist(a.shape(), 0, axis), Shape{n - done, done})});
  const Value others = concatenate(std::array{gap, factor_in_stages(rest)}, axis + 1);
  return concatenate(std::array{first, others}, axis);
}

struct Cholesky final : BatchedComposite {
  std::string_view name() const override { return "cholesky"; }

  Types infer(std::span<const Type> operands) const override {
    require_count(*this, operands, 1);
    require_square(name(), operands[0]);
    return {operands[0]};
  }

  Values expand(std::span<const Value> operands) const override {
    const Value a = operands[0];
    if (a.type().size() == 0) return {a};
    if (is_unrolled(a)) return {factor_unrolled(a)};
    const Value l = matrix_transpose(factor_in_stages(matrix_transpose(a)));
    const int64_t last = a.shape().back() - 1;
    const Value is_definite = less(0, real_part(at(at(l, row_axis(a), last), row_axis(a), last)));
    return {only(select(extended(is_definite, a.shape()), l, NAN), kLower)};
  }

  // l^-1 da l^-H is the sum of the lower triangular l^-1 dl, whose diagonal is real, and its adjoint.
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override {
    const Value l = p.result();
    const Value below = is_within(l, kUnitLower);
    const Value inside = is_within(l, kLower);
    const auto halved_diagonal = [&](Value x) {
      return select(below, x, select(inside, convert(real_part(x) * 0.5, x.dtype()), 0));
    };
    const Value half = halved_diagonal(tangents[0].value());
    const Value sum = solve_triangular(l, adjoint(solve_triangular(l, half + adjoint(half), kLower)), kLower);
    return {Tangent(only(matrix_product(l, halved_diagonal(sum)), kLower))};
  }
};

}  // namespace
}  // namespace numerics

Value cholesky(Value a) { return emit<numerics::Cholesky>(std::array{a}); }

}  // namespace cotan::ir
