#include "fourier/roots.h"

#include <cmath>

#include "base/float_mode.h"
#include "math/constants.h"

namespace cotan::ir::fourier {
namespace {

double horner(double x, const math::Coefficients& coefficients) {
  double sum = 0;
  for (std::size_t i = coefficients.size(); i-- > 0;) sum = sum * x + coefficients[i];
  return sum;
}

/// The cosine and sine of m / n right angles, at most half of one, by the polynomials of our own cos and sin.
Root small_rotation(double m, double n) {
  const math::Constants& constants = math::f64_constants();
  const auto& half_pi = constants.half_pi;
  const double fraction = m / n;
  const double high = fraction * half_pi[0];
  const double low =
      std::fma(fraction, half_pi[0], -high) + fraction * half_pi[1] + std::fma(-fraction, n, m) / n * half_pi[0];
  const double square = high * high;
  const double cosine = 1 + std::fma(square, horner(square, constants.cos), -high * low);
  return {cosine, high + std::fma(high * square, horner(square, constants.sin), low * cosine)};
}

}  // namespace

Root root_of_unity(int64_t k, int64_t n) {
  const DefaultFloatMode mode;
  // Whole right angles are taken off in integers, exactly.
  const int64_t quarters = 4 * (k % n);
  const int64_t quadrant = (quarters + n / 2) / n;
  const auto [cosine, sine] = small_rotation(static_cast<double>(quarters - quadrant * n), static_cast<double>(n));
  switch (quadrant % 4) {
    case 0: return {cosine, -sine};
    case 1: return {-sine, -cosine};
    case 2: return {-cosine, sine};
    default: return {sine, cosine};
  }
}

Parts root_table(Builder& builder, const Type& type, int64_t n, const std::function<int64_t(int64_t)>& power) {
  const DefaultFloatMode mode;
  const Tensor re = Tensor::allocate(type);
  const Tensor im = Tensor::allocate(type);
  const auto fill = [&]<class T>(T) {
    for (int64_t i = 0, size = type.size(); i < size; ++i) {
      const Root root = root_of_unity(power(i), n);
      re.elements<T>()[i] = static_cast<T>(root.re);
      im.elements<T>()[i] = static_cast<T>(root.im);
    }
  };
  type.dtype == f32 ? fill(float{}) : fill(double{});
  return {constant(builder, re), constant(builder, im)};
}

}  // namespace cotan::ir::fourier
