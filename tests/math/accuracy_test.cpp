// The elementary functions against MPFR. COTAN_TEST_SAMPLES sets how many inputs each region gets.
#include <mpfr.h>

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <numbers>
#include <random>

#include "support/arrays.h"

namespace cotan::test {
namespace {

class Real {
 public:
  explicit Real(double value = 0) {
    mpfr_init2(value_, 128);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(value_); }
  operator mpfr_ptr() { return value_; }

 private:
  mpfr_t value_;
};

/// In units of the last place of the exact value. A wrong NaN, infinity or sign of zero is an infinite error.
template <class T>
double error_in_ulps(T actual, mpfr_ptr exact) {
  using Limits = std::numeric_limits<T>;
  const auto nearest = static_cast<T>(mpfr_get_d(exact, MPFR_RNDN));
  if (std::isnan(nearest)) return std::isnan(actual) ? 0 : kInf;
  if (std::isnan(actual) || std::signbit(actual) != std::signbit(nearest)) return kInf;
  if (std::isinf(nearest) || mpfr_zero_p(exact) != 0) return actual == nearest ? 0 : kInf;
  const mpfr_exp_t last_place = std::max<mpfr_exp_t>(mpfr_get_exp(exact), Limits::min_exponent) - Limits::digits;
  Real difference;
  mpfr_sub_d(difference, exact, actual, MPFR_RNDN);
  mpfr_div_2si(difference, difference, last_place, MPFR_RNDN);
  return std::abs(mpfr_get_d(difference, MPFR_RNDN));
}

int sample_count() {
  const char* given = std::getenv("COTAN_TEST_SAMPLES");
  return given == nullptr ? 4000 : std::stoi(given);
}

template <class T>
class Sampler {  // NOLINT(bugprone-random-generator-seed): a run must repeat.
 public:
  double uniform(double low, double high) { return low + (high - low) * std::ldexp(random_() >> 11, -53); }

  T any_bits() {
    return std::bit_cast<T>(static_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(random_()));
  }

  /// With a magnitude between 2^low and 2^high.
  double any_scale(double low, double high) { return std::exp2(uniform(low, high)) * (random_() % 2 == 0 ? 1 : -1); }

  static std::vector<T> special_values() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> values{0,
                          0.5,
                          1,
                          2,
                          2.5,
                          3,
                          0x1p18,
                          0x1p40,
                          Limits::denorm_min(),
                          Limits::min(),
                          Limits::max(),
                          2 / Limits::epsilon() - 1,
                          Limits::infinity(),
                          Limits::quiet_NaN()};
    for (const T value : std::vector(values)) values.push_back(-value);
    return values;
  }

  std::vector<T> whole_range() {
    const double underflow = std::log(std::numeric_limits<T>::denorm_min());
    std::vector<T> values = special_values();
    // The f32 and the f64 that lie nearest to a multiple of pi / 2, for their size.
    values.push_back(static_cast<T>(sizeof(T) == 4 ? std::ldexp(16367173, 72) : std::ldexp(6381956970095103, 797)));
    for (int i = sample_count(); i > 0; --i) {
      const double near_right_angle = std::round(any_scale(0, sizeof(T) == 4 ? 22 : 44)) * (std::numbers::pi / 2);
      for (const double value : {uniform(-1, 1), uniform(-7, 7), uniform(underflow - 2, 2 - underflow),
                                 any_scale(-60, 60), 1 + any_scale(-50, 0), any_scale(-50, 0) - 1, near_right_angle}) {
        values.push_back(static_cast<T>(value));
      }
      values.push_back(any_bits());
    }
    return values;
  }

 private:
  std::mt19937_64 random_;
};

/// Also expects compiled code to give the bits that are measured.
template <class T>
void expect_within(double bound, const char* name, const ListFunction& f, const std::vector<std::vector<T>>& inputs,
                   const std::function<void(mpfr_ptr result, std::size_t i)>& reference) {
  Arrays operands;
  for (const std::vector<T>& values : inputs) operands.push_back(array(values));
  const Array result = f(operands);
  EXPECT_TRUE(identical(jit(f)(operands), result));

  double worst = 0;
  std::size_t worst_at = 0;
  const std::vector<T> actual = result.to_vector<T>();
  for (std::size_t i = 0; i < actual.size(); ++i) {
    Real exact;
    reference(exact, i);
    if (const double error = error_in_ulps(actual[i], exact); error > worst)
      std::tie(worst, worst_at) = std::pair(error, i);
  }
  std::cout << name << ' ' << name_of(dtype_of<T>()) << ": " << worst << " ULP\n";
  EXPECT_LE(worst, bound) << "at " << stack(operands, 1)[worst_at] << ", which gave " << result[worst_at];
}

int exact_sigmoid(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_neg(y, x, rounding);
  mpfr_exp(y, y, rounding);
  mpfr_add_ui(y, y, 1, rounding);
  return mpfr_ui_div(y, 1, y, rounding);
}

int exact_softplus(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  if (mpfr_cmp_ui(x, 1000) > 0) return mpfr_set(y, x, rounding);  // Even MPFR's exp would overflow further on.
  mpfr_exp(y, x, rounding);
  return mpfr_log1p(y, y, rounding);
}

struct Function {
  const char* name;
  Array (*ours)(const Operand&);
  int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  double bound;
  std::vector<double> smooth_at = {-4.0, -1.0, -0.3, 0.0, 0.7, 1.0, 2.5};
};

template <class T>
void expect_accurate(const Function& function) {
  const std::vector<T> x = Sampler<T>().whole_range();
  expect_within<T>(
      function.bound, function.name, [&](const Arrays& in) { return function.ours(in[0]); }, {x},
      [&](mpfr_ptr y, std::size_t i) { function.exact(y, Real(x[i]), MPFR_RNDN); });
}

class ElementaryFunction : public testing::TestWithParam<Function> {};

TEST_P(ElementaryFunction, IsWithinItsBoundOverAllOfF32) { expect_accurate<float>(GetParam()); }
TEST_P(ElementaryFunction, IsWithinItsBoundOverAllOfF64) { expect_accurate<double>(GetParam()); }

TEST_P(ElementaryFunction, HasDerivativesThatMatchFiniteDifferencesToThirdOrder) {
  EXPECT_NO_THROW(check_grad(GetParam().ours, array(GetParam().smooth_at), {.order = 3}));
}

INSTANTIATE_TEST_SUITE_P(
    Each, ElementaryFunction,
    testing::Values(Function{"exp", exp, mpfr_exp, 1.5}, Function{"log", log, mpfr_log, 1.5, {0.5, 1, 2, 30}},
                    Function{"sin", sin, mpfr_sin, 1.5}, Function{"cos", cos, mpfr_cos, 1.5},
                    Function{"expm1", expm1, mpfr_expm1, 4}, Function{"log1p", log1p, mpfr_log1p, 4, {0.5, 1, 2, 30}},
                    Function{"tanh", tanh, mpfr_tanh, 4}, Function{"erf", erf, mpfr_erf, 4},
                    Function{"atan", atan, mpfr_atan, 4}, Function{"sinh", sinh, mpfr_sinh, 4},
                    Function{"cosh", cosh, mpfr_cosh, 4}, Function{"tan", tan, mpfr_tan, 4},
                    Function{"cbrt", cbrt, mpfr_cbrt, 4, {-3, -0.5, 0.2, 8}},
                    Function{"asin", asin, mpfr_asin, 4, {-0.7, 0, 0.3}},
                    Function{"acos", acos, mpfr_acos, 4, {-0.7, 0, 0.3}}, Function{"asinh", asinh, mpfr_asinh, 4},
                    Function{"acosh", acosh, mpfr_acosh, 4, {1.5, 30}},
                    Function{"atanh", atanh, mpfr_atanh, 4, {-0.7, 0, 0.3}}, Function{"erfc", erfc, mpfr_erfc, 8},
                    Function{"sigmoid", sigmoid, exact_sigmoid, 4}, Function{"softplus", softplus, exact_softplus, 4}),
    [](const auto& named) { return named.param.name; });

template <class T>
void expect_accurate_pow() {
  Sampler<T> sampler;
  std::vector<T> x;
  std::vector<T> y;
  const auto add = [&](double base, double exponent) {
    x.push_back(static_cast<T>(base));
    y.push_back(static_cast<T>(exponent));
  };
  for (const T base : sampler.special_values()) {
    for (const T exponent : sampler.special_values()) add(base, exponent);
  }
  const double underflow = std::log(std::numeric_limits<T>::denorm_min());
  for (int i = sample_count(); i > 0; --i) {
    // Exponents that spread the results over the whole range, which is where the logarithm's error is magnified most.
    for (const double base :
         {sampler.uniform(0.5, 2), 1 + sampler.any_scale(-40, -1), std::abs(+sampler.any_bits()) + 0.0}) {
      add(base, sampler.uniform(underflow - 2, 2 - underflow) / std::log(static_cast<T>(base)));
    }
    const double whole = std::round(sampler.uniform(-40, 40));
    add(sampler.uniform(-9, 9), whole);
    const T bits = sampler.any_bits();
    add(sampler.any_bits(), bits);
  }
  expect_within<T>(
      4, "pow", [](const Arrays& in) { return pow(in[0], in[1]); }, {x, y},
      [&](mpfr_ptr result, std::size_t i) { mpfr_pow(result, Real(x[i]), Real(y[i]), MPFR_RNDN); });
}

TEST(Pow, IsWithinItsBoundOverAllOfF32) { expect_accurate_pow<float>(); }
TEST(Pow, IsWithinItsBoundOverAllOfF64) { expect_accurate_pow<double>(); }

template <class T>
void expect_accurate_polar_coordinates() {
  Sampler<T> sampler;
  std::vector<T> x;
  std::vector<T> y;
  const auto add = [&](double across, double up) {
    x.push_back(static_cast<T>(across));
    y.push_back(static_cast<T>(up));
  };
  for (const T across : sampler.special_values()) {
    for (const T up : sampler.special_values()) add(across, up);
  }
  for (int i = sample_count(); i > 0; --i) {
    const double ordinary = sampler.uniform(-2, 2);
    add(ordinary, sampler.uniform(-2, 2));
    const T bits = sampler.any_bits();
    add(bits, sampler.any_bits());
    add(bits, bits * sampler.any_scale(-3, 3));
    add(bits, bits * sampler.any_scale(-60, 60));
  }
  expect_within<T>(
      4, "atan2", [](const Arrays& in) { return atan2(in[0], in[1]); }, {y, x},
      [&](mpfr_ptr result, std::size_t i) { mpfr_atan2(result, Real(y[i]), Real(x[i]), MPFR_RNDN); });
  expect_within<T>(
      1.5, "hypot", [](const Arrays& in) { return hypot(in[0], in[1]); }, {x, y},
      [&](mpfr_ptr result, std::size_t i) { mpfr_hypot(result, Real(x[i]), Real(y[i]), MPFR_RNDN); });
}

TEST(PolarCoordinates, AreWithinTheirBoundsOverAllOfF32) { expect_accurate_polar_coordinates<float>(); }
TEST(PolarCoordinates, AreWithinTheirBoundsOverAllOfF64) { expect_accurate_polar_coordinates<double>(); }

TEST(PolarCoordinates, HaveDerivativesThatMatchFiniteDifferencesToThirdOrderOnTheAxesToo) {
  const auto both = [](const Array& x, const Array& y) { return std::pair(hypot(x, y), atan2(y, x)); };
  EXPECT_NO_THROW(
      check_grad(both, std::tuple(array({0.7, 0.0, -2.0, 1.0}), array({-1.5, 2.0, 1.0, 0.0})), {.order = 3}));
}

TEST(Pow, IsExactOnSmallWholeNumbers) {
  const Array bases = arange(-20, 21);
  for (const DType dtype : {f32, f64}) {
    for (int exponent = 0; exponent <= 5; ++exponent) {
      EXPECT_TRUE(identical(pow(astype(bases, dtype), exponent + 0.0), astype(pow(bases, exponent), dtype)));
    }
  }
}

TEST(Pow, HasDerivativesThatMatchFiniteDifferencesToThirdOrder) {
  const auto power = [](const Array& x, const Array& y) { return pow(x, y); };
  EXPECT_NO_THROW(
      check_grad(power, std::tuple(array({0.7, 1.0, 2.0, 4.0}), array({-1.5, 2.0, 1.0, 0.0})), {.order = 3}));
}

}  // namespace
}  // namespace cotan::test
