#include "math/division.h"

#include <limits>

#include "ops/ops.h"

namespace cotan::ir {

namespace {

/// Each step is exact, and takes about 52 bits off the quotient.
constexpr int kRemainderSteps = 2;
constexpr double kLargestQuotient = 0x1p104;

Value float_remainder(Value a, Value b) {
  const Value dividend = abs(convert(a, f64));
  const Value divisor = abs(convert(b, f64));
  Value rest = dividend;
  for (int step = 0; step < kRemainderSteps; ++step) rest = fma(-floor(rest / divisor), divisor, rest);
  // A quotient that was rounded up to a whole number took one divisor too many.
  rest = select(less(rest, 0), rest + divisor, rest);
  rest = select(less(dividend / divisor, kLargestQuotient), rest, std::numeric_limits<double>::quiet_NaN());
  const Value magnitude = convert(rest, a.dtype());
  const Value with_sign = select(less(a, 0), -magnitude, magnitude);
  return select(less(dividend, divisor), a, with_sign);
}

/// Whether the floored quotient is one below the truncated one.
Value rounded_up(Value rest, Value b) { return not_equal(rest, 0) & (less(rest, 0) ^ less(b, 0)); }

}  // namespace

Value truncated_remainder(Value a, Value b) { return is_float(a.dtype()) ? float_remainder(a, b) : remainder(a, b); }

Value truncated_quotient(Value a, Value b) {
  if (!is_float(a.dtype())) return a / b;
  const Value rest = float_remainder(a, b);
  const Value multiple = select(equal(a, rest), a * 0, a - rest);  // A zero, too, has the sign of a.
  return rint(select(equal(rest, rest), multiple, a) / b);
}

Value floored_remainder(Value a, Value b) {
  const Value rest = truncated_remainder(a, b);
  const Value shifted = select(rounded_up(rest, b), rest + b, rest);
  // A zero, too, takes the sign of b.
  return is_float(a.dtype()) ? select(less(b, 0), -(0 - shifted), shifted + 0) : shifted;
}

Value floored_quotient(Value a, Value b) {
  const Value quotient = truncated_quotient(a, b);
  return select(rounded_up(truncated_remainder(a, b), b), quotient - 1, quotient);
}

}  // namespace cotan::ir
