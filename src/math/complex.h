// The elementary functions on c64 and c128, each written once in real ones. The branch cuts of sqrt, log and pow lie
// along the negative real axis, and the sign of a zero imaginary part picks the side.
#pragma once

#include "ops/ops.h"

namespace cotan::ir {

/// |z| and the angle from the positive real axis, as floats.
Value complex_abs(Value z);
Value complex_angle(Value z);
/// z / |z|, and 0 at 0.
Value complex_sign(Value z);

Value complex_sqrt(Value z);
Value complex_exp(Value z);
Value complex_expm1(Value z);
Value complex_log(Value z);
Value complex_log1p(Value z);
Value complex_pow(Value z, Value w);

Value complex_sin(Value z);
Value complex_cos(Value z);
Value complex_sinh(Value z);
Value complex_cosh(Value z);
Value complex_tanh(Value z);

}  // namespace cotan::ir
