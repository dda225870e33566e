// Fitting a mixture of Gaussians by gradient descent. The whole of a step is one Cotan program.
#pragma once

#include <cotan/cotan.h>

namespace mixture {

namespace ct = cotan;

/// k components in d dimensions. Every value of these arrays is a valid mixture, so descent needs no constraints.
struct Model {
  ct::Array logits;   ///< [k]: the weights are their softmax.
  ct::Array means;    ///< [k,d]
  ct::Array factors;  ///< [k,d,d]: lower triangular Q, with logs on its diagonal. The precision is Q'Q.
};
COTAN_TREE(Model, logits, means, factors)

/// The model, and what Adam remembers of its gradients.
struct State {
  Model model;
  Model momentum, energy;
  ct::Array steps;
};
COTAN_TREE(State, model, momentum, energy, steps)

/// Points [n,d] with each coordinate moved to mean 0 and scaled to deviation 1, so that one learning rate suits all
/// data.
struct Standardised {
  ct::Array x;
  ct::Array centre, scale;  ///< [d]
};
Standardised standardise(const ct::Array& points);

/// Round components, at seeded choices among the points that lie far apart.
State initial_state(const ct::Array& x, int components);

/// The next state, and the mean log likelihood of `x` before the step.
std::pair<State, ct::Array> descend(const State& state, const ct::Array& x);

/// A model in the data's own units.
struct Mixture {
  ct::Array weights;      ///< [k]
  ct::Array means;        ///< [k,d]
  ct::Array covariances;  ///< [k,d,d]
};
Mixture describe(const Model& model, const Standardised& data);

/// The likeliest component of each point: [n].
ct::Array assign(const Model& model, const ct::Array& x);

}  // namespace mixture
