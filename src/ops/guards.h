// Transposing a product or a quotient so that the zeros a select left in the cotangent stay zero. Both conjugate.
#pragma once

#include "graph/rules.h"

namespace cotan::ir {

/// The cotangent of `t` times `factor`, guarded only if it is masked and the factor could be infinite or NaN.
Value cotangent_times(const Transposition& t, Value factor);
/// The cotangent of `t` over `divisor`, guarded only if it is masked and the divisor could be zero or NaN.
Value cotangent_over(const Transposition& t, Value divisor);

}  // namespace cotan::ir
