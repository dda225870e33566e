// Recovers cameras and points from noisy images of the points, by Levenberg-Marquardt. Cotan finds the Jacobian's
// pattern from the index arrays, and Eigen reads the matrix where Cotan wrote it.
#include <cotan/cotan.h>
#include <cotan/eigen.h>

#include <Eigen/SparseCholesky>
#include <cmath>
#include <iostream>

namespace {

namespace ct = cotan;

constexpr int kCameras = 12;
constexpr int kPoints = 600;
constexpr int kViews = 5;  ///< Of each point.
constexpr int kObservations = kPoints * kViews;
constexpr double kFocalLength = 800;
constexpr double kNoise = 0.5;  ///< In pixels.
constexpr int kMostIterations = 50;

struct Scene {
  ct::Array cameras;  ///< [kCameras,6]: a rotation's Gibbs vector, then a translation.
  ct::Array points;   ///< [kPoints,3]
};
COTAN_TREE(Scene, cameras, points)

struct Observations {
  ct::Array camera, point;  ///< Indices.
  ct::Array pixel;          ///< [kObservations,2]
};
COTAN_TREE(Observations, camera, point, pixel)

ct::Array project(const ct::Array& camera, const ct::Array& point) {
  const ct::Array g = camera[ct::slice(0, 3)];
  const ct::Array turned = point + 2 / (1 + ct::sum(g * g)) * ct::cross(g, point + ct::cross(g, point));
  const ct::Array seen = turned + camera[ct::slice(3, 6)];
  return kFocalLength * seen[ct::slice(0, 2)] / seen[2];
}

ct::Array residuals(const Scene& scene, const Observations& seen) {
  return ct::vmap(project)(scene.cameras[seen.camera], scene.points[seen.point]) - seen.pixel;
}

double rms(const ct::Array& x) { return ct::sqrt(ct::mean(ct::square(x))).item(); }

/// Solves (J'J + damping diag(J'J)) step = -J'r.
Eigen::VectorXd damped_step(const ct::SparseMatrix& jacobian, const ct::Array& r, double damping) {
  const auto j = ct::to_eigen(jacobian);
  Eigen::SparseMatrix<double> normal = j.transpose() * j;
  normal.diagonal() *= 1 + damping;
  const Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> factors(normal);
  return factors.solve(j.transpose() * -ct::to_eigen<Eigen::VectorXd>(ct::ravel(r)));
}

/// The Jacobian's columns are the scene's leaves, in order.
Scene moved(Scene scene, const Eigen::VectorXd& step) {
  scene.cameras += ct::view(step.data(), scene.cameras.shape());
  scene.points += ct::view(step.data() + scene.cameras.size(), scene.points.shape());
  return scene;
}

Scene adjust(Scene scene, const Observations& seen) {
  const auto linearize = ct::sparse_jacobian(residuals);
  auto [r, jacobian] = linearize(scene, seen);
  std::cout << jacobian.rows() << " x " << jacobian.columns() << " Jacobian: " << jacobian.nonzeros()
            << " nonzeros from " << jacobian.passes() << " passes\n";
  double damping = 1e-3;
  for (int i = 0; i < kMostIterations; ++i) {
    std::cout << "iteration " << i << ": " << rms(r) << " pixels\n";
    const Scene trial = moved(scene, damped_step(jacobian, r, damping));
    const auto next = linearize(trial, seen);
    const double gain = 1 - rms(next.first) / rms(r);
    if (std::abs(gain) < 1e-6) break;
    damping *= gain > 0 ? 0.1 : 10;
    if (gain > 0) std::tie(scene, r, jacobian) = std::tie(trial, next.first, next.second);
  }
  return scene;
}

}  // namespace

int main() try {
  const ct::Array keys = ct::random::split(ct::random::key(2024), 5);
  // The cameras look at a cube from all around one side of it, and each point is seen by a run of them.
  const Scene truth{ct::random::uniform(keys[0], {kCameras, 6}, ct::f64, -0.4, 0.4) + ct::array({0, 0, 0, 0, 0, 6}),
                    ct::random::uniform(keys[1], {kPoints, 3}, ct::f64, -1, 1)};
  const ct::Array point = ct::repeat(ct::arange(kPoints), kViews);
  Observations seen{(point + ct::arange(kObservations) % kViews) % kCameras, point, ct::zeros({kObservations, 2})};
  seen.pixel = residuals(truth, seen) + kNoise * ct::random::normal(keys[2], {kObservations, 2});

  const Scene guess{truth.cameras + 0.05 * ct::random::normal(keys[3], {kCameras, 6}),
                    truth.points + 0.2 * ct::random::normal(keys[4], {kPoints, 3})};
  const double error = rms(residuals(adjust(guess, seen), seen));

  // Each unknown absorbs one residual's noise, but for the seven that only move, turn and scale the whole scene.
  const double absorbed = (6.0 * kCameras + 3 * kPoints - 7) / (2 * kObservations);
  const double expected = kNoise * std::sqrt(1 - absorbed);
  std::cout << "reprojection error " << error << " pixels; the noise alone would leave " << expected << '\n';
  return std::abs(error / expected - 1) < 0.05 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
