#include "kernel/half.h"

#include "base/half.h"
#include "kernel/module.h"

namespace cotan::kernel {
namespace {

using enum Opcode;

constexpr int kF16Shift = 13;  ///< The digits that f32 has more than f16.
constexpr int kBf16Shift = 16;
constexpr int64_t kInfinityBits = 0x7f800000;

Expr cast_bits(Expr x, DType dtype) { return apply(bitcast, dtype, {x}); }
Expr with(Opcode opcode, Expr x, int64_t number) {
  return apply(opcode, x, x->module->constant(Scalar::from_int(x->dtype, number)));
}
Expr single(Expr any, double value) { return any->module->constant(Scalar::from_double(f32, value)); }

/// `bits` without its last `count`, to the nearest, ties to even.
Expr round_off(Expr bits, int count) {
  const Expr is_odd = with(bit_and, with(shift_right, bits, count), 1);
  return with(shift_right, apply(add, with(add, bits, (1 << (count - 1)) - 1), is_odd), count);
}

Expr to_single(Expr x) {
  const Expr bits = kernel::convert(cast_bits(x, u16), u32);
  if (x->dtype == bf16) return cast_bits(with(shift_left, bits, kBf16Shift), f32);
  const Expr magnitude = with(shift_left, with(bit_and, bits, 0x7fff), kF16Shift);
  const Expr finite = cast_bits(apply(multiply, cast_bits(magnitude, f32), single(x, 0x1p112)), u32);
  const Expr is_finite = with(less, magnitude, 0x7c00 << kF16Shift);
  const Expr sign = with(shift_left, with(bit_and, bits, 0x8000), 16);
  return cast_bits(apply(bit_or, kernel::select(is_finite, finite, with(bit_or, magnitude, kInfinityBits)), sign), f32);
}

Expr from_single(Expr x, DType dtype) {
  const Expr bits = cast_bits(x, u32);
  const Expr is_number = apply(equal, x, x);
  const Expr nan = x->module->constant({u32, round_to_half(dtype, __builtin_nan(""))});
  Expr rounded = round_off(bits, kBf16Shift);
  if (dtype == f16) {
    const Expr magnitude = apply(Opcode::abs, f32, {x});
    const Expr normal = with(subtract, round_off(cast_bits(magnitude, u32), kF16Shift), 112 << 10);
    // The last place of one half is the smallest f16, so the sum holds the rounded digits.
    const Expr subnormal = with(subtract, cast_bits(apply(add, magnitude, single(x, 0.5)), u32), 0x3f000000);
    rounded = kernel::select(apply(less, magnitude, single(x, 0x1p-14)), subnormal, with(minimum, normal, 0x7c00));
    rounded = apply(bit_or, rounded, with(bit_and, with(shift_right, bits, 16), 0x8000));
  }
  return cast_bits(kernel::convert(kernel::select(is_number, rounded, nan), u16), dtype);
}

/// Of the two f32 around an f64, the odd one, from which a second rounding ends where a single one would.
Expr round_to_odd(Expr x) {
  const Expr nearest = kernel::convert(x, f32);
  const Expr bits = cast_bits(nearest, u32);
  const Expr size = apply(Opcode::abs, f64, {x});
  const Expr rounded_size = apply(Opcode::abs, f64, {kernel::convert(nearest, f64)});
  const Expr below = kernel::select(apply(less, size, rounded_size), with(subtract, bits, 1), bits);
  return cast_bits(kernel::select(apply(equal, size, rounded_size), bits, with(bit_or, below, 1)), f32);
}

}  // namespace

Expr spell_out_conversion(Expr conversion) {
  const Expr x = conversion->operands[0];
  const DType to = conversion->dtype;
  if (is_half(x->dtype)) return to == f32 ? to_single(x) : kernel::convert(kernel::convert(x, f32), to);
  if (x->dtype == f32) return from_single(x, to);
  return kernel::convert(size_of(x->dtype) <= 2 ? kernel::convert(x, f32) : round_to_odd(kernel::convert(x, f64)), to);
}

Expr make_pair(Expr first, Expr second) {
  const auto bits = [](Expr x) { return kernel::convert(cast_bits(x, u16), u32); };
  const Expr low = bits(first);
  return apply(bit_or, low, with(shift_left, bits(second), kBf16Shift));
}

Expr spell_out_pair_dot(Expr dot) {
  Expr total = dot->operands[2];
  for (const auto& [opcode, number] : {std::pair<Opcode, int64_t>{bit_and, 0xffff0000}, {shift_left, kBf16Shift}}) {
    const Expr a = cast_bits(with(opcode, dot->operands[0], number), f32);
    total = multiply_add(a, cast_bits(with(opcode, dot->operands[1], number), f32), total);
  }
  return total;
}

}  // namespace cotan::kernel
