// The numbers behind the elementary functions. derive_constants.py derives them and writes constants.cpp.
#pragma once

#include <array>
#include <vector>

#include "base/type.h"

namespace cotan::ir::math {

/// Lowest degree first.
using Coefficients = std::vector<double>;

/// Every number is exact in the float type that it is for.
struct Constants {
  // Each of these is the sum of its parts, the largest first.
  std::array<double, 2> ln2;
  std::array<double, 3> half_pi;
  std::array<double, 2> two_thirds;

  double erf_saturation;  ///< From here on erf rounds to 1.

  Coefficients exp;       ///< exp(r) = 1 + r + r^2 P(r), for |r| <= ln(2) / 2
  Coefficients log;       ///< 2 atanh(s) = 2s + s^3 P(s^2), for |s| <= 3 - 2 sqrt(2)
  Coefficients log_tail;  ///< 2 atanh(s) = 2s + 2/3 s^3 + s^5 P(s^2), likewise
  Coefficients sin;       ///< sin(r) = r + r^3 P(r^2), for |r| <= pi / 4
  Coefficients cos;       ///< cos(r) = 1 + r^2 P(r^2), likewise
  Coefficients atan;      ///< atan(t) = t + t^3 P(t^2), for |t| <= 1
  Coefficients erf_near;  ///< erf(x) = x + x P(x^2), for |x| <= 1
  Coefficients erf_far;   ///< erf(x) = 1 - exp(P(x - 1)), for 1 <= x <= erf_saturation
};

const Constants& f32_constants();
const Constants& f64_constants();

/// For the functions that compute in f64 alone.
struct SpecialConstants {
  Coefficients erfc;         ///< erfc(x) = exp(-x^2) P((x - 4) / (x + 4)) / (1 + 2x), for 0 <= x <= 28
  Coefficients erfinv_near;  ///< erfinv(x) = x P(w - 3), for w = -log(1 - x^2) <= 6
  Coefficients erfinv_far;   ///< erfinv(x) = x sqrt(w) P(1 / sqrt(w) - 9 / 32), beyond
  Coefficients lgamma;       ///< lgamma(2 + t) = t P(t), for |t| <= 1 / 2
  Coefficients i0e_far;      ///< i0e(x) = P(16 / x - 1) / sqrt(x), for x >= 8
  Coefficients i1e_far;      ///< Likewise
};

const SpecialConstants& special_constants();

/// The binary fraction of 2 / pi, most significant word first, behind this many zeros.
extern const std::array<uint64_t, 19> kTwoOverPiBits;
constexpr int kTwoOverPiLeadingZeros = 16;

}  // namespace cotan::ir::math
