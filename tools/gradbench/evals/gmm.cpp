// The log posterior of a mixture of k Gaussians in d dimensions, under a Wishart prior on their precisions.
#include <cmath>
#include <numbers>

#include "gradbench/evals/eval.h"

namespace gradbench {
namespace {

using std::numbers::pi;

/// Component i has the precision Q'Q, where Q is lower triangular.
struct Mixture {
  ct::Array alpha;  ///< [k] log weights, up to a constant.
  ct::Array mu;     ///< [k,d] means.
  ct::Array q;      ///< [k,d] logs of Q's diagonal.
  ct::Array l;      ///< [k,d(d-1)/2] the rest of Q, column by column.
};
COTAN_TREE(Mixture, alpha, mu, q, l)

/// Q for every component: [k,d,d].
ct::Array precision_factors(const Mixture& mixture) {
  const auto d = static_cast<int>(mixture.q.shape(1));
  std::vector source(d, std::vector(d, d * (d + 1) / 2));
  for (int column = 0, next = d; column < d; ++column) {
    source[column][column] = column;
    for (int row = column + 1; row < d; ++row) source[row][column] = next++;
  }
  const ct::Array entries = ct::concatenate({ct::exp(mixture.q), mixture.l, ct::zeros({mixture.q.shape(0), 1})}, 1);
  return ct::take(entries, ct::array(source), 1);
}

ct::Array log_likelihood(const Mixture& mixture, const ct::Array& x) {
  const ct::Array centred = x - ct::expand_dims(mixture.mu, 1);
  const ct::Array whitened = ct::matmul(centred, ct::swapaxes(precision_factors(mixture), 1, 2));
  const ct::Array scale = mixture.alpha + ct::sum(mixture.q, 1);
  const ct::Array beta = ct::expand_dims(scale, 1) - 0.5 * ct::sum(ct::square(whitened), 2);
  const ct::Array normaliser = static_cast<double>(x.shape(1)) * std::log(2 * pi) / 2 + ct::logsumexp(mixture.alpha);
  return ct::sum(ct::logsumexp(beta, 0)) - x.shape(0) * normaliser;
}

/// log Gamma of a vector, by Stirling's series at an argument raised until its error is below 1e-14.
ct::Array log_gamma(const ct::Array& x) {
  constexpr int kRaise = 16;
  const ct::Array z = x + kRaise;
  const ct::Array w = 1 / ct::square(z);
  const ct::Array series = (1.0 / 12 - w * (1.0 / 360 - w * (1.0 / 1260 - w / 1680))) / z;
  const ct::Array raised_by = ct::prod(x + ct::expand_dims(ct::arange(kRaise, ct::f64), 1), 0);
  return (z - 0.5) * ct::log(z) - z + std::log(2 * pi) / 2 + series - ct::log(raised_by);
}

ct::Array log_prior(const Mixture& mixture, const ct::Array& gamma, const ct::Array& m) {
  const auto k = static_cast<double>(mixture.q.shape(0));
  const auto d = static_cast<double>(mixture.q.shape(1));
  const ct::Array freedom = m + (d + 1);
  const ct::Array log_multigamma = d * (d - 1) / 4 * std::log(pi) + ct::sum(log_gamma((freedom - ct::arange(d)) / 2));
  const ct::Array normaliser = freedom * d * ct::log(gamma / std::numbers::sqrt2) - log_multigamma;
  const ct::Array frobenius = ct::sum(ct::square(ct::exp(mixture.q))) + ct::sum(ct::square(mixture.l));
  return k * normaliser - ct::square(gamma) / 2 * frobenius + m * ct::sum(mixture.q);
}

template <class Combine>
ct::Array log_posterior(const Mixture& mixture, const ct::Array& x, const ct::Array& gamma, const ct::Array& m) {
  return Combine()(log_likelihood(mixture, x), log_prior(mixture, gamma, m));
}

template <class F>
Workload on(const Input& input, F f) {
  const std::int64_t k = input.size("k");
  const std::int64_t d = input.size("d");
  const Mixture mixture{input.array("alpha", {k}), input.array("mu", {k, d}), input.array("q", {k, d}),
                        input.array("l", {k, d * (d - 1) / 2})};
  return workload(f, mixture, input.array("x", {input.size("n"), d}), input.array("gamma", {}), input.array("m", {}));
}

template <auto objective>
Workload jacobian(const Input& input) {
  Workload work = on(input, ct::grad(objective));
  work.report = [](const ct::Arrays& results) {
    const Mixture gradient = ct::with_leaves(Mixture{}, results);
    return Output{{"/alpha", gradient.alpha}, {"/mu", gradient.mu}, {"/q", gradient.q}, {"/l", gradient.l}};
  };
  return work;
}

template <auto objective>
Eval eval_of() {
  return {{"objective", [](const Input& input) { return on(input, objective); }}, {"jacobian", jacobian<objective>}};
}

}  // namespace

Eval gmm() { return eval_of<log_posterior<std::plus<>>>(); }
Eval gmm_with_negated_prior() { return eval_of<log_posterior<std::minus<>>>(); }

}  // namespace gradbench
