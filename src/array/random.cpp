// Threefry-2x32 (Salmon, Moraes, Dror and Shaw, 2011) on the elements' positions, and distributions made from it.
#include <cotan/creation.h>
#include <cotan/elementwise.h>
#include <cotan/manipulation.h>
#include <cotan/random.h>

#include <array>
#include <numbers>

#include "array/promotion.h"
#include "array/tracing.h"
#include "ops/ops.h"

namespace cotan::random {

using namespace detail;

namespace {

constexpr int kRounds = 20;
constexpr std::array kRotations{13, 15, 26, 6, 17, 29, 16, 24};
constexpr int64_t kKeyParity = 0x1BD11BDA;

/// The two u32 words of each u64 counter's cipher.
ir::Values threefry(ir::Value key, ir::Value counters) {
  const auto word = [&](int i) { return ir::reshape(ir::slice_axis(key, 0, i, 1), {}); };
  const std::array schedule{word(0), word(1), word(0) ^ word(1) ^ kKeyParity};
  const auto each = [&](ir::Value scalar) { return ir::broadcast(scalar, counters.shape(), {}); };
  ir::Value a = ir::convert(counters >> 32, u32) + each(schedule[0]);
  ir::Value b = ir::convert(counters, u32) + each(schedule[1]);
  for (int round = 1; round <= kRounds; ++round) {
    const int rotation = kRotations[(round - 1) % kRotations.size()];
    a = a + b;
    b = ((b << rotation) | (b >> (32 - rotation))) ^ a;
    if (round % 4 != 0) continue;
    const int injection = round / 4;
    a = a + each(schedule[injection % 3]);
    b = b + each(schedule[(injection + 1) % 3] + injection);
  }
  return {a, b};
}

Arrays encrypt(const Array& key, const Array& counters) {
  if (type_of(key) != Type{u32, {2}}) {
    refuse("a key is a u32[2], not {}: make one with random::key, and use vmap for several", describe(key));
  }
  return build_all(Arrays{key, counters},
                   [](ir::Builder& /*builder*/, const ir::Values& values) { return threefry(values[0], values[1]); });
}

Array positions(const Shape& shape) {
  return reshape(iota({u64, {located([&] { return element_count(shape); })}}, 0), shape);
}

Array as_counter(const Array& x) {
  if (!is_integer(x.dtype()) || x.ndim() != 0) refuse("{} is not an integer scalar", describe(x));
  return astype(x, u64);
}

/// The multiples of the type's epsilon in [0, 1): random digits under the exponent of 1, less 1.
Array unit(const Array& key, const Shape& shape, DType dtype) {
  if (dtype != f32 && dtype != f64) refuse("the type must be f32 or f64, not {}", name_of(dtype));
  const DType word = dtype == f32 ? u32 : u64;
  const Array digits = bits(key, shape, word) >> (dtype == f32 ? 9 : 12);
  return bitcast(digits | bitcast(ones({}, dtype), word), dtype) - 1;
}

/// The upper 64 bits of the product of two u64.
Array multiply_high(const Array& a, const Array& b) {
  const auto low = [](const Array& x) { return x & 0xffffffff; };
  const Array first = (a >> 32) * low(b) + (low(a) * low(b) >> 32);
  const Array second = low(a) * (b >> 32) + low(first);
  return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
}

void require_bounds(const Array& low, const Array& high, DType dtype) {
  if (!is_integer(dtype)) refuse("the type must be an integer, not {}", name_of(dtype));
  if (!is_integer(low.dtype()) || !is_integer(high.dtype())) {
    refuse("the bounds must be integers, not {} and {}", describe(low), describe(high));
  }
  // These throw if a C++ integer asks for results that the type cannot hold.
  coerce(low, dtype);
  if (const std::optional<Scalar> end = scalar_of(high); end && is_weak(high) && end->to_int() > 0) {
    coerce(end->to_int() - 1, dtype);
  }
}

}  // namespace

Array key(const Operand& seed) {
  const Call call("random::key", seed);
  const Array wide = as_counter(seed);
  return astype(stack({wide >> 32, wide}), u32);
}

Array split(const Operand& key, std::int64_t count) {
  const Call call("random::split", key);
  return stack(encrypt(key, positions({count})), -1);
}

Array fold_in(const Operand& key, const Array& data) {
  const Call call("random::fold_in", key);
  return stack(encrypt(key, as_counter(data)));
}

Array bits(const Operand& key, const Shape& shape, DType dtype) {
  const Call call("random::bits", key);
  if (!is_unsigned(dtype)) refuse("the type must be unsigned, not {}", name_of(dtype));
  const Arrays words = encrypt(key, positions(shape));
  return dtype == u64 ? astype(words[0], u64) << 32 | astype(words[1], u64) : astype(words[0] ^ words[1], dtype);
}

Array normal(const Operand& key, const Shape& shape, DType dtype) {
  const Call call("random::normal", key);
  // Box and Muller's transform. Taking the middle of each step keeps the logarithm finite and not zero.
  const Array level = unit(fold_in(key, 0), shape, dtype) + (dtype == f32 ? 0x1p-24 : 0x1p-53);
  return sqrt(-2 * log(level)) * cos(2 * std::numbers::pi * unit(fold_in(key, 1), shape, dtype));
}

Array uniform(const Operand& key, const Shape& shape, DType dtype, const Array& low, const Array& high) {
  const Call call("random::uniform", key);
  const Array u = unit(key, shape, dtype);
  const Array from = broadcast_to(astype(low, dtype), shape);
  const Array to = broadcast_to(astype(high, dtype), shape);
  // Unlike the bounds' difference this cannot overflow, but it may round to either side of them.
  const Array x = (1 - u) * from + u * to;
  return where((x < from) | (x >= to), from, x);
}

Array randint(const Operand& key, const Shape& shape, const Array& low, const Array& high, DType dtype) {
  const Call call("random::randint", key);
  require_bounds(low, high, dtype);
  const auto wide = [&](const Array& bound) { return broadcast_to(astype(bound, dtype == u64 ? u64 : i64), shape); };
  const Array from = astype(wide(low), u64);
  const Array count = where(wide(low) < wide(high), astype(wide(high), u64) - from, 0);
  // The count times a fraction of 128 bits, so that no count has a bias that can be seen.
  const Array upper = bits(fold_in(key, 0), shape, u64);
  const Array rest = multiply_high(bits(fold_in(key, 1), shape, u64), count);
  const Array carry = astype(upper * count + rest < rest, u64);
  return astype(from + multiply_high(upper, count) + carry, dtype);
}

Array bernoulli(const Operand& key, const Array& p, const std::optional<Shape>& shape) {
  const Call call("random::bernoulli", key);
  const Array chances = broadcast_to(p, shape.value_or(p.shape()));
  return unit(key, chances.shape(), f64) < chances;
}

}  // namespace cotan::random
