// Determinants, and the adjugate that is their derivative.
#include "math/complex.h"
#include "math/math.h"
#include "numerics/matrix.h"
#include "numerics/solve.h"

namespace cotan::ir {
namespace numerics {
namespace {

/// Of (a, its LuFactors). It is computed from the factors, and differentiated by `a`.
struct Factored : BatchedComposite {
  static LuFactors factors(std::span<const Value> operands) { return {operands[1], operands[2], operands[3]}; }
  static Value inverse_at(const Primals& p) { return solve_factored(p[0], factors(p.operands), identity_like(p[0])); }
};

Values with_factors(Value a) {
  const LuFactors factors = lu(stop_gradient(a));
  return {a, factors.packed, factors.permutation, factors.is_odd};
}

Value negated_if(Value condition, Value x) { return select(extended(condition, x.shape()), -x, x); }

/// The trace of m da.
Value trace_of_product(Value m, Value da) {
  const int axis = row_axis(m);
  return reduce(Reduction::sum, reduce(Reduction::sum, matrix_transpose(m) * da, {axis + 1}), {axis});
}

/// It never divides, so zeros on the diagonal do no harm. Bordering a block by the column c and the corner d turns its
/// adjugate m into [[d m, -m c], [0, the block's determinant]].
Value upper_adjugate(Value u) {
  const int axis = row_axis(u);
  const auto step = [&](Value j, const Values& fixed, const Values& block) {
    const Value m = block[0];
    const Value column = at(fixed[0], axis + 1, j);
    const Value corner = at(column, axis, j);
    const Value below = positions(column, axis) - filled(j, column.shape());
    const Value product = matrix_product(m, select(less(below, 0), column, 0));
    const Value border = select(equal(below, 0), extended(block[1], column.shape()), -product);
    const Value is_border = equal(positions(m, axis + 1), filled(j, m.shape()));
    const Value scaled = m * extended(corner, m.shape());
    return Loop::Results{{select(is_border, extended(border, m.shape()), scaled), block[1] * corner}, {}};
  };
  const Value one = full(*u.builder, {u.dtype(), sublist(u.shape(), 0, axis)}, Scalar::from_int(u.dtype(), 1));
  return repeat(u.shape().back(), {u}, {full_like(u, 0), one}, step).carries[0];
}

/// The determinant times the inverse, which a singular matrix has too.
struct Adjugate final : Factored {
  std::string_view name() const override { return "adjugate"; }
  Types infer(std::span<const Type> operands) const override { return {operands[0]}; }

  Values expand(std::span<const Value> operands) const override {
    const auto [packed, permutation, is_odd] = factors(operands);
    if (packed.type().size() == 0) return {packed};
    const Value exchanges = take_along(identity_like(packed), permutation, row_axis(packed));
    const Value rest = solve_triangular(packed, exchanges, kUnitLower);
    return {negated_if(is_odd, matrix_product(upper_adjugate(packed), rest))};
  }

  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override {
    if (tangents[0].is_zero()) return Tangents(1);
    const Value da = tangents[0].value();
    const Value inverse = inverse_at(p);
    const Value growth = extended(trace_of_product(p.result(), da), da.shape()) * inverse;
    return {Tangent(growth - matrix_product(inverse, matrix_product(da, p.result())))};
  }
};

struct Determinant final : Factored {
  std::string_view name() const override { return "det"; }
  Types infer(std::span<const Type> operands) const override { return {{operands[0].dtype, operands[3].shape}}; }

  Values expand(std::span<const Value> operands) const override {
    const auto [packed, permutation, is_odd] = factors(operands);
    return {negated_if(is_odd, reduce(Reduction::product, diagonal_of(packed), {row_axis(packed)}))};
  }

  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override {
    if (tangents[0].is_zero()) return Tangents(1);
    return {Tangent(trace_of_product(emit<Adjugate>(p.operands), tangents[0].value()))};
  }
};

struct SignAndLogDeterminant final : Factored {
  std::string_view name() const override { return "slogdet"; }
  Types infer(std::span<const Type> operands) const override {
    return {{operands[0].dtype, operands[3].shape}, {part_type(operands[0].dtype), operands[3].shape}};
  }

  Values expand(std::span<const Value> operands) const override {
    const auto [packed, permutation, is_odd] = factors(operands);
    const Axes along{row_axis(packed)};
    const Value d = diagonal_of(packed);
    const bool is_real = !is_complex(d.dtype());
    const Value signs = is_real ? select(less(d, 0), -1, select(less(0, d), 1, d)) : complex_sign(d);
    const Value sign = negated_if(is_odd, reduce(Reduction::product, signs, along));
    return {select(equal(sign, 0), 0, sign), reduce(Reduction::sum, log(is_real ? abs(d) : complex_abs(d)), along)};
  }

  // The complex logarithm of the determinant changes by the trace of a^-1 da.
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override {
    if (tangents[0].is_zero()) return Tangents(2);
    const Value change = trace_of_product(inverse_at(p), tangents[0].value());
    if (!is_complex(change.dtype())) return {{}, Tangent(change)};
    const Value turn = imag_part(change);
    const auto [re, im] = parts_of(p.result());
    return {Tangent(make_complex({turn * -im, turn * re})), Tangent(real_part(change))};
  }
};

/// Along the first row.
Value by_cofactors(const Elements& a, std::size_t row, const std::vector<int>& columns) {
  if (columns.size() == 1) return a[row][columns[0]];
  Value sum;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Value term =
        a[row][columns[i]] * by_cofactors(a, row + 1, joined(sublist(columns, 0, i), sublist(columns, i + 1)));
    sum = i == 0 ? term : i % 2 == 0 ? sum + term : sum - term;
  }
  return sum;
}

}  // namespace
}  // namespace numerics

Value determinant(Value a) {
  numerics::require_square("det", a.type());
  // As a polynomial it is no more work, and has every derivative at a singular matrix.
  const int64_t n = a.shape().back();
  if (n >= 1 && n <= 3) return numerics::by_cofactors(numerics::elements_of(a), 0, range(0, n));
  return emit<numerics::Determinant>(numerics::with_factors(a));
}

Values sign_and_log_determinant(Value a) {
  numerics::require_square("slogdet", a.type());
  return a.builder->add(std::make_shared<numerics::SignAndLogDeterminant>(), numerics::with_factors(a));
}

}  // namespace cotan::ir
