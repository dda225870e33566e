// More elementwise functions: tan, roots and inverses, and the special functions of statistics. Integers become f64.
#pragma once

#include <cotan/array.h>

namespace cotan {

Array cbrt(const Operand& x);

// These take complex numbers too, with the branch cuts of C.

Array tan(const Operand& x);
Array asin(const Operand& x);
Array acos(const Operand& x);
Array asinh(const Operand& x);
Array acosh(const Operand& x);
Array atanh(const Operand& x);

/// 1 - erf(x), which keeps its digits in the tail.
Array erfc(const Operand& x);
Array erfinv(const Operand& x);
/// log |Gamma(x)|, and its derivative.
Array lgamma(const Operand& x);
Array digamma(const Operand& x);
/// The modified Bessel functions of the first kind, times exp(-|x|).
Array i0e(const Operand& x);
Array i1e(const Operand& x);

}  // namespace cotan
