// Forward substitution. An upper triangular system is a lower one with its rows and columns in reverse.
#include "numerics/matrix.h"

namespace cotan::ir {
namespace numerics {
namespace {

Value solve_unrolled(Value l, Value b, bool unit_diagonal) {
  const int axis = row_axis(l);
  Values x;
  for (const Values& row : elements_of(l)) {
    const int64_t i = std::ssize(x);
    Value rest = at(b, axis, i);
    for (int64_t j = 0; j < i; ++j) rest = minus_product(rest, extended(row[j], rest.shape()), x[j]);
    x.push_back(unit_diagonal ? rest : rest / extended(row[i], rest.shape()));
  }
  return stack(x, axis);
}

Value solve_in_stages(Value l, Value b, bool unit_diagonal) {
  const int axis = row_axis(l);
  const int64_t n = l.shape().back();
  const Stage stage(n);
  const auto step = [&](Value panel, const Values& fixed, const Values& rest) {
    const Value start = panel * stage.width;
    const Value columns = window(fixed[0], axis + 1, start, stage.width);
    const Value corner = window(columns, axis, start, stage.width);
    const Value x = substitute(corner, window(rest[0], axis, start, stage.width), unit_diagonal);
    return Loop::Results{{minus_matrix_product(rest[0], columns, x)}, {x}};
  };
  const int64_t done = stage.columns();
  const Value left = slice_axis(l, axis + 1, 0, done);
  const Values panels =
      repeat(stage.panels, {slice_axis(left, axis, 0, done)}, {slice_axis(b, axis, 0, done)}, step).ys;
  const Value solved = joined_panels(panels[0], axis);
  if (done == n) return solved;
  const Value below =
      minus_matrix_product(slice_axis(b, axis, done, n - done), slice_axis(left, axis, done, n - done), solved);
  return concatenate(std::array{solved, solve_in_stages(trailing(l, done), below, unit_diagonal)}, axis);
}

struct TriangularSolve final : Solver {
  Triangle triangle;

  explicit TriangularSolve(Triangle triangle) : triangle(triangle) {}
  std::string_view name() const override { return "solve_triangular"; }
  std::string attributes() const override {
    return fmt::format("{}{}", triangle.lower ? "lower" : "upper", triangle.unit_diagonal ? " unit_diagonal" : "");
  }

  Types infer(std::span<const Type> operands) const override {
    require_count(*this, operands, 2);
    require_system(name(), operands[0], operands[1]);
    return {operands[1]};
  }

  Values expand(std::span<const Value> operands) const override {
    if (operands[1].type().size() == 0) return {operands[1]};
    const int axis = row_axis(operands[0]);
    const auto turned = [&](Value x, int along) { return triangle.lower ? x : flipped(x, along); };
    const Value l = turned(turned(operands[0], axis), axis + 1);
    const auto method = is_unrolled(l) ? solve_unrolled : solve_in_stages;
    return {turned(method(l, turned(operands[1], axis), triangle.unit_diagonal), axis)};
  }

  // dx = a^-1 (db - da x)
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override {
    const Tangent da = tangents[0];
    const Tangent moved = da.is_zero() ? da : Tangent(matrix_product(only(da.value(), triangle), p.result()));
    return {Tangent(solve_triangular(p[0], (tangents[1] - moved).value(), triangle))};
  }

  void transpose(Transposition& t) const override {
    t.add(1, solve_triangular(adjoint(t.known(0)), t.cotangent(), {!triangle.lower, triangle.unit_diagonal}));
  }
};

}  // namespace
}  // namespace numerics

Value solve_triangular(Value a, Value b, Triangle triangle) {
  return emit<numerics::TriangularSolve>(std::array{a, b}, triangle);
}

}  // namespace cotan::ir
