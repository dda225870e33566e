#include "mixture/adbench.h"

#include <fmt/core.h>

#include <algorithm>

#include "files/gmm_file.h"

namespace mixture {
namespace {

using namespace files;

constexpr int kCounts = 3;

bool is_count(const std::string& field) {
  return field.size() <= 9 && field.find_first_not_of("0123456789") == std::string::npos && parse_number(field) >= 1;
}

}  // namespace

bool looks_like_adbench(const files::Text& text) {
  const auto has_three_fields = [](const Line& line) { return split_fields(line.text, ' ').size() == kCounts; };
  return !std::ranges::all_of(text.lines, has_three_fields) && has_three_fields(text.lines.front()) &&
         std::ranges::all_of(split_fields(text.lines.front().text, ' '), is_count);
}

Points read_adbench(const files::Text& text) {
  const files::GmmFile file = files::read_gmm(text);
  Points points{.values = file.points.to_vector(), .components = static_cast<int>(file.weights.size())};
  for (int i = 1; i <= file.points.shape(1); ++i) points.names.push_back(fmt::format("x{}", i));
  if (file.points.shape(0) != file.point_count) {
    points.notes.push_back(fmt::format("its one point stands for {} equal ones", file.point_count));
  }
  return points;
}

}  // namespace mixture
