// The k-means cost of centroids [k,d] for points [n,d], and the direction of a Newton step on it.
#include "gradbench/evals/eval.h"

namespace gradbench {
namespace {

ct::Array cost(const ct::Array& centroids, const ct::Array& points) {
  // Half of |p - c|^2, less the part that is the same for every centroid.
  const ct::Array score = ct::sum(ct::square(centroids), 1) / 2 - ct::matmul(points, ct::transpose(centroids));
  const ct::Array nearest = ct::take(centroids, ct::argmin(score, 1), 0);
  return ct::sum(ct::sum(ct::square(points - nearest), 1));
}

/// The Hessian is diagonal, so its product with ones is all of it.
ct::Array newton_direction(const ct::Array& centroids, const ct::Array& points) {
  const auto slope = [&](const ct::Array& at) { return ct::grad(cost)(at, points); };
  const auto [gradient, curvature] = ct::jvp(slope, centroids, ct::ones_like(centroids));
  return gradient / curvature;
}

template <class F>
Workload on(const Input& input, F f) {
  const ct::Array& points = input.array("points", {-1, -1});
  return workload(f, input.array("centroids", {-1, points.shape(1)}), points);
}

}  // namespace

Eval kmeans() {
  return {{"cost", [](const Input& input) { return on(input, cost); }},
          {"dir", [](const Input& input) { return on(input, newton_direction); }}};
}

}  // namespace gradbench
