// Running sums, products and extremes. docs/numerics.md gives their order.
#pragma once

#include "ops/ops.h"

namespace cotan::ir {

/// Element i along `axis` is the reduction of elements 0 to i, or in `reverse` of i to the last.
Value cumulative(Reduction kind, Value x, int axis, bool reverse = false);

}  // namespace cotan::ir
