// The chain y0' = x0, yi' = xi y(i-1), integrated from zero by steps of the classical Runge-Kutta method.
#include "gradbench/evals/eval.h"

namespace gradbench {
namespace {

constexpr double kEndTime = 2;

ct::Array solve(const ct::Array& x, std::int64_t steps) {
  const double h = kEndTime / static_cast<double>(steps);
  const auto slope = [&](const ct::Array& y) { return x * ct::pad(y[ct::slice(0, -1)], {{1, 0}}, 1); };
  const auto step = [&](const ct::Array& /*i*/, const ct::Array& y) {
    const ct::Array k1 = slope(y);
    const ct::Array k2 = slope(y + h / 2 * k1);
    const ct::Array k3 = slope(y + h / 2 * k2);
    const ct::Array k4 = slope(y + h * k3);
    return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
  };
  return ct::for_loop(0, steps, step, ct::zeros_like(x));
}

ct::Array last_component(const ct::Array& x, std::int64_t steps) { return solve(x, steps)[-1]; }

template <class F>
Workload on(const Input& input, F f) {
  return workload(f, input.array("x", {-1}), ct::Static{input.size("s")});
}

}  // namespace

Eval ode() {
  return {{"primal", [](const Input& input) { return on(input, solve); }},
          {"gradient", [](const Input& input) { return on(input, ct::grad(last_component)); }}};
}

}  // namespace gradbench
