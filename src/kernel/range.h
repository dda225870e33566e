// Interval analysis: it proves that an index stays inside its buffer, and decides guards.
#pragma once

#include "kernel/expr.h"

namespace cotan::kernel {

/// Every value of the type. That of u64 does not fit, so it counts as unbounded, like those of floats.
Range range_of(DType dtype);
/// The bounds on a node, from those on its operands.
Range range_of(const ExprNode& node);

inline int64_t floor_divide(int64_t a, int64_t divisor) { return a / divisor - (a % divisor < 0 ? 1 : 0); }

}  // namespace cotan::kernel
