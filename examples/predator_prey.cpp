// Fits the four rates of a predator-prey model to observed populations, by differentiating through an adaptive
// Runge-Kutta solver. How many steps it takes depends on the rates, and nothing here bounds that number.
#include <cotan/cotan.h>

#include <iostream>

namespace {

namespace ct = cotan;

constexpr int kObservations = 16;
constexpr double kInterval = 0.25;
constexpr double kTolerance = 1e-8;
constexpr int kMostIterations = 200;

/// The Lotka-Volterra equations for y = (prey, predators).
ct::Array growth(const ct::Array& rates, const ct::Array& y) {
  return y * ct::stack({rates[0] - rates[1] * y[1], rates[2] * y[0] - rates[3]});
}

struct Solver {
  ct::Array y;
  ct::Array step;  ///< The size of the next one to try.
  ct::Array time_left;
};
COTAN_TREE(Solver, y, step, time_left)

/// One try of the Bogacki-Shampine pair, which is kept if its error is small enough.
Solver try_step(const ct::Array& rates, const Solver& now) {
  const ct::Array h = ct::minimum(now.step, now.time_left);
  const ct::Array k1 = growth(rates, now.y);
  const ct::Array k2 = growth(rates, now.y + h / 2 * k1);
  const ct::Array k3 = growth(rates, now.y + 3 * h / 4 * k2);
  const ct::Array y = now.y + h / 9 * (2 * k1 + 3 * k2 + 4 * k3);
  const ct::Array error = ct::norm(h / 72 * (-5 * k1 + 6 * k2 + 8 * k3 - 9 * growth(rates, y))) / kTolerance;
  // The sizes of the steps are no part of the solution, so they get no derivative.
  const ct::Array step = ct::stop_gradient(h * ct::clip(0.9 * ct::pow(error, -1.0 / 3), 0.2, 5));
  return ct::cond(
      error > 1, [&] { return Solver{now.y, step, now.time_left}; },
      [&] { return Solver{y, step, now.time_left - h}; });
}

/// The populations after each interval: [kObservations,2].
ct::Array simulate(const ct::Array& rates) {
  const auto advance = [&](const Solver& start, std::nullopt_t /*no input*/) {
    const Solver end = ct::while_loop([](const Solver& now) { return now.time_left > 0; },
                                      [&](const Solver& now) { return try_step(rates, now); }, start);
    return std::pair(Solver{end.y, end.step, kInterval}, end.y);
  };
  return ct::scan(advance, Solver{ct::array({2., 1.}), 0.01, kInterval}, ct::none, {.length = kObservations}).second;
}

/// The unknowns are the logs of the rates, which keeps them positive.
ct::Array misfit(const ct::Array& log_rates, const ct::Array& observed) {
  return ct::mean(ct::square(ct::log(simulate(ct::exp(log_rates)) / observed)));
}

/// Minimises the misfit by BFGS, halving each step until it descends.
ct::Array fit(ct::Array x, const ct::Array& observed) {
  const auto evaluate = ct::jit(ct::value_and_grad(misfit));
  auto [value, slope] = evaluate(x, observed);
  ct::Array inverse_curvature = ct::eye(x.size());
  for (int i = 0; i < kMostIterations && ct::norm(slope) > 1e-7; ++i) {
    if (i % 5 == 0) std::cout << "iteration " << i << ": misfit " << value.item() << '\n';
    ct::Array move = -ct::matmul(inverse_curvature, slope);
    move /= ct::maximum(ct::norm(move), 1);
    auto next = evaluate(x + move, observed);
    while (!(next.first <= value)) next = evaluate(x + (move /= 2), observed);

    const ct::Array change = next.second - slope;
    if (const ct::Array curvature = ct::dot(move, change); curvature > 0) {
      const ct::Array projection = ct::eye(x.size()) - ct::outer(move, change) / curvature;
      inverse_curvature = ct::matmul(ct::matmul(projection, inverse_curvature), ct::transpose(projection)) +
                          ct::outer(move, move) / curvature;
    }
    x += move;
    std::tie(value, slope) = next;
  }
  return x;
}

}  // namespace

int main() try {
  const ct::Array truth = ct::array({1.5, 1.0, 0.75, 2.0});
  const ct::Array rates = ct::exp(fit(ct::zeros({4}), ct::jit(simulate)(truth)));
  std::cout << "true rates   " << truth << "\nfitted rates " << rates << '\n';
  return ct::all(ct::abs(rates - truth) < 1e-4) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
