// Solving with a factorisation that is at hand.
#pragma once

#include "numerics/linalg.h"

namespace cotan::ir::numerics {

/// The x with a x = b, differentiated by `a` and `b`. The `factors` are those of `a`, and only serve to compute it.
Value solve_factored(Value a, const LuFactors& factors, Value b);

}  // namespace cotan::ir::numerics
