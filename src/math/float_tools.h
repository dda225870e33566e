// What the elementary functions share: a float's bits, polynomials, and arithmetic in twice the precision.
#pragma once

#include <cmath>
#include <limits>

#include "math/constants.h"
#include "ops/ops.h"

namespace cotan::ir::math {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

struct Format {
  DType dtype;
  DType bits;  ///< The unsigned type of the same width.
  int width;
  int fraction_bits;
  int bias;
  const Constants* constants;

  uint64_t sign_mask() const { return uint64_t{1} << (width - 1); }
  uint64_t fraction_mask() const { return (uint64_t{1} << fraction_bits) - 1; }
  uint64_t bits_of(double value) const { return Scalar::from_double(dtype, value).bits; }
  /// Adding this rounds a modest float to an integer, which the sum holds in its low bits. It stands in for conversions
  /// between floats and integers, which AVX2 lacks at 64 bits.
  double rounder() const { return std::ldexp(1.5, fraction_bits); }
};
Format format_of(Value x);

Value to_bits(Value x);
/// `x`, negated where the top bit of `bits` is set.
Value flip_sign(Value x, Value bits);
/// `x`, negated if `by` is negative or -0. A NaN's sign is outside the promise, so that must not show.
Value times_sign_of(Value x, Value by);
/// The larger or smaller of the two, and NaN for NaN. Each is one instruction, which `maximum` and `minimum` are not.
Value at_least(Value x, double low);
Value at_most(Value x, double high);

Value polynomial(Value x, const Coefficients& coefficients);

/// The unevaluated sum of two floats.
struct Wide {
  Value high, low;
};
/// a + b exactly, given that `a` is a multiple of the last place of `b`: it is larger, for one, or zero.
Wide exact_sum(Value a, Value b);
Wide exact_product(Value a, Operand b);
/// a * (high + low), to about twice the precision.
Wide wide_product(const Wide& a, double high, double low);

}  // namespace cotan::ir::math
