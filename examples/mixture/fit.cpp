#include "mixture/fit.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace mixture {
namespace {

constexpr double kLearningRate = 0.05;
constexpr double kMomentumDecay = 0.9;
constexpr double kEnergyDecay = 0.99;
/// The weight of a prior that keeps a component from collapsing onto a single point.
constexpr double kShrinkage = 1e-3;

ct::Array precision_factors(const Model& model) {
  return ct::where(ct::eye(model.means.shape(1), ct::boolean), ct::exp(model.factors), ct::tril(model.factors));
}

/// The log of weight times density, for each component and point: [k,n].
ct::Array joint_log_density(const Model& model, const ct::Array& x) {
  const auto component = [&](const ct::Array& mean, const ct::Array& q) {
    const ct::Array whitened = ct::matmul(x - mean, ct::transpose(q));
    return ct::sum(ct::log(ct::diag(q))) - ct::sum(ct::square(whitened), 1) / 2;
  };
  const double normaliser = static_cast<double>(x.shape(1)) * std::log(2 * std::numbers::pi) / 2;
  const ct::Array log_weights = ct::expand_dims(ct::log_softmax(model.logits), 1);
  return ct::vmap(component)(model.means, precision_factors(model)) + (log_weights - normaliser);
}

/// The loss, and the mean log likelihood that is most of it.
std::pair<ct::Array, ct::Array> loss(const Model& model, const ct::Array& x) {
  const ct::Array likelihood = ct::mean(ct::logsumexp(joint_log_density(model, x), 0));
  return {kShrinkage * ct::sum(ct::square(precision_factors(model))) / x.shape(0) - likelihood, likelihood};
}

/// Of a lower triangular matrix, a row at a time.
ct::Array inverse(const ct::Array& lower) {
  const ct::Array identity = ct::eye(lower.shape(0));
  const auto solve_row = [](const ct::Array& solved, const std::pair<ct::Array, ct::Array>& rows) {
    const auto& [row, unit] = rows;
    return std::pair(solved + ct::outer(unit, (unit - ct::matmul(row, solved)) / ct::dot(row, unit)), ct::none);
  };
  return ct::scan(solve_row, ct::zeros_like(lower), std::pair(lower, identity)).first;
}

/// Greedy k-means++: draws candidates in proportion to their squared distance from the seeds so far, and keeps the one
/// that leaves the least of it.
ct::Array spread_seeds(const ct::Array& x, int count) {
  constexpr int kCandidates = 8;
  const auto add_best = ct::jit([](const ct::Array& points, const ct::Array& gaps, const ct::Array& candidates) {
    const ct::Array narrowed = ct::minimum(gaps, ct::sum(ct::square(points - points[{candidates, ct::newaxis}]), 2));
    const ct::Array best = ct::argmin(ct::sum(narrowed, 1));
    return std::pair(points[candidates[best]], narrowed[best]);
  });
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): a run must repeat.
  ct::Arrays seeds(count);
  ct::Array gaps = ct::full({x.shape(0)}, 1e30);
  for (ct::Array& seed : seeds) {
    std::vector<double> totals = gaps.to_vector();
    std::partial_sum(totals.begin(), totals.end(), totals.begin());
    std::vector<std::int64_t> candidates(kCandidates);
    for (std::int64_t& candidate : candidates) {
      candidate = std::ranges::lower_bound(totals, std::ldexp(random() >> 11, -53) * totals.back()) - totals.begin();
    }
    std::tie(seed, gaps) = add_best(x, gaps, ct::array(candidates));
  }
  return ct::stack(seeds);
}

}  // namespace

Standardised standardise(const ct::Array& points) {
  const ct::Array centre = ct::mean(points, 0);
  const ct::Array deviation = ct::stddev(points, 0);
  const ct::Array scale = ct::where(ct::max(points, 0) > ct::min(points, 0), deviation, 1);
  return {(points - centre) / scale, centre, scale};
}

State initial_state(const ct::Array& x, int components) {
  const std::int64_t d = x.shape(1);
  const Model model{ct::zeros({components}), spread_seeds(x, components), ct::full({components, d, d}, ct::eye(d) / 2)};
  return {model, ct::tree_map(ct::zeros_like, model), ct::tree_map(ct::zeros_like, model), ct::zeros({})};
}

std::pair<State, ct::Array> descend(const State& state, const ct::Array& x) {
  const auto [gradient, likelihood] = ct::grad(loss, ct::has_aux)(state.model, x);
  const auto average = [](double decay) {
    return [decay](const ct::Array& old, const ct::Array& now) { return decay * old + (1 - decay) * now; };
  };
  const Model momentum = ct::tree_map(average(kMomentumDecay), state.momentum, gradient);
  const Model energy = ct::tree_map(average(kEnergyDecay), state.energy, ct::tree_map(ct::square, gradient));

  const ct::Array steps = state.steps + 1;
  // Falling, so that the model comes to rest.
  const ct::Array rate = kLearningRate / (1 + ct::square(steps / 200));
  const auto stride = [&](const ct::Array& m, const ct::Array& e) {
    return rate * m / (1 - ct::pow(kMomentumDecay, steps)) / (ct::sqrt(e / (1 - ct::pow(kEnergyDecay, steps))) + 1e-8);
  };
  const Model model = ct::tree_map(std::minus(), state.model, ct::tree_map(stride, momentum, energy));
  return {{model, momentum, energy, steps}, likelihood};
}

Mixture describe(const Model& model, const Standardised& data) {
  const ct::Array roots = ct::jit(ct::vmap(inverse))(precision_factors(model)) * ct::expand_dims(data.scale, 1);
  return {ct::softmax(model.logits), model.means * data.scale + data.centre,
          ct::matmul(roots, ct::swapaxes(roots, 1, 2))};
}

ct::Array assign(const Model& model, const ct::Array& x) { return ct::argmax(ct::jit(joint_log_density)(model, x), 0); }

}  // namespace mixture
