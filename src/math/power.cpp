// pow(x, y) = exp(y log |x|), with the exponent carried in twice the precision and C's special cases around it.
#include "math/exponential.h"
#include "math/logarithm.h"
#include "math/math.h"
#include "ops/function.h"

namespace cotan::ir {
namespace math {
namespace {

Value power_of_magnitude(Value magnitude, Value y) {
  const Wide logarithm = wide_log(magnitude);
  const Wide product = exact_product(y, logarithm.high);
  return exp_of_wide({product.high, fma(y, logarithm.low, product.low)});
}

Value is_whole(Value x) { return equal(rint(x), x); }

struct Pow {
  static constexpr std::string_view name = "pow";

  static Value define(Value x, Value y) {
    const Value magnitude = abs(x);
    const Value whole = is_whole(y);
    const Value odd = whole & ~is_whole(y * 0.5);
    const Value unit = equal(magnitude, 1);
    const Value positive = select(equal(y, 0) | (unit & whole) | equal(x, 1), 1, power_of_magnitude(magnitude, y));
    const Value with_sign = select(odd, flip_sign(positive, to_bits(x)), positive);
    return select(less(x, 0) & less(-kInfinity, x) & ~whole, kNaN, with_sign);
  }

  // Zero wins in every product, so that the constant x^0 has slope 0 at x = 0, and 0^y has slope 0 for y > 0. Unlike a
  // select on y = 0, that leaves the mixed second derivative intact.
  static Tangent jvp(const Primals& p, Tangent dx, Tangent dy) {
    Tangent sum;
    if (!dx.is_zero()) sum = multiply_zero_wins(dx, multiply_left_zero_wins(p[1], pow(p[0], p[1] - 1)));
    if (!dy.is_zero()) sum = sum + multiply_zero_wins(dy, multiply_left_zero_wins(p.result(), log(p[0])));
    return sum;
  }
};

}  // namespace
}  // namespace math

Value pow(Value x, Value y) { return call<math::Pow>(x, y); }

}  // namespace cotan::ir
