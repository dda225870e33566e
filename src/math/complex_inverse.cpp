// The inverse functions of complex numbers. Kahan's products of two roots put the branch cuts in their places, and
// never subtract nearly equal numbers.
#include <numbers>

#include "math/complex.h"
#include "math/float_tools.h"
#include "math/math.h"
#include "math/special.h"
#include "ops/complex.h"

namespace cotan::ir {
namespace {

Parts root_of(Value re, Value im) { return parts_of(complex_sqrt(make_complex({re, im}))); }

/// The roots of 1 - z and of 1 + z.
std::array<Parts, 2> roots_beside(const Parts& z) {
  const Value left = 1 - z.re;
  return {root_of(left, -z.im), root_of(z.re + 1, z.im)};
}

/// Where C gives a limit and the formulas would give NaN: at infinity, and at an unknown height on the imaginary axis.
struct Limit {
  explicit Limit(const Parts& z) {
    const Value width = abs(z.re);
    const Value is_wide = equal(width, math::kInfinity);
    const Value is_infinite = is_wide | equal(abs(z.im), math::kInfinity);
    const Value is_unknown = not_equal(z.im, z.im);
    const Value is_on_axis = equal(width, 0) & is_unknown;
    applies = is_infinite | is_on_axis;
    height = select(is_on_axis, 1, abs(z.im));
    logarithm = select(is_infinite, math::kInfinity, z.im);
  }

  Value applies;
  Value height;     ///< With the real part, it gives the direction of z in the upper half plane.
  Value logarithm;  ///< Of the magnitude.
};

/// The angle of z, or else twice that of the point (x, y).
Value doubled_angle(const Limit& limit, const Parts& z, Value y, Value x) {
  const Value rise = select(limit.applies, limit.height, y);
  const Value angle = atan2(rise, select(limit.applies, z.re, x));
  return select(limit.applies, angle, angle * 2);
}

/// Between an odd circular function and its hyperbolic twin, the real and the imaginary axis change places.
Value twin_of(Value (*f)(Value), Value z) { return exchange_parts(f(exchange_parts(z))); }

}  // namespace

Value exchange_parts(Value z) {
  const auto [re, im] = parts_of(z);
  return make_complex({im, re});
}

Value complex_asin(Value z) {
  const Parts point = parts_of(z);
  const Limit limit(point);
  const auto [a, b] = roots_beside(point);
  const Value across = fma(a.re, b.re, -(a.im * b.im));
  const Value re = atan2(point.re, select(limit.applies, limit.height, across));
  const Value im = asinh(fma(a.re, b.im, -(a.im * b.re)));
  return make_complex({re, select(limit.applies, math::times_sign_of(limit.logarithm, point.im), im)});
}

Value complex_acos(Value z) {
  const Parts point = parts_of(z);
  const Limit limit(point);
  const auto [a, b] = roots_beside(point);
  const Value re = doubled_angle(limit, point, a.re, b.re);
  const Value im = asinh(fma(b.re, a.im, -(b.im * a.re)));
  return make_complex({re, select(limit.applies, -math::times_sign_of(limit.logarithm, point.im), im)});
}

Value complex_acosh(Value z) {
  const Parts point = parts_of(z);
  const Limit limit(point);
  const Parts a = root_of(point.re - 1, point.im);
  const Parts b = root_of(point.re + 1, point.im);
  const Value re = asinh(fma(a.re, b.re, a.im * b.im));
  const Value im = doubled_angle(limit, point, a.im, b.re);
  const Value signed_im = select(limit.applies, math::times_sign_of(im, point.im), im);
  return make_complex({select(limit.applies, limit.logarithm, re), signed_im});
}

Value complex_atanh(Value z) {
  const Parts point = parts_of(z);
  const Limit limit(point);
  const Value first = complex_log1p(z);
  const auto [re, im] = parts_of(first - complex_log1p(-z));
  const Value zero = math::times_sign_of(full_like(point.re, 0), point.re);
  const Value quarter_turn = math::times_sign_of(full_like(point.im, std::numbers::pi / 2), point.im);
  const Value has_limit = limit.applies & equal(point.im, point.im);
  const Value half_re = select(limit.applies, zero, re * 0.5);
  return make_complex({half_re, select(has_limit, quarter_turn, im * 0.5)});
}

Value complex_asinh(Value z) { return twin_of(complex_asin, z); }
Value complex_atan(Value z) { return twin_of(complex_atanh, z); }
Value complex_tan(Value z) { return twin_of(complex_tanh, z); }

}  // namespace cotan::ir
