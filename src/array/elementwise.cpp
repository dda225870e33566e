#include <cotan/elementwise.h>
#include <cotan/manipulation.h>
#include <cotan/special.h>

#include <algorithm>
#include <limits>
#include <numbers>

#include "array/axes.h"

#include "array/promotion.h"
#include "array/tracing.h"
#include "math/bits.h"
#include "math/complex.h"
#include "math/division.h"
#include "math/math.h"
#include "math/special.h"
#include "ops/complex.h"
#include "ops/ops.h"

namespace cotan {

using namespace detail;
using ir::Value;

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// Up to this C++ integer exponent, a float's power is a few products, which stay within pow's error bound.
constexpr int64_t kLargestMultipliedPower = 4;

/// The element types that a function takes.
enum class Domain : std::uint8_t {
  any,
  numbers,  ///< All but bool.
  bits,     ///< Bool and integers.
  floats,   ///< The others are converted to f64.
  truth,    ///< All are converted to bool.
};

using Unary = Value (*)(Value);
using Binary = Value (*)(Value, Value);

DType working_dtype(Domain domain, const Arrays& operands, bool takes_complex = false) {
  if (!takes_complex && domain != Domain::truth) require_real(operands);
  const DType dtype = common_dtype(operands);
  if ((domain == Domain::numbers && dtype == boolean) || (domain == Domain::bits && is_float(dtype))) {
    refuse("not defined on {}; convert with astype", describe(operands));
  }
  if (domain == Domain::truth) return boolean;
  return domain == Domain::floats ? float_dtype(dtype) : dtype;
}

Arrays conform(Arrays operands, DType dtype) {
  broadcast_shape(operands);  // Before the types change, so that an error shows those that the user gave.
  return broadcast_together(coerce_all(std::move(operands), dtype));
}

/// Arithmetic on C++ scalars alone is as weak as they are.
Array weak_like(const Array& result, const Arrays& operands) {
  return std::ranges::all_of(operands, is_weak) ? weakened(result) : result;
}

/// Without `if_complex`, here and below, complex operands are refused.
Array unary(std::string_view op, Domain domain, const Operand& x, Unary f, Unary if_complex = nullptr) {
  const Call call(op, x);
  const DType dtype = working_dtype(domain, {x}, if_complex != nullptr);
  return weak_like(build(is_complex(dtype) ? if_complex : f, coerce(x, dtype)), {x});
}

Array binary(std::string_view op, Domain domain, const Operand& a, const Array& b, Binary f,
             Binary if_complex = nullptr) {
  const Call call(op, a);
  const DType dtype = working_dtype(domain, {a, b}, if_complex != nullptr);
  const Arrays operands = conform({a, b}, dtype);
  return weak_like(build(is_complex(dtype) ? if_complex : f, operands[0], operands[1]), {a, b});
}

/// `f` of each part of the complex operand and the real one. Making that complex would add roundings, and turn an
/// infinity into NaN.
Array scale_parts(const Array& a, const Array& b, Binary f) {
  const Shape shape = broadcast_shape({a, b});
  const Array& z = is_complex(a.dtype()) ? a : b;
  const Array& x = is_complex(a.dtype()) ? b : a;
  const DType dtype = common_dtype(Arrays{z, x});
  const auto scaled = [&](Value whole, Value by) {
    return ir::make_complex({f(ir::real_part(whole), by), f(ir::imag_part(whole), by)});
  };
  const Array factor = broadcast_to(coerce(x, part_type(dtype)), shape);
  return weak_like(build(scaled, broadcast_to(coerce(z, dtype), shape), factor), {z, x});
}

bool is_bool(Value x) { return x.dtype() == boolean; }

/// For functions that leave bools and integers as they are.
template <Value (*kFunction)(Value)>
Value if_float(Value x) {
  return is_float(x.dtype()) ? kFunction(x) : x;
}

Value sum_of(Value x, Value y) { return is_bool(x) ? x | y : x + y; }
Value difference_of(Value x, Value y) { return x - y; }
Value product_of(Value x, Value y) { return is_bool(x) ? x & y : x * y; }
Value quotient_of(Value x, Value y) { return x / y; }
Value negative_of(Value x) { return -x; }
Value are_equal(Value x, Value y) { return equal(x, y); }
Value differ(Value x, Value y) { return not_equal(x, y); }

Value is_nan(Value x) { return not_equal(x, x); }
Value is_infinite(Value x) { return equal(abs(x), kInfinity); }
Value is_finite(Value x) { return less(abs(x), kInfinity); }

/// `kTest` of both parts, joined by `kJoin`.
template <Unary kTest, Binary kJoin>
Value of_parts(Value z) {
  const Value first = kTest(ir::real_part(z));
  return kJoin(first, kTest(ir::imag_part(z)));
}

Value round_to_zero(Value x) { return select(less(x, 0), ceil(x), floor(x)); }

Value has_minus(Value x) { return less(ir::bitcast(x, ir::signed_like(x.dtype())), 0); }
Value round_parts(Value z) { return ir::make_complex({rint(ir::real_part(z)), rint(ir::imag_part(z))}); }

/// The larger, plus what the smaller adds. Equal infinities have no difference to take. With `maximum`, which shares
/// its derivative at a tie, the second derivative there would be 0.
Value log_of_sum(Value a, Value b) {
  const Value larger = select(less(a, b), b, a);
  const Value gap = select(equal(a, b) & is_infinite(a), 0, select(less(a, b), a, b) - larger);
  return larger + ir::log1p(ir::exp(gap));
}

/// A logarithm to `base`. The product's rounding would miss the whole number that a power of the base should give.
Array logarithm(std::string_view op, const Operand& x, double base) {
  const Call call(op, x);
  Array rough = log(x) / (base == 2 ? std::numbers::ln2 : std::numbers::ln10);
  if (is_complex(rough.dtype())) return rough;
  const Array whole = round(stop_gradient(rough));
  const Array is_power = isfinite(whole) & (pow(base, whole) == x) & (whole != rough);
  return rough + where(is_power, whole - stop_gradient(rough), -0.0);
}

Array power_by_squaring(const Array& x, int64_t exponent) {
  if (exponent == 0) return broadcast_to(astype(1, x.dtype()), x.shape());
  if (exponent == 1) return x;
  const Array even = square(power_by_squaring(x, exponent / 2));
  return exponent % 2 == 0 ? even : even * x;
}

}  // namespace

Array bitcast(const Operand& x, DType dtype) {
  const Call call("bitcast", x);
  return build([&](Value value) { return ir::bitcast(value, dtype); }, x);
}

Array operator+(const Operand& a, const Operand& b) { return binary("add", Domain::any, a, b, sum_of, sum_of); }
Array operator-(const Operand& a, const Operand& b) {
  return binary("subtract", Domain::numbers, a, b, difference_of, difference_of);
}
Array operator*(const Operand& a, const Operand& b) {
  const Call call("multiply", a);
  if (is_complex(a.dtype()) != is_complex(b.dtype())) return scale_parts(a, b, product_of);
  return binary("multiply", Domain::any, a, b, product_of, product_of);
}
Array operator/(const Operand& a, const Operand& b) {
  const Call call("divide", a);
  if (is_complex(a.dtype()) && !is_complex(b.dtype())) return scale_parts(a, b, quotient_of);
  return binary("divide", Domain::floats, a, b, quotient_of, quotient_of);
}
Array operator-(const Operand& x) { return unary("negate", Domain::numbers, x, negative_of, negative_of); }

Array floor_divide(const Operand& a, const Operand& b) {
  return binary("floor_divide", Domain::numbers, a, b, ir::floored_quotient);
}
Array mod(const Operand& a, const Operand& b) { return binary("mod", Domain::numbers, a, b, ir::floored_remainder); }
Array truncate_divide(const Operand& a, const Operand& b) {
  return binary("truncate_divide", Domain::numbers, a, b, ir::truncated_quotient);
}
Array fmod(const Operand& a, const Operand& b) {
  return binary("fmod", Domain::numbers, a, b, ir::truncated_remainder);
}

Array fma(const Operand& a, const Array& b, const Array& c) {
  const Call call("fma", a);
  const Arrays given{a, b, c};
  const Arrays operands = conform(given, working_dtype(Domain::floats, given));
  return weak_like(build_from_list(operands, [](auto v) { return ir::fma(v[0], v[1], v[2]); }), given);
}

Array square(const Operand& x) {
  const Call call("square", x);
  return x * x;
}

Array abs(const Operand& x) { return unary("abs", Domain::numbers, x, ir::abs, ir::complex_abs); }
Array sign(const Operand& x) {
  // As in NumPy, and unlike in StableHLO, that of -0 is +0.
  return unary("sign", Domain::numbers, x, [](Value value) { return ir::sign(value) + 0; }, ir::complex_sign);
}

Array signbit(const Operand& x) { return unary("signbit", Domain::floats, x, has_minus); }
Array copysign(const Operand& x, const Operand& y) {
  return binary("copysign", Domain::floats, x, y,
                [](Value a, Value b) { return select(has_minus(a) ^ has_minus(b), -a, a); });
}
Array nextafter(const Operand& x, const Operand& y) {
  return binary("nextafter", Domain::floats, x, y, ir::next_after);
}

Array maximum(const Operand& a, const Operand& b) {
  return binary("maximum", Domain::any, a, b, [](Value x, Value y) { return is_bool(x) ? x | y : maximum(x, y); });
}
Array minimum(const Operand& a, const Operand& b) {
  return binary("minimum", Domain::any, a, b, [](Value x, Value y) { return is_bool(x) ? x & y : minimum(x, y); });
}

Array clip(const Operand& x, const std::optional<Array>& low, const std::optional<Array>& high) {
  const Call call("clip", x);
  const Array raised = low ? maximum(x, *low) : Array(x);
  return high ? minimum(raised, *high) : raised;
}

Array floor(const Operand& x) { return unary("floor", Domain::any, x, if_float<ir::floor>); }
Array ceil(const Operand& x) { return unary("ceil", Domain::any, x, if_float<ir::ceil>); }
Array trunc(const Operand& x) { return unary("trunc", Domain::any, x, if_float<round_to_zero>); }
Array round(const Operand& x) { return unary("round", Domain::any, x, if_float<ir::rint>, round_parts); }

Array sqrt(const Operand& x) { return unary("sqrt", Domain::floats, x, ir::sqrt, ir::complex_sqrt); }
Array exp(const Operand& x) { return unary("exp", Domain::floats, x, ir::exp, ir::complex_exp); }
Array expm1(const Operand& x) { return unary("expm1", Domain::floats, x, ir::expm1, ir::complex_expm1); }
Array log(const Operand& x) { return unary("log", Domain::floats, x, ir::log, ir::complex_log); }
Array log1p(const Operand& x) { return unary("log1p", Domain::floats, x, ir::log1p, ir::complex_log1p); }
Array log2(const Operand& x) { return logarithm("log2", x, 2); }
Array log10(const Operand& x) { return logarithm("log10", x, 10); }
Array logaddexp(const Operand& a, const Operand& b) { return binary("logaddexp", Domain::floats, a, b, log_of_sum); }
Array sin(const Operand& x) { return unary("sin", Domain::floats, x, ir::sin, ir::complex_sin); }
Array cos(const Operand& x) { return unary("cos", Domain::floats, x, ir::cos, ir::complex_cos); }
Array atan(const Operand& x) { return unary("atan", Domain::floats, x, ir::atan, ir::complex_atan); }
Array atan2(const Operand& y, const Operand& x) { return binary("atan2", Domain::floats, y, x, ir::atan2); }
Array hypot(const Operand& x, const Operand& y) { return binary("hypot", Domain::floats, x, y, ir::hypot); }
Array sinh(const Operand& x) { return unary("sinh", Domain::floats, x, ir::sinh, ir::complex_sinh); }
Array cosh(const Operand& x) { return unary("cosh", Domain::floats, x, ir::cosh, ir::complex_cosh); }
Array tanh(const Operand& x) { return unary("tanh", Domain::floats, x, ir::tanh, ir::complex_tanh); }
Array erf(const Operand& x) { return unary("erf", Domain::floats, x, ir::erf); }
Array sigmoid(const Operand& x) { return unary("sigmoid", Domain::floats, x, ir::sigmoid); }
Array softplus(const Operand& x) { return unary("softplus", Domain::floats, x, ir::softplus); }

Array tan(const Operand& x) { return unary("tan", Domain::floats, x, ir::tan, ir::complex_tan); }
Array asin(const Operand& x) { return unary("asin", Domain::floats, x, ir::asin, ir::complex_asin); }
Array acos(const Operand& x) { return unary("acos", Domain::floats, x, ir::acos, ir::complex_acos); }
Array asinh(const Operand& x) { return unary("asinh", Domain::floats, x, ir::asinh, ir::complex_asinh); }
Array acosh(const Operand& x) { return unary("acosh", Domain::floats, x, ir::acosh, ir::complex_acosh); }
Array atanh(const Operand& x) { return unary("atanh", Domain::floats, x, ir::atanh, ir::complex_atanh); }
Array cbrt(const Operand& x) { return unary("cbrt", Domain::floats, x, ir::cbrt); }
Array erfc(const Operand& x) { return unary("erfc", Domain::floats, x, ir::erfc); }
Array erfinv(const Operand& x) { return unary("erfinv", Domain::floats, x, ir::erfinv); }
Array lgamma(const Operand& x) { return unary("lgamma", Domain::floats, x, ir::lgamma); }
Array digamma(const Operand& x) { return unary("digamma", Domain::floats, x, ir::digamma); }
Array i0e(const Operand& x) { return unary("i0e", Domain::floats, x, ir::bessel_i0e); }
Array i1e(const Operand& x) { return unary("i1e", Domain::floats, x, ir::bessel_i1e); }

Array relu(const Operand& x) {
  return unary("relu", Domain::numbers, x, [](Value value) { return select(less_equal(value, 0), 0, value); });
}

Array pow(const Operand& x, const Operand& y) {
  const Call call("pow", x);
  if (is_integer(common_dtype(Arrays{x, y}))) return binary("pow", Domain::numbers, x, y, ir::integer_power);
  return binary("pow", Domain::floats, x, y, ir::pow, ir::complex_pow);
}

Array detail::integer_power(const Operand& x, int64_t exponent) {
  const Call call("pow", x);
  // A complex pow goes through a logarithm, which magnifies errors as much as products do.
  if (is_complex(x.dtype()) && exponent > std::numeric_limits<int64_t>::min()) {
    return exponent >= 0 ? power_by_squaring(x, exponent) : power_by_squaring(1 / x, -exponent);
  }
  const bool by_products = exponent >= 0 && (is_integer(x.dtype()) || exponent <= kLargestMultipliedPower);
  return by_products ? power_by_squaring(x, exponent) : pow(x, static_cast<double>(exponent));
}

Array complex(const Operand& re, const Operand& im) {
  return binary("complex", Domain::floats, re, im, [](Value x, Value y) { return ir::make_complex({x, y}); });
}
Array real(const Operand& z) { return unary("real", Domain::any, z, ir::real_part, ir::real_part); }
Array imag(const Operand& z) { return unary("imag", Domain::any, z, ir::imag_part, ir::imag_part); }
Array conj(const Operand& z) { return unary("conj", Domain::any, z, ir::conjugate, ir::conjugate); }
Array angle(const Operand& z) { return unary("angle", Domain::floats, z, ir::complex_angle, ir::complex_angle); }

Array operator==(const Operand& a, const Operand& b) {
  return binary("equal", Domain::any, a, b, are_equal, are_equal);
}
Array operator!=(const Operand& a, const Operand& b) { return binary("not_equal", Domain::any, a, b, differ, differ); }
Array operator<(const Operand& a, const Operand& b) {
  return binary("less", Domain::any, a, b, [](Value x, Value y) { return less(x, y); });
}
Array operator<=(const Operand& a, const Operand& b) {
  return binary("less_equal", Domain::any, a, b, [](Value x, Value y) { return less_equal(x, y); });
}
Array operator>(const Operand& a, const Operand& b) {
  return binary("greater", Domain::any, a, b, [](Value x, Value y) { return less(y, x); });
}
Array operator>=(const Operand& a, const Operand& b) {
  return binary("greater_equal", Domain::any, a, b, [](Value x, Value y) { return less_equal(y, x); });
}

Array isnan(const Operand& x) { return unary("isnan", Domain::any, x, is_nan, is_nan); }
Array isinf(const Operand& x) { return unary("isinf", Domain::floats, x, is_infinite, of_parts<is_infinite, sum_of>); }
Array isfinite(const Operand& x) {
  return unary("isfinite", Domain::floats, x, is_finite, of_parts<is_finite, product_of>);
}

Array logical_and(const Operand& a, const Operand& b) {
  return binary("logical_and", Domain::truth, a, b, [](Value x, Value y) { return x & y; });
}
Array logical_or(const Operand& a, const Operand& b) {
  return binary("logical_or", Domain::truth, a, b, [](Value x, Value y) { return x | y; });
}
Array logical_xor(const Operand& a, const Operand& b) { return binary("logical_xor", Domain::truth, a, b, differ); }
Array logical_not(const Operand& x) {
  return unary("logical_not", Domain::truth, x, [](Value value) { return ~value; });
}

Array where(const Operand& condition, const Array& a, const Array& b) {
  const Call call("where", condition);
  broadcast_shape({condition, a, b});
  const Arrays branches = promote({a, b});
  const Arrays operands = broadcast_together({coerce(condition, boolean), branches[0], branches[1]});
  return weak_like(build_from_list(operands, [](auto v) { return ir::select(v[0], v[1], v[2]); }), {a, b});
}

Array operator&(const Operand& a, const Operand& b) {
  return binary("bitwise_and", Domain::bits, a, b, [](Value x, Value y) { return x & y; });
}
Array operator|(const Operand& a, const Operand& b) {
  return binary("bitwise_or", Domain::bits, a, b, [](Value x, Value y) { return x | y; });
}
Array operator^(const Operand& a, const Operand& b) {
  return binary("bitwise_xor", Domain::bits, a, b, [](Value x, Value y) { return x ^ y; });
}
Array operator~(const Operand& x) {
  return unary("invert", Domain::bits, x, [](Value value) { return ~value; });
}
Array operator<<(const Operand& a, const Operand& b) {
  return binary("left_shift", Domain::bits, a, b, [](Value x, Value y) { return x << y; });
}
Array operator>>(const Operand& a, const Operand& b) {
  return binary("right_shift", Domain::bits, a, b, [](Value x, Value y) { return x >> y; });
}

Array stop_gradient(const Operand& x) {
  return unary("stop_gradient", Domain::any, x, ir::stop_gradient, ir::stop_gradient);
}

}  // namespace cotan
