// Functions that act on each element. Operands broadcast and promote as in NumPy; a C++ scalar takes the array's type.
#pragma once

#include <cotan/array.h>

namespace cotan {
namespace detail {
Array integer_power(const Operand& x, std::int64_t exponent);
}  // namespace detail

/// Float to integer truncates and saturates, NaN giving 0. Integers wrap. Complex to real keeps the real part.
Array astype(const Operand& x, DType dtype);
/// The same bits, read as another type of the same size.
Array bitcast(const Operand& x, DType dtype);
/// The type that arrays of types `a` and `b` are combined in.
DType promote_types(DType a, DType b);

// Arithmetic. Integers wrap.

Array operator+(const Operand& a, const Operand& b);
Array operator-(const Operand& a, const Operand& b);
Array operator*(const Operand& a, const Operand& b);
/// True division: integers give f64.
Array operator/(const Operand& a, const Operand& b);
Array operator-(const Operand& x);
/// The quotient rounded down.
Array floor_divide(const Operand& a, const Operand& b);
/// The remainder of `floor_divide`, which has the sign of `b`.
Array mod(const Operand& a, const Operand& b);
inline Array operator%(const Operand& a, const Operand& b) { return mod(a, b); }
/// C's integer division, defined everywhere: x / 0 has all bits set, and MIN / -1 is MIN.
Array truncate_divide(const Operand& a, const Operand& b);
/// C's remainder, which has the sign of `a`. On floats these four are exact, but NaN once |a / b| reaches 2^104.
Array fmod(const Operand& a, const Operand& b);
/// a * b + c, rounded once.
Array fma(const Operand& a, const Array& b, const Array& c);
Array square(const Operand& x);
Array abs(const Operand& x);
/// -1, 0, 1 or NaN. Of a complex number, x / |x|, or 0.
Array sign(const Operand& x);
/// Whether the sign is minus, as it is for -0.
Array signbit(const Operand& x);
/// The magnitude of `x` with the sign of `y`.
Array copysign(const Operand& x, const Operand& y);
/// The float next to `x` in the direction of `y`.
Array nextafter(const Operand& x, const Operand& y);
/// NaN wins. At a tie the operands share the derivative equally.
Array maximum(const Operand& a, const Operand& b);
Array minimum(const Operand& a, const Operand& b);
/// minimum(maximum(x, low), high). Either bound may be `none`.
Array clip(const Operand& x, const std::optional<Array>& low, const std::optional<Array>& high);
Array floor(const Operand& x);
Array ceil(const Operand& x);
Array trunc(const Operand& x);
/// To the nearest integer, ties to even.
Array round(const Operand& x);

// Elementary functions. Integers are converted to f64. docs/numerics.md gives their accuracy.

Array sqrt(const Operand& x);
Array exp(const Operand& x);
Array expm1(const Operand& x);
Array log(const Operand& x);
Array log1p(const Operand& x);
Array log2(const Operand& x);
Array log10(const Operand& x);
/// log(exp(a) + exp(b)) without overflow.
Array logaddexp(const Operand& a, const Operand& b);
Array sin(const Operand& x);
Array cos(const Operand& x);
Array atan(const Operand& x);
/// The angle of the point (x, y), in [-pi, pi], and its distance from the origin. Their derivatives there are 0.
Array atan2(const Operand& y, const Operand& x);
Array hypot(const Operand& x, const Operand& y);
Array sinh(const Operand& x);
Array cosh(const Operand& x);
Array tanh(const Operand& x);
Array erf(const Operand& x);
/// x to the power y, with C's special cases. Integers stay integers and wrap, a negative power of one being 0 unless it
/// is 1 or -1.
Array pow(const Operand& x, const Operand& y);
/// With a C++ integer exponent that is not negative, integers stay integers, and small powers are plain products.
template <std::integral T>
Array pow(const Operand& x, T exponent) {
  return detail::integer_power(x, static_cast<std::int64_t>(exponent));
}
/// 1 / (1 + exp(-x))
Array sigmoid(const Operand& x);
/// log(1 + exp(x))
Array softplus(const Operand& x);
/// maximum(x, 0), with derivative 0 at 0.
Array relu(const Operand& x);

// Complex numbers. All but the first take real arrays too.

/// re + i im: c64 if the parts promote to f32, and otherwise c128.
Array complex(const Operand& re, const Operand& im);
Array real(const Operand& z);
Array imag(const Operand& z);
Array conj(const Operand& z);
/// atan2(imag(z), real(z))
Array angle(const Operand& z);

// Comparisons and tests give bool. Complex numbers have no order.

Array operator==(const Operand& a, const Operand& b);
Array operator!=(const Operand& a, const Operand& b);
Array operator<(const Operand& a, const Operand& b);
Array operator<=(const Operand& a, const Operand& b);
Array operator>(const Operand& a, const Operand& b);
Array operator>=(const Operand& a, const Operand& b);
Array isnan(const Operand& x);
Array isinf(const Operand& x);
Array isfinite(const Operand& x);
Array logical_and(const Operand& a, const Operand& b);
Array logical_or(const Operand& a, const Operand& b);
Array logical_xor(const Operand& a, const Operand& b);
Array logical_not(const Operand& x);

/// `a` where `condition` is nonzero, else `b`. A NaN or infinity in the branch not taken stays out of derivatives.
Array where(const Operand& condition, const Array& a, const Array& b);

// Bits of integers and bools. A shift by the type's width or more shifts every bit out.

Array operator&(const Operand& a, const Operand& b);
Array operator|(const Operand& a, const Operand& b);
Array operator^(const Operand& a, const Operand& b);
Array operator~(const Operand& x);
Array operator<<(const Operand& a, const Operand& b);
Array operator>>(const Operand& a, const Operand& b);

// These rebind `a` to a new array. Other copies of `a` keep their values.

inline Array& operator+=(Array& a, const Operand& b) { return a = Operand(a, b.where()) + b; }
inline Array& operator-=(Array& a, const Operand& b) { return a = Operand(a, b.where()) - b; }
inline Array& operator*=(Array& a, const Operand& b) { return a = Operand(a, b.where()) * b; }
inline Array& operator/=(Array& a, const Operand& b) { return a = Operand(a, b.where()) / b; }

/// `x`, as a constant to every derivative.
Array stop_gradient(const Operand& x);

}  // namespace cotan
