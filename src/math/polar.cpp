// Polar coordinates: hypot and atan2, and with them atan.
#include "math/polar.h"

#include "math/math.h"
#include "ops/function.h"

namespace cotan::ir {
namespace math {
namespace {

struct Ordered {
  Value larger, smaller;
  Value steep;  ///< Whether y is the larger.
};

/// The magnitudes of both. A NaN stays in one of them.
Ordered order(Value x, Value y) {
  const Value across = abs(x);
  const Value up = abs(y);
  const Value steep = less(across, up);
  return {select(steep, up, across), select(steep, across, up), steep};
}

struct Hypot {
  static constexpr std::string_view name = "hypot";

  static Value define(Value x, Value y) {
    const Rescaled point = rescale(x, y);
    return select(point.is_infinite, kInfinity, point.length() / point.factor);
  }

  // The slopes at the origin are 0, as that of abs is.
  static Tangent jvp(const Primals& p, Tangent dx, Tangent dy) {
    const Tangent along_x = dx * divide_zero_wins(p[0], p.result());
    return along_x + dy * divide_zero_wins(p[1], p.result());
  }
};

struct Atan2 {
  static constexpr std::string_view name = "atan2";

  static Value define(Value y, Value x) {
    const Format format = format_of(x);
    const auto [larger, smaller, steep] = order(x, y);
    // Two zeros lie on an axis, and two infinities on a diagonal.
    const Value if_equal = convert(less(0, larger), x.dtype());
    const Value quotient = smaller / larger;
    const Value t = select(equal(smaller, larger), if_equal, quotient);
    const Value square = t * t;
    const Value tail = polynomial(square, format.constants->atan);
    const Value octant = fma(t * square, tail, t);

    const Value leftward = not_equal(to_bits(x) >> (format.width - 1), 0);
    const Value right_angles = select(steep, 1, convert(leftward, x.dtype()) * 2);
    const Value backward = -octant;
    const Value rest = fma(right_angles, format.constants->half_pi[1], select(steep ^ leftward, backward, octant));
    const Value angle = fma(right_angles, format.constants->half_pi[0], rest);
    return flip_sign(angle, to_bits(y));
  }

  // Two divisions by the radius, whose square could overflow. The slopes at the origin are 0.
  static Tangent jvp(const Primals& p, Tangent dy, Tangent dx) {
    const Value radius = hypot(p[1], p[0]);
    const auto slope = [&](Value other) { return divide_zero_wins(divide_zero_wins(other, radius), radius); };
    const Tangent along_y = dy * slope(p[1]);
    return along_y - dx * slope(p[0]);
  }
};

struct Atan {
  static constexpr std::string_view name = "atan";
  static Value define(Value x) { return Atan2::define(x, full_like(x, 1)); }
  static Tangent jvp(const Primals& p, Tangent dx) { return dx / fma(p[0], p[0], 1); }
};

}  // namespace

Rescaled rescale(Value x, Value y) {
  const int limit = format_of(x).bias * 2 / 5;
  const auto [larger, smaller, steep] = order(x, y);
  const Value raise = full_like(x, std::ldexp(1, 2 * limit));
  const Value unless_huge = select(less(larger, std::ldexp(1, -limit)), raise, 1);
  const Value factor = select(less(std::ldexp(1, limit), larger), std::ldexp(1, -2 * limit), unless_huge);
  const Value larger_is_infinite = equal(larger, kInfinity);
  return {larger * factor, smaller * factor, factor, larger_is_infinite | equal(smaller, kInfinity)};
}

}  // namespace math

Value hypot(Value x, Value y) { return call<math::Hypot>(x, y); }
Value atan2(Value y, Value x) { return call<math::Atan2>(y, x); }
Value atan(Value x) { return call<math::Atan>(x); }

}  // namespace cotan::ir
