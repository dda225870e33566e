// The inverse functions of complex numbers. Kahan's products of two roots put the branch cuts in their places, and
// never subtract nearly equal numbers.
#include "math/complex.h"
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

/// Between an odd circular function and its hyperbolic twin, the real and the imaginary axis change places.
Value twin_of(Value (*f)(Value), Value z) { return exchange_parts(f(exchange_parts(z))); }

}  // namespace

Value exchange_parts(Value z) {
  const auto [re, im] = parts_of(z);
  return make_complex({im, re});
}

Value complex_asin(Value z) {
  const auto [a, b] = roots_beside(parts_of(z));
  const Value across = fma(a.re, b.re, -(a.im * b.im));
  return make_complex({atan2(real_part(z), across), asinh(fma(a.re, b.im, -(a.im * b.re)))});
}

Value complex_acos(Value z) {
  const auto [a, b] = roots_beside(parts_of(z));
  return make_complex({atan2(a.re, b.re) * 2, asinh(fma(b.re, a.im, -(b.im * a.re)))});
}

Value complex_acosh(Value z) {
  const auto [x, y] = parts_of(z);
  const Parts a = root_of(x - 1, y);
  const Parts b = root_of(x + 1, y);
  return make_complex({asinh(fma(a.re, b.re, a.im * b.im)), atan2(a.im, b.re) * 2});
}

Value complex_atanh(Value z) {
  const Value first = complex_log1p(z);
  const auto [re, im] = parts_of(first - complex_log1p(-z));
  return make_complex({re * 0.5, im * 0.5});
}

Value complex_asinh(Value z) { return twin_of(complex_asin, z); }
Value complex_atan(Value z) { return twin_of(complex_atanh, z); }
Value complex_tan(Value z) { return twin_of(complex_tanh, z); }

}  // namespace cotan::ir
