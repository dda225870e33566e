#include "math/float_tools.h"

#include "base/check.h"

namespace cotan::ir::math {

Format format_of(Value x) {
  if (x.dtype() == f32) {
    return {.dtype = f32, .bits = u32, .width = 32, .fraction_bits = 23, .bias = 127, .constants = &f32_constants()};
  }
  ensure(x.dtype() == f64, "the elementary functions take f32 or f64");
  return {.dtype = f64, .bits = u64, .width = 64, .fraction_bits = 52, .bias = 1023, .constants = &f64_constants()};
}

Value to_bits(Value x) { return bitcast(x, format_of(x).bits); }

Value flip_sign(Value x, Value bits) {
  const Value sign = bits & format_of(x).sign_mask();
  return bitcast(to_bits(x) ^ sign, x.dtype());
}

Value times_sign_of(Value x, Value by) {
  const Value flipped = flip_sign(x, to_bits(by));
  return select(equal(by, by), flipped, x);
}

Value at_least(Value x, double low) { return select(less(x, low), low, x); }

Value at_most(Value x, double high) { return select(less(high, x), high, x); }

Value polynomial(Value x, const Coefficients& coefficients) {
  const auto horner = [&](Value at, std::size_t first, std::size_t step) {
    std::size_t next = first + (coefficients.size() - 1 - first) / step * step;
    Value sum = full_like(x, coefficients[next]);
    for (; next > first; next -= step) sum = fma(sum, at, coefficients[next - step]);
    return sum;
  };
  // A long chain waits on its own latency, so the odd and the even terms get one each. The constant term comes last,
  // alone, which keeps the accuracy of Horner's rule.
  constexpr std::size_t kLongChain = 8;
  if (coefficients.size() < kLongChain) return horner(x, 0, 1);
  const Value square = x * x;
  return fma(fma(horner(square, 2, 2), x, horner(square, 1, 2)), x, coefficients[0]);
}

Wide exact_sum(Value a, Value b) {
  const Value sum = a + b;
  return {sum, b - (sum - a)};
}

Wide exact_product(Value a, Operand b) {
  const Value product = a * b;
  return {product, fma(a, b, -product)};
}

Wide wide_product(const Wide& a, double high, double low) {
  const Wide product = exact_product(a.high, high);
  return {product.high, fma(a.low, high, fma(a.high, low, product.low))};
}

}  // namespace cotan::ir::math
