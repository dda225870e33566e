// Exact functions of a number's sign and digits.
#pragma once

#include "ops/ops.h"

namespace cotan::ir {

/// The integer types with the width of `dtype`.
DType unsigned_like(DType dtype);
DType signed_like(DType dtype);

/// -1, 0 or 1. Zero and NaN are their own signs.
Value sign(Value x);

// Of integers.

Value count_ones(Value x);
Value count_leading_zeros(Value x);
/// It wraps. A negative exponent gives 0, unless the base is 1 or -1.
Value integer_power(Value base, Value exponent);

// Of floats.

/// To the nearest integer, ties away from zero.
Value round_away(Value x);
/// The neighbour of `from` in the direction of `to`, or `to` if they are equal.
Value next_after(Value from, Value to);
/// `x` rounded to so many bits of exponent and fraction, with no subnormals. Its derivative is 1.
Value reduce_precision(Value x, int exponent_bits, int fraction_bits);
/// Signed integers that order as IEEE's totalOrder does.
Value total_order_key(Value x);

}  // namespace cotan::ir
