// How the generator draws the ops that only complex values have.
#include "fourier/fourier.h"
#include "math/complex.h"
#include "ops/complex.h"
#include "ops/elementwise.h"
#include "support/random_scope.h"

namespace cotan::test {

using namespace ir;

Value RandomScope::complex_arithmetic(Value z) {
  if (one_in(6)) return one_in(2) ? -z : conjugate(z);
  const Value w = value_of(z.type());
  if (one_in(8)) return one_in(2) ? multiply_zero_wins(z, w) : divide_zero_wins(z, w);
  const auto opcode =
      one_of<Opcode>({Opcode::add, Opcode::subtract, Opcode::multiply, Opcode::multiply, Opcode::divide});
  return elementwise(opcode, Values{z, w});
}

Value RandomScope::draw_complex() {
  const Value z = any_value();
  if (!is_complex(z.dtype())) {
    const Value re = convert(z, style_.real);
    return make_complex({re, value_of(re.type())});
  }
  // Each step of a longer transform is a kernel to compile.
  constexpr int64_t kLongestTransform = 40;
  if (z.rank() > 0 && one_in(3)) {
    const int axis = any_axis(z);
    if (z.shape()[axis] == 0 || z.shape()[axis] > kLongestTransform) return conjugate(z);
    return fft(z, axis, one_in(2) ? Direction::forward : Direction::backward);
  }
  if (!style_.options.math || one_in(2)) return one_in(2) ? real_part(z) : imag_part(z);
  if (one_in(14)) return complex_pow(z, value_of(z.type()));
  return one_of<Value (*)(Value)>({complex_abs, complex_angle, complex_sign, complex_sqrt, complex_exp, complex_expm1,
                                   complex_log, complex_log1p, complex_sin, complex_cos, complex_sinh, complex_cosh,
                                   complex_tanh})(z);
}

}  // namespace cotan::test
