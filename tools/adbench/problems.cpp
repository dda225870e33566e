#include "adbench/problems.h"

#include <fmt/core.h>

#include <filesystem>
#include <ostream>

#include "files/gmm_file.h"
#include "files/numbers.h"

namespace adbench {
namespace {

namespace ct = cotan;
using files::Numbers;
using gradbench::Input;

Problem problem_of(const gradbench::Eval& eval, const Input& input) {
  return {eval.at("objective")(input), eval.at("jacobian")(input)};
}

ct::Array number(std::int64_t value) { return ct::array(value, ct::f64); }

/// Each line is `name:parent:` and two 4x4 matrices. Returns the number of bones.
std::int64_t read_bones(const std::string& path, Input& input) {
  Numbers numbers(files::read_text(path), ':');
  ct::Arrays parents;
  ct::Arrays frames;
  do {
    numbers.skip("a bone's name");
    parents.push_back(number(numbers.integer(-1, std::ssize(parents) - 1, "a bone's parent")));
    frames.push_back(numbers.array({2, 4, 4}, "a bone's matrices"));
    numbers.end_line();
  } while (numbers.left() > 0);
  if (std::ssize(parents) < gradbench::kFewestBones) {
    numbers.refuse(fmt::format("a hand needs at least {} bones, not {}", gradbench::kFewestBones, parents.size()));
  }
  const ct::Array both = ct::stack(frames, 1);
  input.fields.insert({{"data.model.bone_count", number(std::ssize(parents))},
                       {"data.model.parents", ct::stack(parents)},
                       {"data.model.base_relatives", both[0]},
                       {"data.model.inverse_base_absolutes", both[1]}});
  return std::ssize(parents);
}

/// Each line is `x:y:z:`, five unused fields, a count, and that many `bone:weight`. Returns the number of vertices.
std::int64_t read_vertices(const std::string& path, std::int64_t bones, Input& input) {
  Numbers numbers(files::read_text(path), ':');
  ct::Arrays positions;
  std::vector<std::vector<double>> weights;
  do {
    positions.push_back(numbers.array({3}, "a vertex's position"));
    numbers.array({5}, "a vertex's normal and texture");
    std::vector<double>& row = weights.emplace_back(bones);
    for (std::int64_t count = numbers.integer(0, bones, "a vertex's number of bones"); count > 0; --count) {
      const std::int64_t bone = numbers.integer(0, bones - 1, "a vertex's bone");
      row[bone] = numbers.array({}, "a vertex's weights").item();
    }
    numbers.end_line();
  } while (numbers.left() > 0);
  input.fields.insert({{"data.model.base_positions", ct::pad(ct::stack(positions), {{0, 0}, {0, 1}}, 1)},
                       {"data.model.weights", ct::array(weights)}});
  return std::ssize(positions);
}

/// Each line is `a:b:c`. Returns the number of triangles.
std::int64_t read_triangles(const std::string& path, std::int64_t vertices, Input& input) {
  Numbers numbers(files::read_text(path), ':');
  std::vector<std::array<std::int64_t, 3>> triangles;
  do {
    for (std::int64_t& corner : triangles.emplace_back())
      corner = numbers.integer(0, vertices - 1, "a triangle's vertex");
    numbers.end_line();
  } while (numbers.left() > 0);
  input.fields["data.model.triangles"] = ct::array(triangles, ct::f64);
  return std::ssize(triangles);
}

}  // namespace

Problem read_gmm(const std::string& path) {
  const files::GmmFile file = files::read_gmm(files::read_text(path));
  const std::int64_t d = file.means.shape(1);
  const std::int64_t n = file.point_count;
  Problem problem =
      problem_of(gradbench::gmm_with_negated_prior(), {{{"d", number(d)},
                                                        {"k", number(file.weights.size())},
                                                        {"n", number(n)},
                                                        {"alpha", file.weights},
                                                        {"mu", file.means},
                                                        {"q", file.factors[{ct::slice(), ct::slice(0, d)}]},
                                                        {"l", file.factors[{ct::slice(), ct::slice(d, ct::none)}]},
                                                        {"x", ct::copy(ct::broadcast_to(file.points, {n, d}))},
                                                        {"gamma", file.gamma},
                                                        {"m", file.m}}});
  problem.layout = [](const ct::Arrays& slopes) {
    const ct::Array by_factors = ct::concatenate({slopes[2], slopes[3]}, 1);
    return ct::Arrays{ct::concatenate({slopes[0], ct::ravel(slopes[1]), ct::ravel(by_factors)})};
  };
  if (file.points.shape(0) != n) problem.note = fmt::format("its one point stands for {} equal ones", n);
  return problem;
}

Problem read_ba(const std::string& path) {
  Numbers numbers(files::read_text(path));
  const std::int64_t n = numbers.count("the number of cameras");
  const std::int64_t m = numbers.count("the number of points");
  const std::int64_t p = numbers.count("the number of observations");
  try {
    gradbench::require_ba_fits(n, m, p);
  } catch (const std::invalid_argument& error) {
    numbers.refuse(error.what());
  }
  const Input input{{{"n", number(n)},
                     {"m", number(m)},
                     {"p", number(p)},
                     {"cam", numbers.array({11}, "the camera")},
                     {"x", numbers.array({3}, "the point")},
                     {"w", numbers.array({}, "the weight")},
                     {"feat", numbers.array({2}, "the feature")}}};
  numbers.end_file();
  return problem_of(gradbench::ba(), input);
}

Problem read_hand(const std::string& path) {
  const files::Text text = files::read_text(path);
  const std::filesystem::path model = std::filesystem::path(path).parent_path() / "model";
  Input input{{{"data.model.is_mirrored", number(0)}}};
  const std::int64_t vertices = read_vertices(model / "vertices.txt", read_bones(model / "bones.txt", input), input);
  const std::int64_t triangles = read_triangles(model / "triangles.txt", vertices, input);

  Numbers numbers(text);
  const std::int64_t n = numbers.count("the number of points");
  const std::int64_t pose_size = numbers.integer(gradbench::kPoseSize, gradbench::kPoseSize, "the size of the pose");
  // In the complicated variant, the points are followed by lines of two barycentric coordinates.
  const bool on_triangles =
      n + 1 < std::ssize(text.lines) && files::split_fields(text.lines[n + 1].text, ' ').size() == 2;
  std::vector<std::int64_t> matches;
  ct::Arrays points;
  for (std::int64_t i = 0; i < n; ++i) {
    matches.push_back(on_triangles ? numbers.integer(0, triangles - 1, "a point's triangle")
                                   : numbers.integer(0, vertices - 1, "a point's vertex"));
    points.push_back(numbers.array({3}, "the points"));
  }
  input.fields.insert({{"data.correspondences", ct::array(matches, ct::f64)},
                       {"data.points", ct::stack(points)},
                       {"us", numbers.array({on_triangles ? n : 0, 2}, "the barycentric coordinates")},
                       {"theta", numbers.array({pose_size}, "the pose")}});
  numbers.end_file();
  return problem_of(gradbench::ht(), input);
}

Problem read_lstm(const std::string& path) {
  Numbers numbers(files::read_text(path));
  const std::int64_t l = numbers.count("the number of layers");
  const std::int64_t c = numbers.integer(2, INT32_MAX, "the length of the sequence");
  const std::int64_t b = numbers.count("the width");
  const Input input{{{"main_params", numbers.array({2 * l, 4 * b}, "the layers' parameters")},
                     {"extra_params", numbers.array({3, b}, "the input and output parameters")},
                     {"state", numbers.array({2 * l, b}, "the states")},
                     {"sequence", numbers.array({c, b}, "the sequence")}}};
  numbers.end_file();
  return problem_of(gradbench::lstm(), input);
}

void write_rows(std::ostream& stream, const ct::Arrays& arrays) {
  for (const ct::Array& array : arrays) {
    const std::int64_t width = array.ndim() == 0 ? 1 : array.shape(-1);
    std::int64_t written = 0;
    for (const double value : array.to_vector())
      stream << fmt::format("{}{}", value, ++written % width == 0 ? '\n' : ' ');
  }
}

}  // namespace adbench
