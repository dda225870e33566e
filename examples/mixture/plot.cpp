#include "mixture/plot.h"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "common/chart.h"

namespace mixture {
namespace {

constexpr std::int64_t kMostDots = 5000;
constexpr int kCurvePoints = 200;

struct Curve {
  ct::Array x, y;
  std::size_t component;
};

std::vector<Curve> ellipses(const Mixture& mixture) {
  const ct::Array angle = ct::linspace(0, 2 * std::numbers::pi, kCurvePoints);
  std::vector<Curve> curves;
  for (std::size_t k = 0; std::cmp_less(k, mixture.weights.size()); ++k) {
    // The unit circle through the Cholesky factor of the covariance.
    const ct::Array covariance = mixture.covariances[k];
    const ct::Array width = ct::sqrt(covariance[{0, 0}]);
    const ct::Array shear = covariance[{1, 0}] / width;
    const ct::Array height = ct::sqrt(ct::relu(covariance[{1, 1}] - ct::square(shear)));
    for (const int deviations : {1, 2}) {
      curves.push_back({mixture.means[{k, 0}] + deviations * width * ct::cos(angle),
                        mixture.means[{k, 1}] + deviations * (shear * ct::cos(angle) + height * ct::sin(angle)), k});
    }
  }
  return curves;
}

std::vector<Curve> densities(const Mixture& mixture) {
  const ct::Array z = ct::linspace(-3.5, 3.5, kCurvePoints);
  const ct::Array bell = ct::exp(-ct::square(z) / 2) / std::sqrt(2 * std::numbers::pi);
  std::vector<Curve> curves;
  for (std::size_t k = 0; std::cmp_less(k, mixture.weights.size()); ++k) {
    const ct::Array deviation = ct::sqrt(mixture.covariances[{k, 0, 0}]);
    curves.push_back({mixture.means[{k, 0}] + deviation * z, mixture.weights[k] / deviation * bell, k});
  }
  return curves;
}

}  // namespace

std::string plot(const Points& points, const Mixture& mixture, const std::vector<int>& labels) {
  const bool planar = points.dimension() > 1;
  const ct::Array all = ct::view(points.values.data(), {points.count(), points.dimension()});
  const ct::Array xs = all[{ct::slice(), 0}];
  const ct::Array ys = planar ? all[{ct::slice(), 1}] : ct::zeros_like(xs);
  const std::vector<Curve> curves = planar ? ellipses(mixture) : densities(mixture);
  const auto with_curves = [&](const ct::Array& values, ct::Array Curve::* coordinate) {
    ct::Arrays parts{values};
    for (const Curve& curve : curves) parts.push_back(curve.*coordinate);
    return ct::concatenate(parts);
  };
  common::Chart chart(fmt::format("{} Gaussians fitted to {} points", mixture.weights.size(), points.count()),
                      points.names[0], with_curves(xs, &Curve::x), planar ? points.names[1] : "density",
                      with_curves(ys, &Curve::y));
  for (std::int64_t i = 0; i < points.count(); i += (points.count() + kMostDots - 1) / kMostDots) {
    chart.dot(xs[i].item(), ys[i].item(), labels[i]);
  }
  for (const Curve& curve : curves) chart.line(curve.x.to_vector(), curve.y.to_vector(), curve.component);
  return chart.svg();
}

}  // namespace mixture
