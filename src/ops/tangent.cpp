#include "ops/tangent.h"

namespace cotan::ir {

Tangent operator+(Tangent a, Tangent b) {
  if (a.is_zero()) return b;
  return b.is_zero() ? a : Tangent(a.value() + b.value());
}

Tangent operator-(Tangent a, Tangent b) {
  if (a.is_zero()) return -b;
  return b.is_zero() ? a : Tangent(a.value() - b.value());
}

Tangent operator-(Tangent a) {
  if (a.is_zero()) return a;
  // A broadcast stays outermost, where a contraction can see it.
  const std::optional<Repeated> repeated = as_repeated(a.value());
  return Tangent(repeated ? broadcast(-repeated->source, a.value().shape(), repeated->axes) : -a.value());
}

Tangent operator*(Tangent a, Operand factor) { return a.is_zero() ? a : Tangent(a.value() * factor); }
Tangent operator*(Operand factor, Tangent a) { return a * factor; }
Tangent operator/(Tangent a, Operand divisor) { return a.is_zero() ? a : Tangent(a.value() / divisor); }

Tangent select(Value condition, Tangent if_true, Tangent if_false) {
  if (if_true.is_zero() && if_false.is_zero()) return {};
  const auto branch = [](Tangent tangent) { return tangent.is_zero() ? Operand(0) : Operand(tangent.value()); };
  return Tangent(select(condition, branch(if_true), branch(if_false)));
}

Tangent multiply_zero_wins(Tangent a, Value factor) {
  return a.is_zero() ? a : Tangent(multiply_zero_wins(a.value(), factor));
}

Tangent divide_zero_wins(Tangent a, Value divisor) {
  return a.is_zero() ? a : Tangent(divide_zero_wins(a.value(), divisor));
}

Value instantiate(Tangent tangent, Value primal) { return instantiate(tangent, *primal.builder, primal.type()); }

Value instantiate(Tangent tangent, Builder& builder, const Type& type) {
  return tangent.is_zero() ? zeros(builder, type) : tangent.value();
}

}  // namespace cotan::ir
