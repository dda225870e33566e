// sin and cos. Both reduce |x| and evaluate both polynomials alike, so on one argument they share nearly all their ops.
#include "math/angle.h"
#include "math/math.h"
#include "ops/function.h"

namespace cotan::ir {
namespace math {
namespace {

struct SineAndCosine {
  Value sine, cosine;
};

/// Of `x`, given the reduction of |x|.
SineAndCosine sine_and_cosine(Value x, const ReducedAngle& angle) {
  const Format format = format_of(x);
  const auto [high, low] = angle.rest;
  const Value square = high * high;
  const Value sine_tail = polynomial(square, format.constants->sin);
  const Value sine = high + fma(high * square, sine_tail, low);
  const Value cosine = fma(square, polynomial(square, format.constants->cos), 1);

  const Value even = equal(angle.quadrant & 1, 0);
  const int to_sign = format.width - 2;
  const Value sine_sign = (angle.quadrant << to_sign) ^ to_bits(x);
  const Value cosine_sign = (angle.quadrant + 1) << to_sign;
  return {flip_sign(select(even, sine, cosine), sine_sign), flip_sign(select(even, cosine, sine), cosine_sign)};
}

using Choice = Value SineAndCosine::*;

template <Choice kChoice>
Value of_huge_angle(Value x) {
  const Value magnitude = abs(x);
  const Value result = sine_and_cosine(x, reduce_huge_angle(magnitude)).*kChoice;
  return select(less(magnitude, kInfinity), result, kNaN);
}

template <Choice kChoice>
Value of_any_angle(Value x, std::string_view fallback_name) {
  const Value magnitude = abs(x);
  const Value usual = sine_and_cosine(x, reduce_modest_angle(magnitude)).*kChoice;
  return rarely(less(largest_modest_angle(format_of(x)), magnitude), usual, x, fallback_name, of_huge_angle<kChoice>);
}

struct Sin {
  static constexpr std::string_view name = "sin";
  static Value define(Value x) { return of_any_angle<&SineAndCosine::sine>(x, "huge_sin"); }
  static Tangent jvp(const Primals& p, Tangent dx) { return dx * cos(p[0]); }
};

struct Cos {
  static constexpr std::string_view name = "cos";
  static Value define(Value x) { return of_any_angle<&SineAndCosine::cosine>(x, "huge_cos"); }
  static Tangent jvp(const Primals& p, Tangent dx) { return dx * -sin(p[0]); }
};

}  // namespace
}  // namespace math

Value sin(Value x) { return call<math::Sin>(x); }
Value cos(Value x) { return call<math::Cos>(x); }

}  // namespace cotan::ir
