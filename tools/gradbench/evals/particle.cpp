// Placing one of two fixed charges so that a third, which they deflect, crosses the x axis at the origin.
#include "gradbench/evals/descent.h"

namespace gradbench {
namespace {

constexpr double kTimeStep = 0.1;

struct Particle {
  ct::Array position, velocity;
};
COTAN_TREE(Particle, position, velocity)

ct::Array distance(const ct::Array& a, const ct::Array& b) { return ct::sqrt(ct::sum(ct::square(a - b))); }

/// The square of where the path crosses the axis, by Euler's method. `w` lowers the first charge.
ct::Array miss(Mode mode, const ct::Array& w) {
  const ct::Array movable = ct::stack({10, 10 - w});
  const auto potential = [&](const ct::Array& x) {
    return 1 / distance(x, movable) + 1 / distance(x, ct::array({10., 0.}));
  };
  const auto stays_above = [](const Particle& p) { return p.position[1] + kTimeStep * p.velocity[1] > 0; };
  const auto advance = [&](const Particle& p) {
    return Particle{p.position + kTimeStep * p.velocity,
                    p.velocity - kTimeStep * gradient(mode, potential, p.position)};
  };
  const auto [x, v] = ct::while_loop(stays_above, advance, Particle{ct::array({0., 8.}), ct::array({0.75, 0.})});
  return ct::square(x[0] - x[1] / v[1] * v[0]);
}

Workload aim(const Input& input, Mode outer, Mode inner) {
  const Cost cost = [inner](const ct::Array& w) { return miss(inner, w); };
  return workload([=](const ct::Array& start) { return argmin(outer, cost, start); }, input.array("w", {}));
}

}  // namespace

Eval particle() { return in_all_modes<aim>(); }

}  // namespace gradbench
