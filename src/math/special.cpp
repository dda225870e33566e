// The tail and the inverse of erf, and Bessel functions. Each has one set of coefficients, and computes in f64.
#include "math/special.h"

#include <numbers>

#include "math/bits.h"
#include "math/exponential.h"
#include "math/math.h"
#include "ops/function.h"

namespace cotan::ir {
namespace math {
namespace {

struct Erfc {
  static constexpr std::string_view name = "erfc";

  static Value define(Value given) {
    constexpr double kUnderflows = 28;
    const Value x = at_most(abs(convert(given, f64)), kUnderflows);
    const Value below = x - 4;
    const Value scaled = polynomial(below / (x + 4), special_constants().erfc);
    const Value ratio = scaled / fma(x, 2, 1);
    const Value tail = ratio * exp_of_wide(exact_product(-x, x));
    const Value is_negative = less(given, 0);
    return convert(select(is_negative, 2 - tail, tail), given.dtype());
  }

  static Tangent jvp(const Primals& p, Tangent dx) {
    return dx * (exp(-(p[0] * p[0])) * (-2 * std::numbers::inv_sqrtpi));
  }
};

struct Erfinv {
  static constexpr std::string_view name = "erfinv";

  static Value define(Value given) {
    const SpecialConstants& constants = special_constants();
    const Value x = convert(given, f64);
    const Value w = -log(fma(-x, x, 1));
    const Value near = polynomial(w - 3, constants.erfinv_near);
    const Value root = sqrt(w);
    // The magnitude, because at infinity the fit is outside its range.
    const Value far = root * abs(polynomial(1 / root - 0.28125, constants.erfinv_far));
    return convert(x * select(less(w, 6), near, far), given.dtype());
  }

  static Tangent jvp(const Primals& p, Tangent dx) {
    return dx * (exp(p.result() * p.result()) * (0.5 / std::numbers::inv_sqrtpi));
  }
};

/// I_order(x) exp(-|x|): the power series up to 8, whose terms are all positive, and then a fit.
Value scaled_bessel(int order, Value x) {
  constexpr int kTerms = 22;
  Coefficients series{order == 0 ? 1 : 0.5};
  for (int k = 1; k < kTerms; ++k) series.push_back(series.back() / (4 * k * (k + order)));
  const Value size = abs(x);
  const Value decay = exp_of_negative(-size);
  const Value near = decay * polynomial(x * x, series);
  const SpecialConstants& constants = special_constants();
  const Value fit = polynomial(16 / size - 1, order == 0 ? constants.i0e_far : constants.i1e_far);
  const Value far = fit / sqrt(size);
  const Value is_near = less(size, 8);
  return order == 0 ? select(is_near, near, far) : flip_sign(select(is_near, near * size, far), to_bits(x));
}

struct BesselI0e {
  static constexpr std::string_view name = "bessel_i0e";
  static Value define(Value x) { return convert(scaled_bessel(0, convert(x, f64)), x.dtype()); }

  static Tangent jvp(const Primals& p, Tangent dx) {
    const Value next = bessel_i1e(p[0]);
    return dx * (next - sign(p[0]) * p.result());
  }
};

struct BesselI1e {
  static constexpr std::string_view name = "bessel_i1e";
  static Value define(Value x) { return convert(scaled_bessel(1, convert(x, f64)), x.dtype()); }

  static Tangent jvp(const Primals& p, Tangent dx) {
    const Value is_tiny = less(abs(p[0]), 0x1p-60);
    const Value ratio = select(is_tiny, 0.5, p.result() / select(is_tiny, 1, p[0]));
    const Value first = bessel_i0e(p[0]) - ratio;
    return dx * (first - sign(p[0]) * p.result());
  }
};

}  // namespace
}  // namespace math

Value erfc(Value x) { return call<math::Erfc>(x); }
Value erfinv(Value x) { return call<math::Erfinv>(x); }
Value bessel_i0e(Value x) { return call<math::BesselI0e>(x); }
Value bessel_i1e(Value x) { return call<math::BesselI1e>(x); }

}  // namespace cotan::ir
