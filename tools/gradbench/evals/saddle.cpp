// The saddle point of |x|^2 - |y|^2, by a descent on x that differentiates through an ascent on y.
#include "gradbench/evals/descent.h"

namespace gradbench {
namespace {

ct::Array payoff(const ct::Array& x, const ct::Array& y) { return ct::sum(ct::square(x)) - ct::sum(ct::square(y)); }

ct::Array best_reply(Mode mode, const ct::Array& x, const ct::Array& start) {
  return argmin(mode, [&](const ct::Array& y) { return -payoff(x, y); }, start);
}

ct::Array saddle_point(Mode outer, Mode inner, const ct::Array& start) {
  const ct::Array x =
      argmin(outer, [&](const ct::Array& at) { return payoff(at, best_reply(inner, at, start)); }, start);
  return ct::concatenate({x, best_reply(outer, x, start)});
}

Workload search(const Input& input, Mode outer, Mode inner) {
  return workload([=](const ct::Array& start) { return saddle_point(outer, inner, start); }, input.array("start", {2}));
}

}  // namespace

Eval saddle() { return in_all_modes<search>(); }

}  // namespace gradbench
