// tan, the cube root, and the inverses of the circular and hyperbolic functions.
#include <numbers>

#include "math/float_tools.h"
#include "math/math.h"
#include "math/special.h"
#include "ops/function.h"

namespace cotan::ir {
namespace math {
namespace {

/// From here on, 1 is lost beside the square.
constexpr double kLarge = 0x1p28;

/// sqrt(1 - x^2), with one rounding under the root.
Value other_side(Value x) { return sqrt(fma(-x, x, 1)); }

/// log(1 + excess), or log(2 x) where x is so large that `excess` may have overflowed.
Value log_of_sum(Value x, Value excess) {
  const Value is_large = less(kLarge, x);
  const Value logarithm = log1p(select(is_large, x - 1, excess));
  return select(is_large, logarithm + std::numbers::ln2, logarithm);
}

struct Tan {
  static constexpr std::string_view name = "tan";

  static Value define(Value x) {
    const Value sine = sin(x);
    return sine / cos(x);
  }

  static Tangent jvp(const Primals& p, Tangent dx) { return dx * fma(p.result(), p.result(), 1); }
};

struct Cbrt {
  static constexpr std::string_view name = "cbrt";

  // The exponent is not quite a third, which one step of Newton's method mends.
  static Value define(Value x) {
    const Value size = abs(x);
    const Value rough = pow(size, full_like(x, 1.0 / 3));
    const Value root = fma(size / (rough * rough) - rough, 1.0 / 3, rough);
    return flip_sign(select(equal(root, root), root, size), to_bits(x));
  }

  static Tangent jvp(const Primals& p, Tangent dx) { return dx / (p.result() * p.result() * 3); }
};

struct Asin {
  static constexpr std::string_view name = "asin";
  static Value define(Value x) { return atan2(x, other_side(x)); }
  static Tangent jvp(const Primals& p, Tangent dx) { return dx / other_side(p[0]); }
};

struct Acos {
  static constexpr std::string_view name = "acos";
  static Value define(Value x) { return atan2(other_side(x), x); }
  static Tangent jvp(const Primals& p, Tangent dx) { return dx / -other_side(p[0]); }
};

struct Asinh {
  static constexpr std::string_view name = "asinh";

  static Value define(Value x) {
    const Value size = abs(x);
    const Value share = size / (sqrt(fma(x, x, 1)) + 1);
    return flip_sign(log_of_sum(size, fma(size, share, size)), to_bits(x));
  }

  static Tangent jvp(const Primals& p, Tangent dx) { return dx / hypot(p[0], full_like(p[0], 1)); }
};

struct Acosh {
  static constexpr std::string_view name = "acosh";

  static Value define(Value x) {
    const Value above = x - 1;
    const Value result = log_of_sum(x, above + sqrt(fma(above, above, above + above)));
    return select(less(x, 1), kNaN, result);
  }

  static Tangent jvp(const Primals& p, Tangent dx) {
    const Value first = sqrt(p[0] - 1);
    return dx / (first * sqrt(p[0] + 1));
  }
};

struct Atanh {
  static constexpr std::string_view name = "atanh";

  static Value define(Value x) {
    const Value size = abs(x);
    const Value ratio = size / (1 - size);
    const Value result = select(less(1, size), kNaN, log1p(ratio + ratio) * 0.5);
    return flip_sign(result, to_bits(x));
  }

  static Tangent jvp(const Primals& p, Tangent dx) { return dx / fma(-p[0], p[0], 1); }
};

}  // namespace
}  // namespace math

Value tan(Value x) { return call<math::Tan>(x); }
Value cbrt(Value x) { return call<math::Cbrt>(x); }
Value asin(Value x) { return call<math::Asin>(x); }
Value acos(Value x) { return call<math::Acos>(x); }
Value asinh(Value x) { return call<math::Asinh>(x); }
Value acosh(Value x) { return call<math::Acosh>(x); }
Value atanh(Value x) { return call<math::Atanh>(x); }

}  // namespace cotan::ir
