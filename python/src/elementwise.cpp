// The functions that act on each element.
#include "binding.h"

namespace cotan::python {
namespace {

template <class... Operands>
struct Function {
  const char* name;
  Array (*f)(const Operands&...);
  const char* doc;
};

void bind_unary(nb::module_& functions) {
  const std::initializer_list<Function<Operand>> table{
      {"abs", abs, "The magnitude."},
      {"acos", acos, "The inverse cosine."},
      {"acosh", acosh, "The inverse hyperbolic cosine."},
      {"angle", angle, "The argument of a complex number, in [-pi, pi]."},
      {"asin", asin, "The inverse sine."},
      {"asinh", asinh, "The inverse hyperbolic sine."},
      {"atan", atan, "The inverse tangent."},
      {"atanh", atanh, "The inverse hyperbolic tangent."},
      {"bitwise_invert", operator~, "~x"},
      {"cbrt", cbrt, "The cube root."},
      {"ceil", ceil, "Rounds up."},
      {"conj", conj, "The complex conjugate."},
      {"cos", cos, "The cosine."},
      {"cosh", cosh, "The hyperbolic cosine."},
      {"digamma", digamma, "The derivative of `lgamma`."},
      {"erf", erf, "The error function."},
      {"erfc", erfc, "1 - erf(x), which keeps its digits in the tail."},
      {"erfinv", erfinv, "The inverse of `erf`."},
      {"exp", exp, "e to the power x."},
      {"expm1", expm1, "exp(x) - 1, which keeps its digits near 0."},
      {"floor", floor, "Rounds down."},
      {"i0e", i0e, "The modified Bessel function I0, times exp(-|x|)."},
      {"i1e", i1e, "The modified Bessel function I1, times exp(-|x|)."},
      {"imag", imag, "The imaginary part."},
      {"isfinite", isfinite, "Whether x is neither infinite nor NaN."},
      {"isinf", isinf, "Whether x is infinite."},
      {"isnan", isnan, "Whether x is NaN."},
      {"lgamma", lgamma, "log |Gamma(x)|"},
      {"log", log, "The natural logarithm."},
      {"log10", log10, "The logarithm to base 10."},
      {"log1p", log1p, "log(1 + x), which keeps its digits near 0."},
      {"log2", log2, "The logarithm to base 2."},
      {"logical_not", logical_not, "Whether x is zero."},
      {"negative", operator-, "-x"},
      {"positive", [](const Operand& x) -> Array { return x; }, "+x"},
      {"real", real, "The real part."},
      {"reciprocal", [](const Operand& x) { return 1 / x; }, "1 / x"},
      {"relu", relu, "maximum(x, 0), with derivative 0 at 0."},
      {"round", round, "To the nearest integer, ties to even."},
      {"sigmoid", sigmoid, "1 / (1 + exp(-x))"},
      {"sign", sign, "-1, 0, 1 or NaN. Of a complex number, x / |x|, or 0."},
      {"signbit", signbit, "Whether the sign is minus, as it is for -0."},
      {"sin", sin, "The sine."},
      {"sinh", sinh, "The hyperbolic sine."},
      {"softplus", softplus, "log(1 + exp(x))"},
      {"sqrt", sqrt, "The square root."},
      {"square", square, "x * x"},
      {"stop_gradient", stop_gradient, "x, as a constant to every derivative."},
      {"tan", tan, "The tangent."},
      {"tanh", tanh, "The hyperbolic tangent."},
      {"trunc", trunc, "Rounds towards 0."}};
  for (const auto& [name, f, doc] : table) {
    define(functions, name, f, doc,
           nb::sig((std::string("def ") + name + "(x: cotan.typing.ArrayLike, /) -> cotan._core.Array").c_str()));
  }
}

void bind_binary(nb::module_& functions) {
  define(
      functions, "pow", [](const Operand& x, std::int64_t exponent) { return pow(x, exponent); }, "x1"_a,
      "x2"_a.noconvert());
  const std::initializer_list<Function<Operand, Operand>> table{
      {"add", operator+, "x1 + x2"},
      {"atan2", atan2, "The angle of the point (x2, x1), in [-pi, pi]."},
      {"bitwise_and", operator&, "x1 & x2"},
      {"bitwise_left_shift", operator<<, "x1 << x2"},
      {"bitwise_or", operator|, "x1 | x2"},
      {"bitwise_right_shift", operator>>, "x1 >> x2"},
      {"bitwise_xor", operator^, "x1 ^ x2"},
      {"complex", complex, "x1 + i x2, of two real arrays."},
      {"copysign", copysign, "The magnitude of x1 with the sign of x2."},
      {"divide", operator/, "x1 / x2. Integers give float64."},
      {"equal", operator==, "x1 == x2"},
      {"floor_divide", floor_divide, "x1 // x2"},
      {"fmod", fmod, "The remainder that has the sign of x1."},
      {"greater", operator>, "x1 > x2"},
      {"greater_equal", operator>=, "x1 >= x2"},
      {"hypot", hypot, "sqrt(x1**2 + x2**2), without overflow."},
      {"less", operator<, "x1 < x2"},
      {"less_equal", operator<=, "x1 <= x2"},
      {"logaddexp", logaddexp, "log(exp(x1) + exp(x2)), without overflow."},
      {"logical_and", logical_and, "Whether both are nonzero."},
      {"logical_or", logical_or, "Whether either is nonzero."},
      {"logical_xor", logical_xor, "Whether just one is nonzero."},
      {"maximum", maximum, "The larger. NaN wins, and a tie shares the derivative."},
      {"minimum", minimum, "The smaller. NaN wins, and a tie shares the derivative."},
      {"multiply", operator*, "x1 * x2"},
      {"nextafter", nextafter, "The float next to x1 in the direction of x2."},
      {"not_equal", operator!=, "x1 != x2"},
      {"pow", pow, "x1 ** x2"},
      {"remainder", mod, "x1 % x2, which has the sign of x2."},
      {"subtract", operator-, "x1 - x2"}};
  for (const auto& [name, f, doc] : table) define(functions, name, f, "x1"_a, "x2"_a, doc);
}

}  // namespace

void bind_elementwise(nb::module_& functions) {
  bind_unary(functions);
  bind_binary(functions);
  define(functions, "fma", static_cast<Array (*)(const Operand&, const Array&, const Array&)>(fma), "x1"_a, "x2"_a,
         "x3"_a, "x1 * x2 + x3, rounded once.");
  define(functions, "where", where, "condition"_a, "x1"_a, "x2"_a,
         "x1 where the condition holds, else x2. A NaN in the branch not taken stays out of derivatives.");
  define(functions, "bitcast", bitcast, "x"_a, "dtype"_a, "The same bits, read as another type of the same size.");
}

}  // namespace cotan::python
