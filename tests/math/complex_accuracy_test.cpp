// The complex functions against the standard library's in long double, which has at least 11 more bits here.
#include <cmath>
#include <complex>
#include <iostream>

#include "support/arrays.h"

namespace cotan::test {
namespace {

using Wide = std::complex<long double>;

Wide exact_expm1(Wide z) {
  if (std::abs(z.real()) > 1) return std::exp(z) - 1.0L;
  return 2.0L * std::exp(z / 2.0L) * std::sinh(z / 2.0L);
}

Wide exact_log1p(Wide z) { return std::abs(z) > 0.5L ? std::log(z + 1.0L) : 2.0L * std::atanh(z / (z + 2.0L)); }

struct ComplexCase {
  const char* name;
  Array (*ours)(const Operand&);
  Wide (*exact)(Wide);
};

/// Points at every scale, on and near the axes, and near the unit circle.
template <class T>
std::vector<std::complex<T>> points(unsigned seed) {
  using Limits = std::numeric_limits<T>;
  constexpr int kCount = 1500;
  const auto draw = [&](double low, double high) { return random_array({kCount}, ++seed, low, high).to_vector(); };
  const std::vector<double> x = draw(-1, 1);
  const std::vector<double> y = draw(-1, 1);
  const std::vector<double> scale = draw(Limits::min_exponent - Limits::digits + 4, Limits::max_exponent);
  const std::vector<double> slant = draw(-40, 0);
  std::vector<std::complex<T>> all;
  for (int i = 0; i < kCount; ++i) {
    const double size = std::exp2(scale[i]);
    const double small = std::exp2(slant[i]);
    const double reach = Limits::max_exponent * 0.75;
    for (const std::complex<double> z : {std::complex(x[i], y[i]),
                                         {4 * x[i], 4 * y[i]},
                                         {size * x[i], size * y[i]},
                                         {reach * x[i], small * y[i]},
                                         {small * x[i], reach * y[i]},
                                         {small * x[i], small * y[i]},
                                         {3 * x[i], std::copysign(0, y[i])},
                                         std::polar(1 + small * x[i], 4 * y[i] * (i % 2 == 0 ? 1 : small))}) {
      all.emplace_back(z);
    }
  }
  return all;
}

/// The largest distance from the exact values, as a multiple of epsilon times their size.
template <class T>
void expect_within_4_epsilons(const char* name, const ListFunction& f, const Arrays& inputs,
                              const std::function<Wide(std::size_t)>& reference) {
  using Limits = std::numeric_limits<T>;
  const Array result = f(inputs);
  EXPECT_TRUE(identical(jit(f)(inputs), result));
  const auto actual = result.to_vector<std::complex<T>>();
  long double worst = 0;
  std::size_t worst_at = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const Wide exact = reference(i);
    if (!(std::max(std::abs(exact.real()), std::abs(exact.imag())) < Limits::max())) continue;
    const long double error =
        std::abs(Wide(actual[i]) - exact) / std::max<long double>(std::abs(exact), Limits::min()) / Limits::epsilon();
    if (error > worst || std::isnan(error)) std::tie(worst, worst_at) = std::pair(error, i);
  }
  std::cout << name << ' ' << name_of(result.dtype()) << ": " << worst << " epsilons\n";
  EXPECT_LE(worst, 4) << "at " << stack(inputs, 1)[worst_at] << ", which gave " << result[worst_at];
}

template <class T>
void expect_accurate(const ComplexCase& function) {
  const auto z = points<T>(1);
  expect_within_4_epsilons<T>(
      function.name, [&](const Arrays& in) { return function.ours(in[0]); }, {array(z)},
      [&](std::size_t i) { return function.exact(Wide(z[i])); });
}

template <class T>
void expect_accurate_division() {
  const auto z = points<T>(1);
  const auto w = points<T>(10);
  expect_within_4_epsilons<T>(
      "divide", [](const Arrays& in) { return in[0] / in[1]; }, {array(z), array(w)},
      [&](std::size_t i) { return Wide(z[i]) / Wide(w[i]); });
}

class ComplexFunctionTest : public testing::TestWithParam<ComplexCase> {};

TEST_P(ComplexFunctionTest, IsWithinItsBoundInC64) { expect_accurate<float>(GetParam()); }
TEST_P(ComplexFunctionTest, IsWithinItsBoundInC128) { expect_accurate<double>(GetParam()); }

TEST_P(ComplexFunctionTest, HasTheSignedZerosOfCOnTheAxes) {
  for (const double a : {0.0, -0.0, 0.25, -0.25, 2.0, -2.0}) {
    for (const std::complex<double> z : {std::complex(a, 0.0), {a, -0.0}, {0.0, a}, {-0.0, a}}) {
      const auto found = GetParam().ours(z).item<std::complex<double>>();
      // C has neither of these, and on the real axis they must commute with conjugation.
      const bool in_c = GetParam().exact != exact_expm1 && GetParam().exact != exact_log1p;
      const Wide exact =
          in_c ? GetParam().exact(Wide(z)) : std::conj(GetParam().ours(std::conj(z)).item<std::complex<double>>());
      EXPECT_EQ(std::signbit(found.real()), std::signbit(exact.real())) << z;
      EXPECT_EQ(std::signbit(found.imag()), std::signbit(exact.imag())) << z;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, ComplexFunctionTest,
                         testing::Values(ComplexCase{"sqrt", sqrt, [](Wide z) { return std::sqrt(z); }},
                                         ComplexCase{"exp", exp, [](Wide z) { return std::exp(z); }},
                                         ComplexCase{"expm1", expm1, exact_expm1},
                                         ComplexCase{"log", log, [](Wide z) { return std::log(z); }},
                                         ComplexCase{"log1p", log1p, exact_log1p},
                                         ComplexCase{"sin", sin, [](Wide z) { return std::sin(z); }},
                                         ComplexCase{"cos", cos, [](Wide z) { return std::cos(z); }},
                                         ComplexCase{"sinh", sinh, [](Wide z) { return std::sinh(z); }},
                                         ComplexCase{"cosh", cosh, [](Wide z) { return std::cosh(z); }},
                                         ComplexCase{"tanh", tanh, [](Wide z) { return std::tanh(z); }}),
                         [](const auto& named) { return named.param.name; });

TEST(ComplexDivision, IsWithinItsBoundInC64) { expect_accurate_division<float>(); }
TEST(ComplexDivision, IsWithinItsBoundInC128) { expect_accurate_division<double>(); }

}  // namespace
}  // namespace cotan::test
