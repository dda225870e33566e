#include "numerics/solve.h"

#include "numerics/matrix.h"

namespace cotan::ir {
namespace numerics {
namespace {

/// Of (a, its packed factors, their permutation, b): the x with a x = b, or with a^H x = b.
struct Solve final : Solver {
  bool by_adjoint;

  explicit Solve(bool by_adjoint) : by_adjoint(by_adjoint) {}
  std::string_view name() const override { return "solve"; }
  std::string attributes() const override { return by_adjoint ? "adjoint" : ""; }

  Types infer(std::span<const Type> operands) const override {
    require_count(*this, operands, 4);
    require_system(name(), operands[0], operands[3]);
    return {operands[3]};
  }

  Values expand(std::span<const Value> operands) const override {
    if (!by_adjoint) return {lu_solve(operands[1], operands[2], operands[3])};
    const Value packed = adjoint(operands[1]);
    const Value y = solve_triangular(packed, operands[3], kLower);
    const Value permuted = solve_triangular(packed, y, {.lower = false, .unit_diagonal = true});
    return {take_along(permuted, inverted(operands[2]), row_axis(packed))};
  }

  // dx = a^-1 (db - da x)
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override {
    Tangent rest = tangents[3];
    if (const Tangent da = tangents[0]; !da.is_zero()) {
      rest = rest - Tangent(matrix_product(by_adjoint ? adjoint(da.value()) : da.value(), p.result()));
    }
    return {rest.is_zero() ? rest : Tangent(apply(std::array{p[0], p[1], p[2], rest.value()}))};
  }

  void transpose(Transposition& t) const override {
    t.add(3, emit<Solve>(std::array{t.known(0), t.known(1), t.known(2), t.cotangent()}, !by_adjoint));
  }
};

}  // namespace

Value solve_factored(Value a, const LuFactors& factors, Value b) {
  return emit<Solve>(std::array{a, factors.packed, factors.permutation, b}, false);
}

}  // namespace numerics

Value lu_solve(Value packed, Value permutation, Value b) {
  numerics::require_system("lu_solve", packed.type(), b.type());
  const Value permuted = numerics::take_along(b, permutation, numerics::row_axis(packed));
  return solve_triangular(packed, solve_triangular(packed, permuted, numerics::kUnitLower), numerics::kUpper);
}

Value solve(Value a, Value b) {
  numerics::require_system("solve", a.type(), b.type());
  return numerics::solve_factored(a, lu(stop_gradient(a)), b);
}

Value inverse(Value a) {
  numerics::require_square("inv", a.type());
  return solve(a, numerics::identity_like(a));
}

}  // namespace cotan::ir
