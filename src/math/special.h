// Functions that are built on the elementary ones. docs/numerics.md gives their accuracy.
#pragma once

#include "ops/ops.h"

namespace cotan::ir {

// inverse.cpp
Value tan(Value x);
Value cbrt(Value x);
Value asin(Value x);
Value acos(Value x);
Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);

// complex_inverse.cpp. The sign of a zero picks the side of a branch cut.
Value complex_tan(Value z);
Value complex_asin(Value z);
Value complex_acos(Value z);
Value complex_atan(Value z);
Value complex_asinh(Value z);
Value complex_acosh(Value z);
Value complex_atanh(Value z);

/// i conj(z): the real and the imaginary part change places.
Value exchange_parts(Value z);

// special.cpp
Value erfc(Value x);
Value erfinv(Value x);
/// The modified Bessel functions of the first kind, times exp(-|x|).
Value bessel_i0e(Value x);
Value bessel_i1e(Value x);

// gamma.cpp
/// log |Gamma(x)|
Value lgamma(Value x);
Value digamma(Value x);
/// The derivative of digamma of this order.
Value polygamma(int64_t order, Value x);
/// The order of a polygamma op, which is 0 for digamma; nothing for any other op.
std::optional<int64_t> polygamma_order(const Op& op);

}  // namespace cotan::ir
