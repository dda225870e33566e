// The logarithm of the gamma function, and its derivatives. They compute in f64, and reflect negative arguments.
#include <numbers>

#include "math/float_tools.h"
#include "math/math.h"
#include "math/special.h"
#include "ops/function.h"
#include "ops/support.h"

namespace cotan::ir {
namespace math {
namespace {

using std::numbers::pi;

/// B_2, B_4, ...
constexpr std::array kBernoulli{1.0 / 6,       -1.0 / 30, 1.0 / 42,      -1.0 / 30,     5.0 / 66,
                                -691.0 / 2730, 7.0 / 6,   -3617.0 / 510, 43867.0 / 798, -174611.0 / 330};
/// From here on, the series in those numbers reach the last digit.
constexpr int kAsymptotic = 10;

/// pi x, less a multiple of pi.
Value reduced_angle(Value x) { return (x - rint(x)) * pi; }

/// For x >= 0. Below the asymptotic range it steps to within a half of 2, where a polynomial has the function's zero.
Value log_gamma_of_positive(Value x) {
  const Value whole = rint(x);
  const Value offset = x - whole;
  const Value at_two = offset * polynomial(offset, special_constants().lgamma);
  Value factors = select(less(whole, 1), fma(x, x, x), select(less(whole, 2), x, 1));
  for (int k = 2; k < kAsymptotic; ++k) factors = select(less(k, whole), factors * (offset + k), factors);
  const Value is_large = less(kAsymptotic, x);
  const Value logarithm = log(select(is_large, x, factors));
  const Value small = at_two + select(less(whole, 2), -logarithm, logarithm);

  Coefficients series;
  for (int k = 1; const double bernoulli : kBernoulli) {
    series.push_back(bernoulli / (2 * k * (2 * k - 1)));
    ++k;
  }
  constexpr double kHalfLogOfTwoPiLessHalf = 0.41893853320467274178;
  const Value reciprocal = 1 / x;
  const Value correction = fma(polynomial(reciprocal * reciprocal, series), reciprocal, kHalfLogOfTwoPiLessHalf);
  const Value count = x - 0.5;
  return select(is_large, fma(count, logarithm - 1, correction), small);
}

struct Lgamma {
  static constexpr std::string_view name = "lgamma";

  static Value define(Value given) {
    const Value x = convert(given, f64);
    const Value size = abs(x);
    const Value positive = log_gamma_of_positive(size);
    const Value reflected = -log(abs(sin(reduced_angle(x))) * (size / pi)) - positive;
    // That product underflows near 0, where the two sides agree.
    const Value result = select(less(x, -0x1p-60), reflected, positive);
    return convert(select(equal(size, kInfinity), size, result), given.dtype());
  }

  static Tangent jvp(const Primals& p, Tangent dx) { return dx * digamma(p[0]); }
};

Value power_of(Value x, int64_t exponent) {
  Value power = x;
  for (int64_t i = 1; i < exponent; ++i) power = power * x;
  return power;
}

/// For x >= 0: the first terms of the sum of 1 / (x + k)^(order + 1), and Euler and Maclaurin's formula for the rest.
Value polygamma_of_positive(int64_t order, Value x) {
  const int64_t terms = kAsymptotic + 2 * order;
  const Value shifted = x + terms;
  const Value reciprocal = 1 / shifted;
  Coefficients series;
  double rising = 1;  // (2k + order - 1)! / ((2k)! order!)
  for (int64_t k = 1; const double bernoulli : kBernoulli) {
    rising *= static_cast<double>((2 * k + order - 1) * (k == 1 ? 1 : 2 * k + order - 2)) /
              static_cast<double>(2 * k * (2 * k - 1));
    series.push_back(bernoulli * rising);
    ++k;
  }
  const Value rest = fma(polynomial(reciprocal * reciprocal, series), reciprocal, 0.5);
  Value sum = rest * power_of(reciprocal, order + 1);
  for (int64_t k = terms; k-- > 0;) sum = sum + power_of(1 / (x + k), order + 1);
  if (order == 0) return log(shifted) - sum;
  double factor = -1;
  for (int64_t i = 1; i <= order; ++i) factor *= static_cast<double>(-i);
  return (sum + power_of(reciprocal, order) / order) * factor;
}

/// The derivative of pi cot(pi x) of this order, which is a polynomial in that cotangent.
Value cotangent_derivative(int64_t order, Value x) {
  Coefficients now{0, pi};
  for (int64_t i = 0; i < order; ++i) {
    Coefficients next(now.size() + 1);
    for (std::size_t k = 1; k < now.size(); ++k) {
      for (const std::size_t power : {k - 1, k + 1}) next[power] -= pi * static_cast<double>(k) * now[k];
    }
    now = std::move(next);
  }
  return polynomial(1 / tan(reduced_angle(x)), now);
}

struct Polygamma final : ElementwiseComposite {
  int64_t order;

  explicit Polygamma(int64_t order) : order(order) {}
  std::string_view name() const override { return order == 0 ? "digamma" : "polygamma"; }
  std::string attributes() const override { return order == 0 ? "" : fmt::format("order={}", order); }

  Values expand(std::span<const Value> operands) const override {
    const Value x = convert(operands[0], f64);
    const Value is_negative = less(x, 0);
    const Value positive = polygamma_of_positive(order, select(is_negative, 1 - x, x));
    const Value pole = cotangent_derivative(order, x);
    // At a pole the sign is that of neither side, unless both have the same.
    const Value is_pole = equal(x, floor(x));
    const Value reflected =
        select(is_pole, order % 2 == 0 ? kNaN : kInfinity, (order % 2 == 0 ? positive : -positive) - pole);
    return {convert(select(is_negative, reflected, positive), operands[0].dtype())};
  }

  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override {
    return {tangents[0] * polygamma(order + 1, p[0])};
  }
};

}  // namespace
}  // namespace math

Value lgamma(Value x) { return call<math::Lgamma>(x); }
Value digamma(Value x) { return polygamma(0, x); }

Value polygamma(int64_t order, Value x) {
  constexpr int64_t kHighestOrder = 20;
  if (order < 0 || order > kHighestOrder)
    fail("polygamma: the order must be from 0 to {}, not {}", kHighestOrder, order);
  return in_single_precision(std::array{x}, std::make_shared<math::Polygamma>(order));
}

std::optional<int64_t> polygamma_order(const Op& op) {
  const auto* found = op.as<math::Polygamma>();
  return found == nullptr ? std::nullopt : std::optional(found->order);
}

}  // namespace cotan::ir
