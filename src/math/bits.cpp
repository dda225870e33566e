#include "math/bits.h"

#include <bit>

#include "ops/support.h"

namespace cotan::ir {
namespace {

int width_of(DType dtype) { return 8 * size_of(dtype); }
int fraction_bits_of(DType dtype) { return dtype == f16 ? 10 : dtype == bf16 ? 7 : dtype == f32 ? 23 : 52; }
Value unsigned_bits(Value x) { return bitcast(x, unsigned_like(x.dtype())); }

}  // namespace

DType unsigned_like(DType dtype) {
  return std::array{u8, u16, u32, u64, u64}[std::countr_zero(static_cast<unsigned>(size_of(dtype)))];
}

DType signed_like(DType dtype) {
  return std::array{i8, i16, i32, i64, i64}[std::countr_zero(static_cast<unsigned>(size_of(dtype)))];
}

Value sign(Value x) {
  const Value itself = stop_gradient(x);
  const Value unless_positive = select(less(x, 0), -1, itself);
  return select(less(0, x), 1, unless_positive);
}

/// The counts of neighbouring fields are added until one field is left.
Value count_ones(Value x) {
  Value counts = unsigned_bits(x);
  for (int field = 1; field < width_of(x.dtype()); field *= 2) {
    const auto every_other = static_cast<int64_t>(UINT64_MAX / ((uint64_t{1} << field) + 1));
    const Value low = counts & every_other;
    counts = low + (counts >> field & every_other);
  }
  return bitcast(counts, x.dtype());
}

Value count_leading_zeros(Value x) {
  Value smeared = unsigned_bits(x);
  for (int by = 1; by < width_of(x.dtype()); by *= 2) smeared = smeared | smeared >> by;
  return bitcast(count_ones(~smeared), x.dtype());
}

Value integer_power(Value base, Value exponent) {
  Value result = full_like(base, 1);
  Value square = base;
  for (int bit = 0; bit < width_of(base.dtype()); ++bit, square = square * square) {
    result = result * select(equal(exponent >> bit & 1, 0), 1, square);
  }
  const Value is_negative = less(exponent, 0);
  return select(is_negative & not_equal(abs(base), 1), 0, result);
}

Value round_away(Value x) {
  const Value size = abs(x);
  const Value below = floor(size);
  const Value is_nearer_above = less_equal(0.5, size - below);
  const Value rounded = select(is_nearer_above, below + 1, below);
  return rounded * sign(x);
}

Value next_after(Value from, Value to) {
  const Value bits = unsigned_bits(from);
  const Value is_positive = less(0, from);
  const Value stepped = bits + select(equal(less(from, to), is_positive), full_like(bits, 1), -1);
  const Value smallest = (unsigned_bits(to) & INT64_MIN >> (64 - width_of(from.dtype()))) | 1;
  const Value neighbour = bitcast(select(equal(from, 0), smallest, stepped), from.dtype());
  const Value is_apart = less(from, to);
  // Otherwise they are equal, or one is NaN.
  const Value rest = select(equal(from, from), to, from);
  return select(is_apart | less(to, from), neighbour, rest);
}

Value reduce_precision(Value x, int exponent_bits, int fraction_bits) {
  const int fraction = fraction_bits_of(x.dtype());
  const int exponent = width_of(x.dtype()) - 1 - fraction;
  Value bits = unsigned_bits(x);
  if (const int dropped = fraction - fraction_bits; dropped > 0) {
    const Value is_odd = bits >> dropped & 1;
    bits = (bits + ((int64_t{1} << (dropped - 1)) - 1) + is_odd) >> dropped << dropped;
  }
  if (exponent_bits < exponent) {
    const int64_t bias = (int64_t{1} << (exponent - 1)) - 1;
    const int64_t reach = (int64_t{1} << (exponent_bits - 1)) - 1;
    const int64_t all_set = 2 * bias + 1;
    const Value field = bits >> fraction & all_set;
    const Value zero = bits & INT64_MIN >> (64 - width_of(x.dtype()));
    const Value infinity = zero | all_set << fraction;
    bits = select(less(bias + reach, field), infinity, bits);
    bits = select(less_equal(field, bias - reach), zero, bits);
  }
  const Value rounded = bitcast(bits, x.dtype());
  // Subtracting x from itself adds a derivative and changes no finite value.
  const Value passed = rounded - (stop_gradient(x) - x);
  return select(less(abs(x), __builtin_inf()), passed, x);
}

Value total_order_key(Value x) {
  const Value bits = bitcast(x, signed_like(x.dtype()));
  const Value flipped = bits ^ INT64_MAX >> (64 - width_of(x.dtype()));
  return select(less(bits, 0), flipped, bits);
}

}  // namespace cotan::ir
