#include "stablehlo/twins.h"

#include <numbers>

#include "math/complex.h"
#include "math/math.h"
#include "math/special.h"

namespace cotan::stablehlo {
namespace {

using namespace ir;
using Unary = Value (*)(Value);
using Binary = Value (*)(Value, Value);

Twin::Function on_list(Unary f) {
  return f == nullptr ? Twin::Function() : [f](const Values& x) { return f(x[0]); };
}
Twin::Function on_list(Binary f) {
  return f == nullptr ? Twin::Function() : [f](const Values& x) { return f(x[0], x[1]); };
}

Twin unary(std::string_view own, std::string_view foreign, Unary real, Unary complex = nullptr,
           Unary portable = nullptr) {
  return {own, foreign, 1, on_list(real), on_list(complex), on_list(portable)};
}
Twin binary(std::string_view own, std::string_view foreign, Binary real, Binary complex = nullptr,
            Binary portable = nullptr) {
  return {own, foreign, 2, on_list(real), on_list(complex), on_list(portable)};
}

Value portable_sigmoid_slope(Value x) {
  const Value up = sigmoid(x);
  return up * sigmoid(-x);
}
Value portable_tanh_slope(Value x) { return portable_sigmoid_slope(x * 2) * 4; }
Value portable_softplus(Value x) {
  const Value excess = log1p(exp(-abs(x)));
  return maximum(x, 0) + excess;
}

/// The trapezoid rule on the function's integral converges quickly, and far out the asymptotic series does.
Value portable_i0e(Value x) {
  constexpr int kTerms = 24;
  const Value size = abs(x);
  Value integral = full_like(x, 0);
  Value series = full_like(x, 1);
  for (int k = kTerms; k > 0; --k) {
    const Value sine = sin(full_like(x, (k - 0.5) * std::numbers::pi / (2 * kTerms)));
    integral = integral + exp(size * (sine * sine * -2));
    series = series * ((2 * k - 1) * (2 * k - 1) / (8.0 * k)) / size + 1;
  }
  const Value far = series / sqrt(size * (2 * std::numbers::pi));
  const Value near = integral / kTerms;
  return select(less(size, kTerms), near, far);
}

Value portable_hypot(Value x, Value y) {
  const Value a = abs(x);
  const Value b = abs(y);
  const Value larger = maximum(a, b);
  const Value ratio = minimum(a, b) / larger;
  const Value length = larger * sqrt(ratio * ratio + 1);
  return select(equal(ratio, ratio), length, larger);
}

Value portable_left_guard(Value a, Value b) {
  const Value product = a * b;
  return select(equal(a, 0), 0, product);
}
Value portable_guard(Value a, Value b) {
  const Value product = portable_left_guard(a, b);
  return select(equal(b, 0), 0, product);
}
Value portable_division_guard(Value a, Value b) {
  const Value quotient = a / b;
  return select(equal(a, 0), 0, quotient);
}

}  // namespace

const std::vector<Twin>& twins() {
  static const std::vector<Twin> all{
      unary("sqrt", "stablehlo.sqrt", sqrt, complex_sqrt),
      unary("floor", "stablehlo.floor", floor),
      unary("ceil", "stablehlo.ceil", ceil),
      unary("rint", "stablehlo.round_nearest_even", rint),
      unary("exp", "stablehlo.exponential", exp, complex_exp),
      unary("expm1", "stablehlo.exponential_minus_one", expm1, complex_expm1),
      unary("log", "stablehlo.log", log, complex_log),
      unary("log1p", "stablehlo.log_plus_one", log1p, complex_log1p),
      unary("sin", "stablehlo.sine", sin, complex_sin),
      unary("cos", "stablehlo.cosine", cos, complex_cos),
      unary("tanh", "stablehlo.tanh", tanh, complex_tanh),
      unary("sigmoid", "stablehlo.logistic", sigmoid, [](Value z) { return 1 / (complex_exp(-z) + 1); }),
      unary("sinh", "chlo.sinh", sinh, complex_sinh),
      unary("cosh", "chlo.cosh", cosh, complex_cosh),
      unary("tan", "stablehlo.tan", tan, complex_tan),
      unary("tan", "chlo.tan", tan, complex_tan),
      unary("cbrt", "stablehlo.cbrt", cbrt),
      unary("asin", "chlo.asin", asin, complex_asin),
      unary("acos", "chlo.acos", acos, complex_acos),
      unary("atan", "chlo.atan", atan, complex_atan),
      unary("asinh", "chlo.asinh", asinh, complex_asinh),
      unary("acosh", "chlo.acosh", acosh, complex_acosh),
      unary("atanh", "chlo.atanh", atanh, complex_atanh),
      unary("erfc", "chlo.erfc", erfc),
      unary("erfinv", "chlo.erf_inv", erfinv),
      unary("lgamma", "chlo.lgamma", lgamma),
      unary("digamma", "chlo.digamma", digamma),
      unary("bessel_i1e", "chlo.bessel_i1e", bessel_i1e),
      unary("erf", "chlo.erf", erf),
      binary("atan2", "stablehlo.atan2", atan2),
      binary("pow", "stablehlo.power", pow, complex_pow),

      unary("bessel_i0e", "cotan.bessel_i0e", bessel_i0e, nullptr, portable_i0e),
      unary("softplus", "cotan.softplus", softplus, nullptr, portable_softplus),
      unary("sigmoid_slope", "cotan.sigmoid_slope", sigmoid_slope, nullptr, portable_sigmoid_slope),
      unary("tanh_slope", "cotan.tanh_slope", tanh_slope, nullptr, portable_tanh_slope),
      unary("stop_gradient", "cotan.stop_gradient", stop_gradient, nullptr, [](Value x) { return x; }),
      binary("hypot", "cotan.hypot", hypot, nullptr, portable_hypot),
      binary("multiply_zero_wins", "cotan.multiply_zero_wins", multiply_zero_wins, multiply_zero_wins, portable_guard),
      binary("multiply_left_zero_wins", "cotan.multiply_left_zero_wins", multiply_left_zero_wins,
             multiply_left_zero_wins, portable_left_guard),
      binary("divide_zero_wins", "cotan.divide_zero_wins", divide_zero_wins, divide_zero_wins, portable_division_guard),
      {"fma",
       "cotan.fma",
       3,
       [](const Values& x) { return fma(x[0], x[1], x[2]); },
       {},
       [](const Values& x) { return x[0] * x[1] + x[2]; }},
  };
  return all;
}

}  // namespace cotan::stablehlo
