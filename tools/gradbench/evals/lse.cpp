// log(sum(exp(x))), written out. The shift that keeps exp from overflowing cancels, so it needs no derivative.
#include "gradbench/evals/eval.h"

namespace gradbench {
namespace {

ct::Array log_sum_exp(const ct::Array& x) {
  const ct::Array peak = ct::stop_gradient(ct::max(x));
  return peak + ct::log(ct::sum(ct::exp(x - peak)));
}

}  // namespace

Eval lse() {
  return {{"primal", [](const Input& input) { return workload(log_sum_exp, input.array("x", {-1})); }},
          {"gradient", [](const Input& input) { return workload(ct::grad(log_sum_exp), input.array("x", {-1})); }}};
}

}  // namespace gradbench
