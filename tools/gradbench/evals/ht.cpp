// Hand tracking: how far n observed points lie from a posed and skinned mesh, and the dense Jacobian of that.
#include <stdexcept>

#include "gradbench/evals/eval.h"

namespace gradbench {
namespace {

/// A pose is a rotation vector, a translation, and four angles for each finger.
constexpr int kGlobalSize = 6;
constexpr int kFingers = 5;
constexpr int kBonesPerFinger = 4;

struct Hand {
  ct::Array parents;      ///< i32[b]: an earlier bone, or -1.
  ct::Array relatives;    ///< [b,4,4]: at rest, from each bone's frame to its parent's.
  ct::Array into_bones;   ///< [b,4,4]: at rest, from the hand's frame to each bone's.
  ct::Array vertices;     ///< [v,4]: at rest, in homogeneous coordinates.
  ct::Array weights;      ///< [v,b]
  ct::Array triangles;    ///< i32[t,3]
  ct::Array is_mirrored;  ///< 0 or 1.
};
COTAN_TREE(Hand, parents, relatives, into_bones, vertices, weights, triangles, is_mirrored)

struct Observations {
  ct::Array points;   ///< [n,3]
  ct::Array matches;  ///< i32[n]: a triangle if there are `us`, and otherwise a vertex.
  ct::Array us;       ///< [n,2]: barycentric coordinates. It may be empty.
};
COTAN_TREE(Observations, points, matches, us)

/// The homogeneous rotation about x and then about z.
ct::Array joint_rotation(const ct::Array& angles) {
  const ct::Array c = ct::cos(angles);
  const ct::Array s = ct::sin(angles);
  return ct::stack({ct::stack({c[1], -s[1] * c[0], s[1] * s[0], 0}), ct::stack({s[1], c[1] * c[0], -c[1] * s[0], 0}),
                    ct::stack({0, s[0], c[0], 0}), ct::array({0., 0., 0., 1.})});
}

/// [b,2]. After the wrist, each finger has a fixed bone, one that bends and spreads, and two that only bend.
ct::Array joint_angles(const ct::Array& pose, std::int64_t bones) {
  std::vector source(bones, std::array{kPoseSize, kPoseSize});
  for (int finger = 0, next = kGlobalSize; finger < kFingers; ++finger) {
    const int knuckle = 2 + kBonesPerFinger * finger;
    source[knuckle] = {next, next + 1};
    source[knuckle + 1][0] = next + 2;
    source[knuckle + 2][0] = next + 3;
    next += 4;
  }
  return ct::take(ct::pad(pose, {{0, 1}}), ct::array(source));
}

/// [b,4,4]: how each bone moves the vertices that follow it.
ct::Array bone_transforms(const ct::Array& pose, const Hand& hand) {
  const std::int64_t bones = hand.parents.size();
  const ct::Array posed = ct::matmul(hand.relatives, ct::vmap(joint_rotation)(joint_angles(pose, bones)));
  // The extra last frame is the hand's own, which the parent -1 picks.
  const auto attach = [&](const ct::Array& bone, const ct::Array& frames) {
    const ct::Array frame = ct::matmul(frames[hand.parents[bone]], posed[bone]);
    return ct::dynamic_update_slice(frames, frame[ct::newaxis], {bone, 0, 0});
  };
  const ct::Array frames = ct::for_loop(0, bones, attach, ct::broadcast_to(ct::eye(4), {bones + 1, 4, 4}));
  return ct::matmul(frames[ct::slice(0, bones)], hand.into_bones);
}

/// Rodrigues' formula. The eval defines a tiny rotation as none.
ct::Array rotation_matrix(const ct::Array& rotation) {
  const ct::Array angle = ct::norm(rotation);
  const ct::Array axis = rotation / angle;
  const ct::Array identity = ct::eye(3);
  const ct::Array turned = identity * ct::cos(angle) + ct::cross(identity, axis) * ct::sin(angle) +
                           ct::outer(axis, axis) * (1 - ct::cos(angle));
  return ct::where(angle < 1e-4, identity, turned);
}

/// [v,3]
ct::Array posed_vertices(const ct::Array& pose, const Hand& hand) {
  const ct::Array shares = ct::expand_dims(hand.weights, 2) * ct::expand_dims(hand.vertices, 1);
  const ct::Array transforms = bone_transforms(pose, hand)[{ct::slice(), ct::slice(0, 3)}];
  const ct::Array skinned = ct::tensordot(shares, transforms, {1, 2}, {0, 2});
  const ct::Array placement = rotation_matrix(pose[ct::slice(0, 3)]) * ct::stack({1 - 2 * hand.is_mirrored, 1, 1});
  return ct::matmul(skinned, ct::transpose(placement)) + pose[ct::slice(3, kGlobalSize)];
}

/// [n,3]
ct::Array errors(const ct::Array& pose, const Hand& hand, const Observations& seen) {
  const ct::Array vertices = posed_vertices(pose, hand);
  if (seen.us.size() == 0) return seen.points - vertices[seen.matches];
  const auto on_triangle = [&](const ct::Array& corners, const ct::Array& u) {
    return u[0] * vertices[corners[0]] + u[1] * vertices[corners[1]] + (1 - u[0] - u[1]) * vertices[corners[2]];
  };
  return seen.points - ct::vmap(on_triangle)(hand.triangles[seen.matches], seen.us);
}

ct::Array objective(const ct::Array& pose, const Hand& hand, const Observations& seen) {
  return ct::ravel(errors(pose, hand, seen));
}

/// An error depends on its own row of `us` alone, so moving all the rows together gives their two columns.
ct::Array jacobian(const ct::Array& pose, const Hand& hand, const Observations& seen) {
  ct::Array by_pose = ct::jacfwd(objective)(pose, hand, seen);
  if (seen.us.size() == 0) return by_pose;
  const auto moved = [&](const ct::Array& shift) {
    return objective(pose, hand, {seen.points, seen.matches, seen.us + shift});
  };
  return ct::concatenate({ct::jacfwd(moved)(ct::zeros({2})), by_pose}, 1);
}

Hand hand_of(const Input& input) {
  const std::int64_t bones = input.size("data.model.bone_count");
  if (bones < kFewestBones) throw std::invalid_argument("a hand needs a wrist and four bones in each finger");
  const ct::Array parents = input.indices("data.model.parents", {bones}, -1, bones);
  if (ct::any(parents >= ct::arange(bones))) throw std::invalid_argument("a bone must come after its parent");
  const ct::Array& vertices = input.array("data.model.base_positions", {-1, 4});
  return {.parents = parents,
          .relatives = input.array("data.model.base_relatives", {bones, 4, 4}),
          .into_bones = input.array("data.model.inverse_base_absolutes", {bones, 4, 4}),
          .vertices = vertices,
          .weights = input.array("data.model.weights", {vertices.shape(0), bones}),
          .triangles = input.indices("data.model.triangles", {-1, 3}, 0, vertices.shape(0)),
          .is_mirrored = input.array("data.model.is_mirrored", {})};
}

template <auto f>
Workload on(const Input& input) {
  const Hand hand = hand_of(input);
  const ct::Array& points = input.array("data.points", {-1, 3});
  const std::int64_t n = points.shape(0);
  const bool on_vertices = !input.fields.contains("us") || input.fields.at("us").size() == 0;
  const std::int64_t targets = (on_vertices ? hand.vertices : hand.triangles).shape(0);
  const Observations seen{points, input.indices("data.correspondences", {n}, 0, targets),
                          on_vertices ? ct::zeros({0, 2}) : input.array("us", {n, 2})};
  return workload(f, input.array("theta", {kPoseSize}), hand, seen);
}

}  // namespace

Eval ht() { return {{"objective", on<objective>}, {"jacobian", on<jacobian>}}; }

}  // namespace gradbench
