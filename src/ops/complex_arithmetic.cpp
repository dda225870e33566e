// The arithmetic that mixes the parts of complex numbers. Its derivative rules are those of the real ops.
#include "ops/complex.h"
#include "ops/opcodes.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

/// Nothing is fused, so a product commutes and z times its conjugate is exactly real.
struct ComplexMultiply : opcodes::Multiply {
  static constexpr std::string_view name = "complex_multiply";

  static Parts define(const Parts& a, const Parts& b) {
    const std::array terms{a.re * b.re, a.im * b.im, a.re * b.im, a.im * b.re};
    return {terms[0] - terms[1], terms[2] + terms[3]};
  }
};

/// The power of two that takes z away from both ends of the range, so that sums of its parts neither overflow nor lose
/// digits.
Value safety_factor(const Parts& z) {
  const bool single = z.re.dtype() == f32;
  const double huge = single ? 0x1p126 : 0x1p1022;
  const double tiny = single ? 0x1p-100 : 0x1p-960;
  const Value re = abs(z.re);
  const Value size = re + abs(z.im);
  const Value unless_huge = select(less(size, tiny), full_like(size, single ? 0x1p50 : 0x1p120), 1);
  return select(less(huge, size), 0.25, unless_huge);
}

/// Smith's method: divide through by the larger part of the divisor, so that nothing is squared.
struct ComplexDivide : opcodes::Divide {
  static constexpr std::string_view name = "complex_divide";

  static Parts define(const Parts& dividend, const Parts& divisor) {
    const Value above = safety_factor(dividend);
    const Value below = safety_factor(divisor);
    const Value re_size = abs(divisor.re);
    const Value steep = less(re_size, abs(divisor.im));
    // Both times -i, where that makes the divisor's real part the larger.
    const auto prepared = [&](const Parts& z, Value factor) {
      return Parts{select(steep, z.im, z.re) * factor, select(steep, -z.re, z.im) * factor};
    };
    const auto [a, b] = prepared(dividend, above);
    const auto [c, d] = prepared(divisor, below);
    const Value ratio = select(equal(d, 0), d, d / c);
    const Value denominator = fma(d, ratio, c);
    const Value restore = below / above;
    return {fma(b, ratio, a) / denominator * restore, fma(-a, ratio, b) / denominator * restore};
  }
};

Value are_equal(Value a, Value b) {
  const Parts x = parts_of(a);
  const Parts y = parts_of(b);
  const Value same_re = equal(x.re, y.re);
  return same_re & equal(x.im, y.im);
}

}  // namespace

Value complex_elementwise(Opcode opcode, std::span<const Value> operands) {
  if (operands.size() == 2 && operands[0].type() == operands[1].type()) {
    if (opcode == Opcode::multiply) return call_complex<ComplexMultiply>(operands[0], operands[1]);
    if (opcode == Opcode::divide) return call_complex<ComplexDivide>(operands[0], operands[1]);
    if (opcode == Opcode::equal) return are_equal(operands[0], operands[1]);
    if (opcode == Opcode::not_equal) return ~are_equal(operands[0], operands[1]);
  }
  return emit<Elementwise>(operands, opcode);
}

Value complex_convert(Value x, DType dtype) {
  if (dtype == boolean) return not_equal(x, 0);
  const Value re = convert(real_part(x), part_type(dtype));
  if (!is_complex(dtype)) return re;
  return make_complex({re, is_complex(x.dtype()) ? convert(imag_part(x), re.dtype()) : full_like(re, 0)});
}

Value complex_product(Value z, const Axes& axes) {
  const Axes kept = other_axes(z.rank(), axes);
  const Shape result = picked(z.shape(), kept);
  int64_t n = element_count(picked(z.shape(), axes));
  if (n == 0) return full(*z.builder, {z.dtype(), result}, Scalar::from_int(z.dtype(), 1));
  z = reshape(transpose(z, joined(axes, kept)), prepended(n, result));
  for (; n > 1; n -= n / 2) {
    const Value first = slice_axis(z, 0, 0, n / 2);
    const Value pairs = first * slice_axis(z, 0, n / 2, n / 2);
    z = n % 2 == 0 ? pairs : concatenate(std::array{pairs, slice_axis(z, 0, n - 1, 1)}, 0);
  }
  return reshape(z, result);
}

}  // namespace cotan::ir
