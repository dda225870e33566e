// log(x) = n ln 2 + 2 atanh(s), where x = 2^n (1 + f) with 1 + f in [sqrt(1/2), sqrt(2)), and s = f / (2 + f).
#include "math/logarithm.h"

#include <numbers>

#include "math/math.h"
#include "ops/function.h"

namespace cotan::ir {
namespace math {
namespace {

struct Decomposed {
  Value n, f;
};

/// For a positive normal `x`.
Decomposed decompose_normal(Value x) {
  const Format format = format_of(x);
  // The offset carries into the exponent field exactly when the significand reaches sqrt(2).
  const uint64_t lowest = format.bits_of(std::numbers::sqrt2 / 2);
  const Value bits = to_bits(x) + (format.bits_of(1) - lowest);
  const Value field = bitcast((bits >> format.fraction_bits) | format.bits_of(format.rounder()), x.dtype());
  return {.n = field - (format.rounder() + format.bias),
          .f = bitcast((bits & format.fraction_mask()) + lowest, x.dtype()) - 1};
}

/// For any positive finite `x`.
Decomposed decompose(Value x) {
  const Format format = format_of(x);
  const Value subnormal = less(x, std::ldexp(1, 1 - format.bias));
  const auto [n, f] = decompose_normal(select(subnormal, x * std::ldexp(1, format.fraction_bits), x));
  return {.n = select(subnormal, n - format.fraction_bits, n), .f = f};
}

/// `result` for a positive finite `x`, and log(x) for any other.
Value with_special_cases(Value x, Value result) {
  const Value not_positive = select(equal(x, 0), full_like(x, -kInfinity), kNaN);
  const Value positive = select(equal(x, kInfinity), x, result);
  return select(less(0, x), positive, not_positive);
}

/// log(x) plus a `small` term, which is to include the low part of n ln 2.
Value log_plus(const Decomposed& x, Value small) {
  const Constants& constants = *format_of(x.f).constants;
  const Value s = x.f / (x.f + 2);
  const Value square = s * s;
  // 2s = f - s f, so the leading term is exact and the quotient's rounding reaches only the correction.
  const Value slope = polynomial(square, constants.log);
  const Value correction = fma(s, fma(square, slope, -x.f), small);
  return fma(x.n, constants.ln2[0], x.f + correction);
}

/// s = f / (2 + f), given that 1 / (2 + f) is (1 - s) / 2.
Wide wide_ratio(Value f) {
  const Wide divisor = exact_sum(full_like(f, 2), f);
  const Value s = f / divisor.high;
  const Value minus_s = -s;
  const Value residual = fma(minus_s, divisor.low, fma(minus_s, divisor.high, f));
  return {s, residual * fma(s, -0.5, 0.5)};
}

Wide wide_twice_atanh(const Wide& s) {
  const Constants& constants = *format_of(s.high).constants;
  const Wide square = exact_product(s.high, s.high);
  Wide cube = exact_product(square.high, s.high);
  cube.low = fma(square.low, s.high, cube.low);
  const Wide cubic = wide_product(cube, constants.two_thirds[0], constants.two_thirds[1]);
  const Wide head = exact_sum(s.high * 2, cubic.high);
  const Value slope = polynomial(square.high, {2, 2, 2});
  const Value small = fma(s.low, slope, head.low + cubic.low);
  const Value tail = polynomial(square.high, constants.log_tail);
  return {head.high, fma(cube.high * square.high, tail, small)};
}

struct Log {
  static constexpr std::string_view name = "log";

  static Value define(Value x) {
    const Decomposed parts = decompose(x);
    return with_special_cases(x, log_plus(parts, parts.n * format_of(x).constants->ln2[1]));
  }

  static Tangent jvp(const Primals& p, Tangent dx) { return dx / p[0]; }
};

struct Log1p {
  static constexpr std::string_view name = "log1p";

  static Value define(Value x) {
    const Value sum = x + 1;
    const Value lost = (x - (sum - 1)) / sum;
    const Decomposed parts = decompose_normal(sum);
    const Value result = with_special_cases(sum, log_plus(parts, fma(parts.n, format_of(x).constants->ln2[1], lost)));
    return select(equal(x, 0), x, result);
  }

  static Tangent jvp(const Primals& p, Tangent dx) { return dx / (p[0] + 1); }
};

}  // namespace

Wide wide_log(Value x) {
  const Constants& constants = *format_of(x).constants;
  const auto [n, f] = decompose(x);
  const Wide fraction = wide_twice_atanh(wide_ratio(f));
  const Wide whole = exact_product(n, constants.ln2[0]);
  const Wide head = exact_sum(whole.high, fraction.high);
  const Value small = fma(n, constants.ln2[1], whole.low) + head.low;
  const Wide sum = exact_sum(head.high, small + fraction.low);
  return {with_special_cases(x, sum.high), sum.low};
}

}  // namespace math

Value log(Value x) { return call<math::Log>(x); }
Value log1p(Value x) { return call<math::Log1p>(x); }

}  // namespace cotan::ir
