#include "gradbench/evals/descent.h"

namespace gradbench {
namespace {

constexpr double kFirstRate = 1e-5;
constexpr double kTolerance = 1e-5;
/// The rate doubles after so many accepted steps in a row, and halves at a rejected one.
constexpr int kStreak = 10;

struct Descent {
  ct::Array x, cost, slope;
  ct::Array rate, streak;
};
COTAN_TREE(Descent, x, cost, slope, rate, streak)

}  // namespace

ct::Array gradient(Mode mode, const Cost& cost, const ct::Array& x) {
  return mode == Mode::forward ? ct::jacfwd(cost)(x) : ct::grad(cost)(x);
}

ct::Array argmin(Mode mode, const Cost& cost, const ct::Array& start) {
  const auto is_moving = [](const Descent& now) {
    const ct::Array steepness = ct::norm(now.slope);
    return (steepness > kTolerance) & (now.rate * steepness > kTolerance);
  };
  const auto step = [&](const Descent& now) {
    const ct::Array x = now.x - now.rate * now.slope;
    const ct::Array value = cost(x);
    const auto accept = [&] {
      const ct::Array faster = now.streak + 1 == kStreak;
      return Descent{x, value, gradient(mode, cost, x), ct::where(faster, 2 * now.rate, now.rate),
                     ct::where(faster, 0, now.streak + 1)};
    };
    return ct::cond(value < now.cost, accept, [&] { return Descent{now.x, now.cost, now.slope, now.rate / 2, 0}; });
  };
  return ct::while_loop(is_moving, step, Descent{start, cost(start), gradient(mode, cost, start), kFirstRate, 0}).x;
}

}  // namespace gradbench
