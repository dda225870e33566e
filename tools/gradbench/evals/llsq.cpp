// The least-squares error of a polynomial against the sign function, at n points of [-1, 1].
#include "gradbench/evals/eval.h"

namespace gradbench {
namespace {

ct::Array squared_error(const ct::Array& coefficients, std::int64_t n) {
  const ct::Array t = ct::arange(n, ct::f64) * 2 / (n - 1) - 1;
  const auto horner = [&](const ct::Array& value, const ct::Array& coefficient) {
    return std::pair(value * t + coefficient, ct::none);
  };
  const ct::Array polynomial = ct::scan(horner, ct::zeros_like(t), coefficients, {.reverse = true}).first;
  return ct::sum(ct::square(ct::sign(t) - polynomial)) / 2;
}

template <class F>
Workload on(const Input& input, F f) {
  return workload(f, input.array("x", {-1}), ct::Static{input.size("n")});
}

}  // namespace

Eval llsq() {
  return {{"primal", [](const Input& input) { return on(input, squared_error); }},
          {"gradient", [](const Input& input) { return on(input, ct::grad(squared_error)); }}};
}

}  // namespace gradbench
