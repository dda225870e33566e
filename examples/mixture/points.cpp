#include "mixture/points.h"

#include <cmath>
#include <numbers>
#include <random>

#include "mixture/adbench.h"
#include "mixture/table.h"

namespace mixture {

Points sample_points() {
  struct Cluster {
    int count;
    double x, y, along, across, angle;
  };
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): a run must repeat.
  // By hand, because std::normal_distribution gives other values in other standard libraries.
  const auto uniform = [&] { return std::ldexp((random() >> 11) + 1, -53); };
  Points points{.names = {"x", "y"}, .components = 3};
  for (const Cluster& c :
       {Cluster{2500, -2, 0, 1.4, 0.5, 0.8}, {1500, 2.5, 2, 1.1, 0.4, -0.5}, {1000, 2, -2, 0.6, 0.6, 0}}) {
    for (int i = 0; i < c.count; ++i) {
      const double radius = std::sqrt(-2 * std::log(uniform()));
      const double phase = 2 * std::numbers::pi * uniform();
      const double u = c.along * radius * std::cos(phase);
      const double v = c.across * radius * std::sin(phase);
      points.values.push_back(c.x + u * std::cos(c.angle) - v * std::sin(c.angle));
      points.values.push_back(c.y + u * std::sin(c.angle) + v * std::cos(c.angle));
    }
  }
  return points;
}

Points read_points(const std::string& path) { return parse_points(files::read_text(path)); }

Points parse_points(const files::Text& text) {
  const bool is_txt = text.path.ends_with(".txt") || text.path.ends_with(".TXT");
  return is_txt && looks_like_adbench(text) ? read_adbench(text) : read_table(text);
}

}  // namespace mixture
