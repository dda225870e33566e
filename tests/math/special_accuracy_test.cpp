// The special functions, whose bounds are in epsilons of a stated scale, and the inverses of complex functions.
#include <mpfr.h>

#include <cfloat>
#include <cmath>
#include <complex>
#include <iostream>

#include "support/arrays.h"

namespace cotan::test {
namespace {

using Unary = Array (*)(const Operand&);
using Exact = std::function<void(mpfr_ptr result, mpfr_srcptr x)>;

/// The largest error of `ours`, in epsilons of the true value or of `floor`, whichever is larger.
double worst_error(const char* name, Unary ours, const Exact& exact, const Array& at, double floor) {
  const Array result = ours(at);
  EXPECT_TRUE(identical(jit(ours)(at), result));
  const std::vector<double> x = at.to_vector<double>();
  const std::vector<double> y = result.to_vector<double>();
  MPFR_DECL_INIT(argument, 200);
  MPFR_DECL_INIT(value, 200);
  double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    mpfr_set_d(argument, x[i], MPFR_RNDN);
    exact(value, argument);
    const long double truth = mpfr_get_ld(value, MPFR_RNDN);
    const auto error = static_cast<double>(std::abs(y[i] - truth) / std::max<long double>(std::abs(truth), floor));
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error / DBL_EPSILON);
  }
  std::cout << name << ": " << worst << " epsilons\n";
  return worst;
}

Array positive_range(double lowest, double highest) {
  return exp(random_array({1500}, 1, std::log(lowest), std::log(highest)));
}

void exact_lgamma(mpfr_ptr y, mpfr_srcptr x) {
  int sign = 0;
  mpfr_lgamma(y, &sign, x, MPFR_RNDN);
}

/// Newton's method from zero, from which it rises steadily since erf is concave.
void exact_erfinv(mpfr_ptr y, mpfr_srcptr x) {
  MPFR_DECL_INIT(gap, 200);
  mpfr_set_zero(y, 1);
  for (double step = 1; std::abs(step) > 1e-25 * std::abs(mpfr_get_d(y, MPFR_RNDN));) {
    mpfr_erf(gap, y, MPFR_RNDN);
    mpfr_sub(gap, x, gap, MPFR_RNDN);
    step = mpfr_get_d(gap, MPFR_RNDN) * std::exp(std::pow(mpfr_get_d(y, MPFR_RNDN), 2)) / M_2_SQRTPI;
    mpfr_add_d(y, y, step, MPFR_RNDN);
  }
}

/// By the power series.
Exact exact_bessel(unsigned order) {
  return [=](mpfr_ptr y, mpfr_srcptr x) {
    MPFR_DECL_INIT(term, 200);
    mpfr_neg(term, x, MPFR_RNDN);
    mpfr_exp(term, term, MPFR_RNDN);
    if (order == 1) mpfr_mul_d(term, term, mpfr_get_d(x, MPFR_RNDN) / 2, MPFR_RNDN);
    mpfr_set(y, term, MPFR_RNDN);
    for (unsigned long k = 1; k < 40 + mpfr_get_ui(x, MPFR_RNDN); ++k) {
      for (int twice = 0; twice < 2; ++twice) mpfr_mul(term, term, x, MPFR_RNDN);
      mpfr_div_ui(term, term, 4 * k * (k + order), MPFR_RNDN);
      mpfr_add(y, y, term, MPFR_RNDN);
    }
  };
}

TEST(SpecialFunctions, AreWithinTheirBounds) {
  const auto exact_digamma = [](mpfr_ptr y, mpfr_srcptr x) { mpfr_digamma(y, x, MPFR_RNDN); };
  const Array positive = concatenate({positive_range(1e-300, 1e300), positive_range(0.01, 30)});
  EXPECT_LE(worst_error("lgamma", lgamma, exact_lgamma, positive, 0), 8);
  EXPECT_LE(worst_error("lgamma below 0", lgamma, exact_lgamma, -positive_range(1e-3, 1e4), 1), 32);
  EXPECT_LE(worst_error("digamma", digamma, exact_digamma, positive, 1), 8);
  EXPECT_LE(worst_error("digamma below 0", digamma, exact_digamma, -positive_range(1e-3, 1e4), 1), 32);
  const Array inside =
      concatenate({random_array({300}, 2), (1 - positive_range(2e-16, 0.1))[slice(0, 200)], array({1e-200})});
  EXPECT_LE(worst_error("erfinv", erfinv, exact_erfinv, inside, 0), 8);
  EXPECT_LE(worst_error("i0e", i0e, exact_bessel(0), positive_range(0.01, 500), 0), 8);
  EXPECT_LE(worst_error("i1e", i1e, exact_bessel(1), positive_range(0.01, 500), 0), 8);
}

TEST(SpecialFunctions, HaveTheirLimitsAtPolesAndInfinities) {
  const auto floats = [](std::initializer_list<double> values) { return array(values, f32); };
  const auto of = [](Unary f) { return [f](const Arrays& in) { return f(in[0]); }; };
  expect_elementwise(of(lgamma), {floats({0, -3, 1, 2, kInf, -kInf, kNan})},
                     floats({kInf, kInf, 0, 0, kInf, kInf, kNan}));
  expect_elementwise(of(digamma), {floats({0, -3, kInf, kNan})}, floats({-kInf, kNan, kInf, kNan}));
  expect_elementwise(of(erfinv), {floats({0, 1, -1, 1.5})}, floats({0, kInf, -kInf, kNan}));
  expect_elementwise(of(i0e), {floats({0, -kInf, kNan})}, floats({1, 0, kNan}));
  expect_elementwise(of(i1e), {floats({0, kInf, -1})}, floats({0, 0, -0.20791042}));
}

TEST(SpecialFunctions, HaveDerivativesThatMatchFiniteDifferencesToThirdOrder) {
  for (const Unary f : std::initializer_list<Unary>{lgamma, digamma, i0e, i1e}) {
    EXPECT_NO_THROW(check_grad(f, array({-9.6, -1.4, 0.7, 2.5, 12.0}), {.order = 3}));
  }
  EXPECT_NO_THROW(check_grad(Unary(erfinv), array({-0.8, 0.0, 0.5}), {.order = 3}));
}

TEST(ComplexInverses, AgreeWithTheStandardLibraryOnBothSidesOfTheirCuts) {
  using Wide = std::complex<long double>;
  const Array re = concatenate({random_array({200}, 3, -4, 4), array({2., 2., -2., -2., 0., -0., 0., -0.})});
  const Array im = concatenate({random_array({200}, 4, -4, 4), array({0., -0., 0., -0., 2., 2., -2., -2.})});
  const Array z = complex(re, im);
  const std::vector<std::pair<Unary, Wide (*)(const Wide&)>> pairs{
      {tan, std::tan},     {asin, std::asin},   {acos, std::acos},  {atan, std::atan},
      {asinh, std::asinh}, {acosh, std::acosh}, {atanh, std::atanh}};
  for (const auto& [ours, theirs] : pairs) {
    const auto results = ours(z).to_vector<std::complex<double>>();
    for (std::size_t i = 0; const std::complex<double> x : z.to_vector<std::complex<double>>()) {
      const Wide truth = theirs(x);
      EXPECT_LE(std::abs(Wide(results[i++]) - truth), 8 * DBL_EPSILON * std::abs(truth)) << x;
    }
  }
}

}  // namespace
}  // namespace cotan::test
