// The S-shaped functions, and softplus, the integral of one. Each takes exp of a negative number, so none overflows.
#include <numbers>

#include "math/exponential.h"
#include "math/math.h"
#include "ops/function.h"

namespace cotan::ir {
namespace math {
namespace {

/// sigmoid'(x). As y (1 - y) it would lose every digit in the tail; this way it also shares its exp and its division
/// with the function.
struct SigmoidSlope {
  static constexpr std::string_view name = "sigmoid_slope";

  static Value define(Value x) {
    const Value decay = exp_of_negative(-abs(x));
    const Value upper = 1 / (decay + 1);
    const Value lower = decay * upper;
    return lower * upper;
  }

  static Tangent jvp(const Primals& p, Tangent dx) { return dx * (p.result() * tanh(p[0] * -0.5)); }
};

struct Sigmoid {
  static constexpr std::string_view name = "sigmoid";

  static Value define(Value x) {
    const Value decay = exp_of_negative(-abs(x));
    const Value upper = 1 / (decay + 1);
    const Value lower = decay * upper;
    return select(less(x, 0), lower, upper);
  }

  static Tangent jvp(const Primals& p, Tangent dx) { return dx * call<SigmoidSlope>(p[0]); }
};

struct Softplus {
  static constexpr std::string_view name = "softplus";

  static Value define(Value x) {
    const Value excess = log1p(exp_of_negative(-abs(x)));
    return at_least(x, 0) + excess;
  }

  static Tangent jvp(const Primals& p, Tangent dx) { return dx * sigmoid(p[0]); }
};

/// tanh'(x) = 4 e / (1 + e)^2, where e = exp(-2 |x|). It too shares nearly all its work with the function.
struct TanhSlope {
  static constexpr std::string_view name = "tanh_slope";

  static Value define(Value x) {
    const Value exponent = -abs(x * 2);
    const Value share = 1 / (expm1_of_negative(exponent) + 2);
    const Value twice = share + share;
    const Value decay = exp_of_negative(exponent);
    return decay * (twice * twice);
  }

  static Tangent jvp(const Primals& p, Tangent dx) { return dx * (p.result() * (tanh(p[0]) * -2)); }
};

struct Tanh {
  static constexpr std::string_view name = "tanh";

  static Value define(Value x) {
    const Value drop = expm1_of_negative(-abs(x * 2));
    const Value share = 1 / (drop + 2);
    return flip_sign(abs(drop) * share, to_bits(x));
  }

  static Tangent jvp(const Primals& p, Tangent dx) { return dx * call<TanhSlope>(p[0]); }
};

struct Erf {
  static constexpr std::string_view name = "erf";

  static Value define(Value x) {
    const Constants& constants = *format_of(x).constants;
    const Value magnitude = at_most(abs(x), constants.erf_saturation);
    const Value near = fma(magnitude, polynomial(magnitude * magnitude, constants.erf_near), magnitude);
    const Value far = 1 - exp_of_negative(polynomial(magnitude - 1, constants.erf_far));
    const Value result = select(less(magnitude, 1), near, far);
    return flip_sign(result, to_bits(x));
  }

  static Tangent jvp(const Primals& p, Tangent dx) {
    return dx * (exp(-(p[0] * p[0])) * (2 * std::numbers::inv_sqrtpi));
  }
};

}  // namespace
}  // namespace math

Value sigmoid(Value x) { return call<math::Sigmoid>(x); }
Value softplus(Value x) { return call<math::Softplus>(x); }
Value tanh(Value x) { return call<math::Tanh>(x); }
Value sigmoid_slope(Value x) { return call<math::SigmoidSlope>(x); }
Value tanh_slope(Value x) { return call<math::TanhSlope>(x); }
Value erf(Value x) { return call<math::Erf>(x); }

}  // namespace cotan::ir
