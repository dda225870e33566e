#include "math/angle.h"

#include <numbers>

namespace cotan::ir::math {
namespace {

constexpr int kWordBits = 64;
constexpr int kWindowWords = 3;

/// 192 bits of kTwoOverPiBits from bit `position` < 64 * `span` on. A tree of selects spares every backend a gather.
Values window_at(Value position, int span) {
  Values words;
  for (int i = 0; i < span + kWindowWords; ++i) {
    words.push_back(full(*position.builder, position.type(), {u64, kTwoOverPiBits.at(i)}));
  }
  for (int step = span / 2; step > 0; step /= 2) {
    const Value skip = not_equal(position & (step * kWordBits), 0);
    for (int i = 0; i < step + kWindowWords; ++i) words[i] = select(skip, words[i + step], words[i]);
  }
  const Value left = position & (kWordBits - 1);
  const Value right = kWordBits - left;
  for (int i = 0; i < kWindowWords; ++i) words[i] = (words[i] << left) | (words[i + 1] >> right);
  words.resize(kWindowWords);
  return words;
}

/// The upper half of the 128-bit product.
Value multiply_high(Value a, Value b) {
  constexpr uint64_t kLowHalf = 0xffffffff;
  const Value a_low = a & kLowHalf;
  const Value a_high = a >> 32;
  const Value b_low = b & kLowHalf;
  const Value b_high = b >> 32;
  const Value middle = a_high * b_low + ((a_low * b_low) >> 32);
  const Value other_middle = a_low * b_high + (middle & kLowHalf);
  return a_high * b_high + (middle >> 32) + (other_middle >> 32);
}

/// A fraction in [0, 1), as 128 bits.
struct Fixed {
  Value high, low;

  Fixed shifted_left(int count) const { return {(high << count) | (low >> (kWordBits - count)), low << count}; }
};

/// x / (2 pi), modulo 1.
Fixed turns_of(Value x) {
  const Format format = format_of(x);
  const Value bits = convert(to_bits(x), u64);
  const Value significand = (bits & format.fraction_mask()) | (format.fraction_mask() + 1);
  // For x = significand * 2^e, the bits of 2 / pi before number e - 2 contribute whole turns.
  const Value position =
      (bits >> format.fraction_bits) - (format.bias + format.fraction_bits + 2 - kTwoOverPiLeadingZeros);
  const Values window = window_at(position, (format.bias + 1) / kWordBits);
  const Value partial = significand * window[1];
  const Value low = partial + multiply_high(significand, window[2]);
  const Value carry = convert(less(low, partial), u64);
  return {significand * window[0] + multiply_high(significand, window[1]) + carry, low};
}

/// fraction - 1/2, from three pieces that are each exact in the format.
Wide centred(Fixed fraction, const Format& format) {
  const int piece_bits = format.dtype == f32 ? 21 : 42;
  Values pieces;
  for (int i = 1; i <= 3; ++i) {
    pieces.push_back(convert(fraction.high >> (kWordBits - piece_bits), format.dtype) * std::ldexp(1, -i * piece_bits));
    fraction = fraction.shifted_left(piece_bits);
  }
  const Wide head = exact_sum(pieces[0] - 0.5, pieces[1]);
  return exact_sum(head.high, head.low + pieces[2]);
}

}  // namespace

double largest_modest_angle(const Format& format) { return format.dtype == f32 ? 0x1p18 : 0x1p40; }

ReducedAngle reduce_modest_angle(Value x) {
  const Format format = format_of(x);
  const auto& half_pi = format.constants->half_pi;
  const Value rounded = fma(x, 2 * std::numbers::inv_pi, format.rounder());
  const Value n = rounded - format.rounder();
  const Value exact = fma(n, -half_pi[0], x);
  // Rounding this product on its own makes `exact - high` exact, however much cancels.
  const Value high = exact - n * half_pi[1];
  const Value low = fma(n, -half_pi[2], fma(n, -half_pi[1], exact - high));
  return {to_bits(rounded), {high, low}};
}

ReducedAngle reduce_huge_angle(Value x) {
  const Format format = format_of(x);
  Fixed turns = turns_of(x);
  // An eighth of a turn more rounds to the nearest quadrant, and `centred` takes it off again.
  turns.high = turns.high + (uint64_t{1} << (kWordBits - 3));
  const auto& half_pi = format.constants->half_pi;
  const Wide rest = wide_product(centred(turns.shifted_left(2), format), half_pi[0], half_pi[1]);
  return {convert(turns.high >> (kWordBits - 2), format.bits), exact_sum(rest.high, rest.low)};
}

}  // namespace cotan::ir::math
