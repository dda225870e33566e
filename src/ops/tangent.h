// Arithmetic on tangents, in which a symbolic zero adds no node. Only what is linear in the tangent is offered.
#pragma once

#include "graph/rules.h"
#include "ops/ops.h"

namespace cotan::ir {

Tangent operator+(Tangent a, Tangent b);
Tangent operator-(Tangent a, Tangent b);
Tangent operator-(Tangent a);
Tangent operator*(Tangent a, Operand factor);
Tangent operator*(Operand factor, Tangent a);
Tangent operator/(Tangent a, Operand divisor);
Tangent select(Value condition, Tangent if_true, Tangent if_false);
/// For a rule whose factor may be infinite or NaN where the tangent is 0, or the other way round.
Tangent multiply_zero_wins(Tangent a, Value factor);
Tangent divide_zero_wins(Tangent a, Value divisor);

/// The tangent as a value: a zero is spelt out in the type of `primal`.
Value instantiate(Tangent tangent, Value primal);
Value instantiate(Tangent tangent, Builder& builder, const Type& type);

}  // namespace cotan::ir
