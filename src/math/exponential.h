// The cores of exp, for the functions that are built on it.
#pragma once

#include "math/float_tools.h"

namespace cotan::ir::math {

/// For x <= 0 or NaN, which spares a clamp. On one argument the two share all but their last steps.
Value exp_of_negative(Value x);
Value expm1_of_negative(Value x);

/// exp(x.high + x.low), rounded little more than once. `x.low` is ignored where the result is 0, infinite or NaN.
Value exp_of_wide(const Wide& x);

}  // namespace cotan::ir::math
