// sinh and cosh, from one expm1.
#include "math/hyperbolic.h"

#include "math/math.h"
#include "ops/function.h"

namespace cotan::ir {
namespace math {
namespace {

struct Sinh {
  static constexpr std::string_view name = "sinh";

  static Value define(Value x) {
    const Hyperbolic both = hyperbolic(x);
    return both.sinh * both.factor;
  }

  static Tangent jvp(const Primals& p, Tangent dx) { return dx * cosh(p[0]); }
};

struct Cosh {
  static constexpr std::string_view name = "cosh";

  static Value define(Value x) {
    const Hyperbolic both = hyperbolic(x);
    return both.cosh * both.factor;
  }

  static Tangent jvp(const Primals& p, Tangent dx) { return dx * sinh(p[0]); }
};

}  // namespace

Hyperbolic hyperbolic(Value x) {
  const Value magnitude = abs(x);
  const Value large = less(kLargeExponent, magnitude);
  const Value rise = expm1(select(large, magnitude * 0.5, magnitude));
  const Value power = rise + 1;
  const Value fall = select(large, 1, rise / power);  // 1 - exp(-|x|)
  const Value odd = (rise + fall) * 0.5;
  return {flip_sign(odd, to_bits(x)), fma(rise * 0.5, fall, 1), select(large, power, 1)};
}

}  // namespace math

Value sinh(Value x) { return call<math::Sinh>(x); }
Value cosh(Value x) { return call<math::Cosh>(x); }

}  // namespace cotan::ir
