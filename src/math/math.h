// The elementary functions on floats, each written once in primitives. docs/numerics.md gives their accuracy.
#pragma once

#include "ops/ops.h"

namespace cotan::ir {

Value exp(Value x);
Value expm1(Value x);
Value log(Value x);
Value log1p(Value x);
Value pow(Value x, Value y);

Value sin(Value x);
Value cos(Value x);
Value atan(Value x);
Value atan2(Value y, Value x);
Value hypot(Value x, Value y);

Value sinh(Value x);
Value cosh(Value x);
Value tanh(Value x);
Value sigmoid(Value x);
Value softplus(Value x);
Value erf(Value x);

/// The derivatives of sigmoid and tanh.
Value sigmoid_slope(Value x);
Value tanh_slope(Value x);

}  // namespace cotan::ir
