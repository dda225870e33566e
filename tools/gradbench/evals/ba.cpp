// Bundle adjustment: the residuals of p observations of m points by n cameras, and their Jacobian in CSR form.
#include <stdexcept>

#include "gradbench/evals/eval.h"

namespace gradbench {
namespace {

constexpr int kCameraSize = 11;
constexpr int kPointSize = 3;
/// The nonzeros in a row of reprojection error: a camera, a point and a weight.
constexpr int kRowSize = kCameraSize + kPointSize + 1;

struct Scene {
  ct::Array cameras;   ///< [n,11]: rotation vector, centre, focal length, principal point, radial distortion.
  ct::Array points;    ///< [m,3]
  ct::Array weights;   ///< [p]
  ct::Array features;  ///< [p,2]
  ct::Array camera_of, point_of;  ///< i32[p]
};
COTAN_TREE(Scene, cameras, points, weights, features, camera_of, point_of)

/// Rodrigues' formula. At zero rotation its first-order form has the right value and slope.
ct::Array rotate(const ct::Array& rotation, const ct::Array& x) {
  const ct::Array squared_angle = ct::sum(ct::square(rotation));
  const ct::Array angle = ct::sqrt(squared_angle);
  const ct::Array axis = rotation * (1 / angle);
  const ct::Array cosine = ct::cos(angle);
  const ct::Array turned = x * cosine + ct::cross(axis, x) * ct::sin(angle) + axis * (ct::sum(axis * x) * (1 - cosine));
  return ct::where(squared_angle != 0, turned, x + ct::cross(rotation, x));
}

ct::Array reprojection_error(const ct::Array& camera, const ct::Array& point, const ct::Array& weight,
                             const ct::Array& feature) {
  const ct::Array seen = rotate(camera[ct::slice(0, 3)], point - camera[ct::slice(3, 6)]);
  const ct::Array flat = seen[ct::slice(0, 2)] / seen[2];
  const ct::Array r2 = ct::sum(ct::square(flat));
  const ct::Array distortion = 1 + camera[9] * r2 + camera[10] * ct::square(r2);
  return weight * (flat * distortion * camera[6] + camera[ct::slice(7, 9)] - feature);
}

ct::Array weight_error(const ct::Array& weight) { return 1 - ct::square(weight); }

template <class F>
auto for_each_observation(const F& f, const Scene& scene) {
  return ct::vmap(f)(scene.cameras[scene.camera_of], scene.points[scene.point_of], scene.weights, scene.features);
}

std::pair<ct::Array, ct::Array> residuals(const Scene& scene) {
  return {for_each_observation(reprojection_error, scene), weight_error(scene.weights)};
}

/// Row starts, columns and values. Two rows for each observation come first, then one for each weight.
std::array<ct::Array, 3> sparse_jacobian(const Scene& scene) {
  const std::int64_t p = scene.weights.size();
  const auto [by_camera, by_point, by_weight] = for_each_observation(ct::jacrev<0, 1, 2>(reprojection_error), scene);
  const ct::Array blocks = ct::concatenate({by_camera, by_point, ct::expand_dims(by_weight, 2)}, 2);
  const ct::Array values = ct::concatenate({ct::ravel(blocks), ct::vmap(ct::grad(weight_error))(scene.weights)});

  const auto columns_of = [](const ct::Array& index, int size) {
    return ct::expand_dims(index * size, 1) + ct::arange(size, ct::i32);
  };
  const ct::Array weight_columns = ct::arange(p, ct::i32) + (scene.cameras.size() + scene.points.size());
  const ct::Array row = ct::concatenate(
      {columns_of(scene.camera_of, kCameraSize), columns_of(scene.point_of, kPointSize) + scene.cameras.size(),
       ct::expand_dims(weight_columns, 1)},
      1);
  const ct::Array both_rows = ct::broadcast_to(ct::expand_dims(row, 1), blocks.shape());
  const ct::Array columns = ct::concatenate({ct::ravel(both_rows), weight_columns});

  const ct::Array starts =
      ct::concatenate({ct::arange(2 * p, ct::i32) * kRowSize, ct::arange(p + 1, ct::i32) + blocks.size()});
  return {starts, columns, values};
}

/// The input holds one camera, point, weight and feature. The program gets real copies, and cannot know that they
/// agree.
Scene scene_of(const Input& input) {
  const std::int64_t n = input.size("n");
  const std::int64_t m = input.size("m");
  const std::int64_t p = input.size("p");
  require_ba_fits(n, m, p);
  return {.cameras = ct::full({n, kCameraSize}, input.array("cam", {kCameraSize})),
          .points = ct::full({m, kPointSize}, input.array("x", {kPointSize})),
          .weights = ct::full({p}, input.array("w", {})),
          .features = ct::full({p, 2}, input.array("feat", {2})),
          .camera_of = ct::arange(p, ct::i32) % n,
          .point_of = ct::arange(p, ct::i32) % m};
}

Workload objective(const Input& input) {
  Workload work = workload(residuals, scene_of(input));
  work.report = [](const ct::Arrays& errors) {
    return Output{{"/reproj_error/elements", errors[0][0]},
                  {"/reproj_error/repeated", errors[0].shape(0)},
                  {"/w_err/element", errors[1][0]},
                  {"/w_err/repeated", errors[1].shape(0)}};
  };
  return work;
}

Workload jacobian(const Input& input) {
  Workload work = workload(sparse_jacobian, scene_of(input));
  work.report = [](const ct::Arrays& csr) {
    const auto ends = [](const ct::Array& x) { return ct::concatenate({x[ct::slice(0, 30)], x[ct::slice(-1, {})]}); };
    return Output{{"/rows", ends(csr[0])}, {"/cols", ends(csr[1])}, {"/vals", ends(csr[2])}};
  };
  return work;
}

}  // namespace

void require_ba_fits(std::int64_t n, std::int64_t m, std::int64_t p) {
  if (std::max((2 * kRowSize + 1) * p, kCameraSize * n + kPointSize * m + p) > INT32_MAX) {
    throw std::invalid_argument("the Jacobian is too large for 32-bit indices");
  }
}

Eval ba() { return {{"objective", objective}, {"jacobian", jacobian}}; }

}  // namespace gradbench
