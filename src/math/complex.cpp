#include "math/complex.h"

#include "math/exponential.h"
#include "math/hyperbolic.h"
#include "math/math.h"
#include "math/polar.h"
#include "ops/complex.h"

namespace cotan::ir {
namespace {

using namespace math;  // NOLINT(google-build-using-namespace): these functions are written in its tools.

/// size * wave * factor, where `wave` is a sine or a cosine and `factor` is positive. It is zero wherever `wave` is.
Value modulated(Value size, Value wave, Value factor) {
  const Value zero = times_sign_of(wave, size);
  const Value product = size * wave * factor;
  return select(equal(wave, 0), zero, product);
}

/// The angle `y`, but 0 if it is not finite where it does not matter.
Value tamed(Value y, Value is_irrelevant) { return select(~less(abs(y), kInfinity) & is_irrelevant, 0, y); }

/// A part that is `size` times a wave of `angle`. C keeps a size of zero or infinity where there is no such wave.
Value unless_extreme(Value part, Value is_extreme, Value size, Value angle) {
  return select(~less(abs(angle), kInfinity) & is_extreme, size, part);
}

Value log_of_length(Value x, Value y) {
  const Rescaled point = rescale(x, y);
  // The square of the length is kept in twice the precision, since near 1 its logarithm is all in the last digits.
  const Wide first = exact_product(point.larger, point.larger);
  const Wide second = exact_product(point.smaller, point.smaller);
  const Wide square = exact_sum(first.high, second.high);
  const Value lost = divide_zero_wins(square.low + (first.low + second.low), square.high);
  const Value shift = log(point.factor);
  return select(point.is_infinite, kInfinity, (log(square.high) + lost) * 0.5 - shift);
}

struct Sqrt {
  static constexpr std::string_view name = "complex_sqrt";

  static Parts define(const Parts& z) {
    const Rescaled point = rescale(z.re, z.im);
    const Value length = point.length();
    const Value root = sqrt(fma(abs(z.re), point.factor, length) * 0.5);
    const Value major = select(point.is_infinite, kInfinity, root / sqrt(point.factor));
    const Value height = abs(z.im);
    const Value quotient = select(equal(major, major), divide_zero_wins(height, major * 2), major);
    const Value minor = select(equal(height, kInfinity), height, quotient);
    const Value left = less(z.re, 0);
    return {select(left, minor, major), times_sign_of(select(left, major, minor), z.im)};
  }

  static Tangent jvp(const Primals& p, Tangent dz) { return dz / (p.result() + p.result()); }
};

struct Exp {
  static constexpr std::string_view name = "complex_exp";

  static Parts define(const Parts& z) {
    const Value large = less(kLargeExponent, z.re);
    const Value size = exp(select(large, z.re * 0.5, z.re));
    const Value factor = select(large, size, 1);
    const Value y = tamed(z.im, equal(z.re, -kInfinity));
    const Value re = size * cos(y) * factor;
    return {unless_extreme(re, equal(z.re, kInfinity), size, y), modulated(size, sin(y), factor)};
  }

  static Tangent jvp(const Primals& p, Tangent dz) { return dz * p.result(); }
};

struct Expm1 {
  static constexpr std::string_view name = "complex_expm1";

  static Parts define(const Parts& z) {
    const Parts whole = Exp::define(z);
    // cos(y) - 1 is -2 sin(y / 2)^2, which does not cancel.
    const Value half = sin(z.im * 0.5);
    const Value drop = half * half * -2;
    const Value rise = expm1(z.re);
    const Value near = fma(rise, cos(z.im), drop);
    const Value far = whole.re - 1;
    return {select(less(abs(z.re), 1), near, far), whole.im};
  }

  static Tangent jvp(const Primals& p, Tangent dz) { return dz * complex_exp(p[0]); }
};

struct Log {
  static constexpr std::string_view name = "complex_log";
  static Parts define(const Parts& z) { return {log_of_length(z.re, z.im), atan2(z.im, z.re)}; }
  static Tangent jvp(const Primals& p, Tangent dz) { return dz / p[0]; }
};

struct Log1p {
  static constexpr std::string_view name = "complex_log1p";

  static Parts define(const Parts& z) {
    const Parts far = Log::define({z.re + 1, z.im});
    const Value near = log1p(fma(z.im, z.im, fma(z.re, z.re, z.re * 2))) * 0.5;
    const Value width = abs(z.re);
    return {select(less(width + abs(z.im), 0.5), near, far.re), far.im};
  }

  static Tangent jvp(const Primals& p, Tangent dz) { return dz / (p[0] + 1); }
};

struct Pow {
  static constexpr std::string_view name = "complex_pow";

  static Parts define(const Parts& z, const Parts& w) {
    const Value base = make_complex(z);
    const Value exponent = make_complex(w);
    const Value power = complex_exp(exponent * complex_log(base));
    const Value grows = less(0, w.re);
    const Value unless_one = select(equal(base, 0) & grows, 0, power);
    return parts_of(select(equal(exponent, 0), 1, unless_one));
  }

  // With the guards of the real pow.
  static Tangent jvp(const Primals& p, Tangent dz, Tangent dw) {
    Tangent sum;
    if (!dz.is_zero()) sum = multiply_zero_wins(dz, multiply_left_zero_wins(p[1], complex_pow(p[0], p[1] - 1)));
    if (!dw.is_zero()) sum = sum + multiply_zero_wins(dw, multiply_left_zero_wins(p.result(), complex_log(p[0])));
    return sum;
  }
};

struct Sinh {
  static constexpr std::string_view name = "complex_sinh";

  static Parts define(const Parts& z) {
    const Hyperbolic x = hyperbolic(z.re);
    const Value re = x.sinh * cos(z.im) * x.factor;
    const Value is_zero = equal(z.re, 0);
    return {unless_extreme(re, is_zero | equal(abs(z.re), kInfinity), z.re, z.im),
            modulated(x.cosh, sin(z.im), x.factor)};
  }

  static Tangent jvp(const Primals& p, Tangent dz) { return dz * complex_cosh(p[0]); }
};

struct Cosh {
  static constexpr std::string_view name = "complex_cosh";

  static Parts define(const Parts& z) {
    const Hyperbolic x = hyperbolic(z.re);
    const Value re = x.cosh * cos(z.im) * x.factor;
    const Value im = modulated(x.sinh, sin(z.im), x.factor);
    const Value width = abs(z.re);
    return {unless_extreme(re, equal(width, kInfinity), width, z.im), unless_extreme(im, equal(width, 0), width, z.im)};
  }

  static Tangent jvp(const Primals& p, Tangent dz) { return dz * complex_sinh(p[0]); }
};

struct Sin {
  static constexpr std::string_view name = "complex_sin";

  static Parts define(const Parts& z) {
    const Parts mirrored = Sinh::define({z.im, z.re});
    return {mirrored.im, mirrored.re};
  }

  static Tangent jvp(const Primals& p, Tangent dz) { return dz * complex_cos(p[0]); }
};

struct Cos {
  static constexpr std::string_view name = "complex_cos";
  static Parts define(const Parts& z) { return Cosh::define({-z.im, z.re}); }
  static Tangent jvp(const Primals& p, Tangent dz) { return dz * -complex_sin(p[0]); }
};

struct Tanh {
  static constexpr std::string_view name = "complex_tanh";

  // (sinh 2x + i sin 2y) / (cosh 2x + cos 2y), with both times 2 exp(-2|x|): nothing overflows, and nothing cancels.
  static Parts define(const Parts& z) {
    const Value exponent = abs(z.re) * -2;
    const Value drop = expm1_of_negative(exponent);
    const Value y = tamed(z.im, equal(exponent, -kInfinity));
    const Value cosine = cos(y);
    const Value weight = exp_of_negative(exponent) * 4 * cosine;
    const Value denominator = fma(weight, cosine, drop * drop);
    const Value re = times_sign_of(abs(drop * (drop + 2)) / denominator, z.re);
    const Value im = weight * sin(y) / denominator;
    return {unless_extreme(re, equal(z.re, 0), z.re, z.im), unless_extreme(im, equal(z.im, 0), z.im, z.re)};
  }

  // Not 1 - result^2, which loses every digit in the tails.
  static Tangent jvp(const Primals& p, Tangent dz) {
    const Value twice = p[0] + p[0];
    const Value left = less(real_part(p[0]), 0);
    const Value decay = complex_exp(select(left, twice, -twice));
    const Value sum = decay + 1;
    const Value square = sum * sum;
    return dz * (decay * 4 / square);
  }
};

}  // namespace

Value complex_abs(Value z) {
  const auto [x, y] = parts_of(z);
  return hypot(x, y);
}

Value complex_angle(Value z) {
  const auto [x, y] = parts_of(z);
  return atan2(y, x);
}

Value complex_sign(Value z) {
  const auto [x, y] = parts_of(z);
  const Value factor = rescale(x, y).factor;
  const Parts scaled{x * factor, y * factor};
  const Value length = hypot(scaled.re, scaled.im);
  return select(equal(length, 0), 0, make_complex({scaled.re / length, scaled.im / length}));
}

Value complex_sqrt(Value z) { return call_complex<Sqrt>(z); }
Value complex_exp(Value z) { return call_complex<Exp>(z); }
Value complex_expm1(Value z) { return call_complex<Expm1>(z); }
Value complex_log(Value z) { return call_complex<Log>(z); }
Value complex_log1p(Value z) { return call_complex<Log1p>(z); }
Value complex_pow(Value z, Value w) { return call_complex<Pow>(z, w); }
Value complex_sin(Value z) { return call_complex<Sin>(z); }
Value complex_cos(Value z) { return call_complex<Cos>(z); }
Value complex_sinh(Value z) { return call_complex<Sinh>(z); }
Value complex_cosh(Value z) { return call_complex<Cosh>(z); }
Value complex_tanh(Value z) { return call_complex<Tanh>(z); }

}  // namespace cotan::ir
