// exp(x) = 2^n exp(r), where n is the integer nearest x / ln 2 and r = x - n ln 2.
#include "math/exponential.h"

#include <numbers>

#include "math/math.h"
#include "ops/function.h"

namespace cotan::ir {
namespace math {
namespace {

/// Beyond this magnitude exp is 0 or infinite.
double limit_of(Value x) {
  const Format format = format_of(x);
  return std::ceil((format.bias + format.fraction_bits + 1) * std::numbers::ln2);
}

Value clamp(Value x) { return at_most(at_least(x, -limit_of(x)), limit_of(x)); }

/// x = n ln2[0] + rest exactly. 2^n is held as two factors, since it may overflow or be subnormal where exp(x) is not.
struct Reduced {
  Value n, rest;
  Value factor1, factor2;

  Value scale(Value y) const { return y * factor1 * factor2; }
};

Reduced reduce_argument(Value x) {
  const Format format = format_of(x);
  // With two biases added here, each half of the rounded integer is an exponent field.
  const double rounder = format.rounder() + 2 * format.bias;
  const Value rounded = fma(x, std::numbers::log2e, rounder);
  const Value n = rounded - rounder;
  const Value fields = to_bits(rounded);
  const Value half = fields >> 1;
  return {.n = n,
          .rest = fma(n, -format.constants->ln2[0], x),
          .factor1 = bitcast(half << format.fraction_bits, x.dtype()),
          .factor2 = bitcast((fields - half) << format.fraction_bits, x.dtype())};
}

/// The same for x <= 0, where 2^n cannot overflow, so that the second factor can be a constant.
Reduced reduce_negative_argument(Value x) {
  constexpr int kBelowSubnormals = 64;
  const Format format = format_of(x);
  const double rounder = format.rounder() + format.bias + kBelowSubnormals;
  const Value rounded = fma(x, std::numbers::log2e, rounder);
  const Value n = rounded - rounder;
  return {.n = n,
          .rest = fma(n, -format.constants->ln2[0], x),
          .factor1 = bitcast(to_bits(rounded) << format.fraction_bits, x.dtype()),
          .factor2 = full_like(x, std::ldexp(1, -kBelowSubnormals))};
}

/// Both functions at a clamped argument. A caller drops the one it does not want, and with it the ops.
struct Exponentials {
  Value exp;
  Value expm1;  ///< Wrong once 2^n overflows, and +0 at -0.
};

Exponentials exponentials(const Reduced& reduced) {
  const Constants& constants = *format_of(reduced.n).constants;
  const Value r = fma(reduced.n, -constants.ln2[1], reduced.rest);
  const Value tail = polynomial(r, constants.exp);
  const Value exp_r = fma(fma(tail, r, 1), r, 1);
  const Value expm1_r = fma(tail, r * r, r);
  const Value power = reduced.factor1 * reduced.factor2;
  return {.exp = reduced.scale(exp_r), .expm1 = fma(power, expm1_r, power - 1)};
}

struct Exp {
  static constexpr std::string_view name = "exp";
  static Value define(Value x) { return exponentials(reduce_argument(clamp(x))).exp; }
  static Tangent jvp(const Primals& p, Tangent dx) { return dx * p.result(); }
};

struct Expm1 {
  static constexpr std::string_view name = "expm1";

  static Value define(Value x) {
    constexpr double kOneIsNegligible = 64;
    const Exponentials both = exponentials(reduce_argument(clamp(x)));
    const Value result = select(less(kOneIsNegligible, x), both.exp, both.expm1);
    return select(equal(x, 0), x, result);
  }

  // Not result + 1, which cancels for negative x.
  static Tangent jvp(const Primals& p, Tangent dx) { return dx * exp(p[0]); }
};

}  // namespace

Value exp_of_negative(Value x) { return exponentials(reduce_negative_argument(at_least(x, -limit_of(x)))).exp; }

Value expm1_of_negative(Value x) { return exponentials(reduce_negative_argument(at_least(x, -limit_of(x)))).expm1; }

Value exp_of_wide(const Wide& x) {
  const Constants& constants = *format_of(x.high).constants;
  const Reduced reduced = reduce_argument(clamp(x.high));
  const Value low = select(less(abs(x.high), limit_of(x.high)), x.low, 0);
  const Wide r = exact_sum(reduced.rest, fma(reduced.n, -constants.ln2[1], low));
  const Wide linear = exact_sum(full_like(r.high, 1), r.high);
  const Value small = fma(r.low, linear.high, linear.low);
  const Value tail = polynomial(r.high, constants.exp);
  return reduced.scale(linear.high + fma(tail, r.high * r.high, small));
}

}  // namespace math

Value exp(Value x) { return call<math::Exp>(x); }
Value expm1(Value x) { return call<math::Expm1>(x); }

}  // namespace cotan::ir
