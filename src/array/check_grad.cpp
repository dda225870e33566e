// Checking derivatives against central differences along seeded random directions.
#include <cotan/creation.h>
#include <cotan/elementwise.h>
#include <cotan/manipulation.h>
#include <cotan/reduction.h>
#include <cotan/transforms.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "array/tracing.h"
#include "base/complex.h"
#include "base/lists.h"

namespace cotan::detail {
namespace {

constexpr std::array kStepFactors = {1.0, 1e-2, 1e3};
constexpr std::array kPartNames = {" (real part)", " (imaginary part)"};

/// The elements, or the real and imaginary part of each in turn.
std::vector<double> floats_of(const Array& x) {
  return (is_complex(x.dtype()) ? stack({real(x), imag(x)}, -1) : x).to_vector();
}

class Checker {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a check must repeat.
  explicit Checker(const CheckGradOptions& options) : options_(options) {}

  /// `modes` names the transforms that `f` has been through, the outermost first.
  void check(const FlatFunction& f, const Arrays& x, int order, const std::string& modes) {
    if (order <= 0) return;
    const Arrays direction = random_like(x);
    const auto [y, forward] = jvp(f, x, direction, Where());
    const Arrays weights = random_like(y);
    const FlatFunction pulled_back = [&](const Arrays& at) { return vjp(f, at, Where()).second(weights); };
    const FlatFunction pushed_forward = [&](const Arrays& at) { return jvp(f, at, direction, Where()).second; };

    // No one step suits every scale: a large one is bent by curvature, and a small one drowned by rounding.
    const std::vector<Arrays> estimates = mapped(
        kStepFactors, [&](double factor) { return central_difference(f, x, direction, factor * options_.step); });
    for (std::size_t i = 0; i < y.size(); ++i) {
      if (!is_inexact(y[i].dtype())) continue;
      compare(forward[i], mapped(estimates, [&](const Arrays& estimate) { return estimate[i]; }),
              fmt::format("the jvp{} of result {}", modes, i));
    }
    compare(inner_product(pulled_back(x), direction), {inner_product(weights, forward)}, "the vjp" + modes);
    check(pushed_forward, x, order - 1, " of the jvp" + modes);
    check(pulled_back, x, order - 1, " of the vjp" + modes);
  }

 private:
  /// Zeros stand in for what is not a float.
  Arrays random_like(const Arrays& arrays) {
    Arrays result;
    for (const Array& x : arrays) {
      const auto draw = [&] {
        std::vector<double> values(x.size());
        // Not a std:: distribution, whose values differ between standard libraries.
        if (is_inexact(x.dtype())) std::ranges::generate(values, [&] { return std::ldexp(random_(), -31) - 1; });
        return reshape(array(values, part_type(x.dtype())), x.shape());
      };
      const Array first = draw();
      result.push_back(is_complex(x.dtype()) ? complex(first, draw()) : first);
    }
    return result;
  }

  Arrays central_difference(const FlatFunction& f, const Arrays& x, const Arrays& direction, double size) const {
    const auto at = [&](double step) {
      const Arrays moved = tree_map([&](const Array& a, const Array& d) { return a + step * d; }, x, direction);
      const Callback callback;
      return f(moved);
    };
    return tree_map(
        [&](const Array& a, const Array& b) { return (astype(a, promote_types(a.dtype(), f64)) - b) / (2 * size); },
        at(size), at(-size));
  }

  static Array inner_product(const Arrays& a, const Arrays& b) {
    Array total = 0.0;
    for (std::size_t i = 0; i < a.size(); ++i) total += sum(real(conj(a[i]) * b[i]));
    return total;
  }

  /// Each element must match one of the estimates.
  void compare(const Array& derivative, const Arrays& estimates, const std::string& what) const {
    const std::vector<double> found = floats_of(derivative);
    const auto expected = mapped(estimates, floats_of);
    const std::size_t parts = is_complex(derivative.dtype()) ? 2 : 1;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const auto matches = [&](const std::vector<double>& estimate) {
        return std::abs(found[i] - estimate[i]) <=
               options_.tolerance * std::max(1.0, std::min(std::abs(found[i]), std::abs(estimate[i])));
      };
      if (std::ranges::any_of(expected, matches)) continue;
      refuse(
          "{} is {} at element {}{}, but finite differences give {}; if the function is badly scaled here, set .step "
          "or "
          ".tolerance",
          what, found[i], i / parts, parts == 1 ? "" : kPartNames[i % 2], expected[0][i]);
    }
  }

  CheckGradOptions options_;
  std::mt19937 random_;
};

}  // namespace

void check_grad(const FlatFunction& f, const Arrays& primals, const CheckGradOptions& options, Where where) {
  const Call call("check_grad", where);
  for (const Array& x : primals) {
    if (part_type(tensor_of(x).type.dtype) != f64) refuse("finite differences need f64, not {}", describe(x));
  }
  Checker(options).check(f, primals, options.order, "");
}

}  // namespace cotan::detail
