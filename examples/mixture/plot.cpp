#include "mixture/plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace mixture {
namespace {

constexpr double kWidth = 800, kHeight = 600;
constexpr double kLeft = 80, kRight = 780, kTop = 50, kBottom = 545;
constexpr std::int64_t kMostDots = 5000;
constexpr int kCurvePoints = 200;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const char* colour(std::size_t component) {
  constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
  return kColours[component % kColours.size()];
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text)
    result += c == '<' || c == '>' || c == '&' ? fmt::format("&#{};", int{c}) : std::string(1, c);
  return result;
}

/// Maps a range of values, with a margin, onto a range of pixels.
struct Axis {
  double low, high, from, to;

  Axis(const ct::Array& values, double first_pixel, double last_pixel)
      : low(ct::min(values).item()), high(ct::max(values).item()), from(first_pixel), to(last_pixel) {
    const double margin =
        high > low ? std::max((high - low) / 20, std::abs(low) * 1e-12) : std::max(1.0, std::abs(low) / 10);
    low -= margin;
    high += margin;
  }

  double pixel(double value) const { return from + (value - low) / (high - low) * (to - from); }

  /// Multiples of 1, 2 or 5 times a power of ten.
  std::vector<double> ticks() const {
    double step = std::pow(10, std::floor(std::log10((high - low) / 10)));
    for (const double factor : {2.0, 2.5, 2.0}) step *= (high - low) / step > 10 ? factor : 1;
    std::vector<double> values;
    const double first = std::ceil(low / step);
    for (int i = 0; (first + i) * step <= high; ++i) values.push_back((first + i) * step);
    return values;
  }
};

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

std::string label(double x, double y, std::string_view anchor, std::string_view text, int rotation = 0) {
  return fmt::format("<text transform='translate({:.1f} {:.1f}) rotate({})' text-anchor='{}'>{}</text>\n", x, y,
                     rotation, anchor, escaped(text));
}

std::string grid(const Axis& x, const Axis& y) {
  std::string lines = fmt::format("M{} {}H{}V{}H{}Z", kLeft, kTop, kRight, kBottom, kLeft);
  std::string labels;
  for (const double tick : x.ticks()) {
    lines += fmt::format("M{:.1f} {}V{}", x.pixel(tick), kTop, kBottom);
    labels += label(x.pixel(tick), kBottom + 18, "middle", fmt::format("{:.8g}", tick));
  }
  for (const double tick : y.ticks()) {
    lines += fmt::format("M{} {:.1f}H{}", kLeft, y.pixel(tick), kRight);
    labels += label(kLeft - 6, y.pixel(tick) + 4, "end", fmt::format("{:.8g}", tick));
  }
  return fmt::format("<path d='{}' fill='none' stroke='#ddd'/>\n{}", lines, labels);
}

std::string polyline(const Curve& curve, const Axis& x, const Axis& y) {
  const std::vector<double> xs = curve.x.to_vector();
  const std::vector<double> ys = curve.y.to_vector();
  std::string corners;
  for (std::size_t i = 0; i < xs.size(); ++i) corners += fmt::format("{:.1f},{:.1f} ", x.pixel(xs[i]), y.pixel(ys[i]));
  return fmt::format("<polyline points='{}' fill='none' stroke='{}' stroke-width='2'/>\n", corners,
                     colour(curve.component));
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
  const Axis x(with_curves(xs, &Curve::x), kLeft, kRight);
  const Axis y(with_curves(ys, &Curve::y), kBottom, kTop);

  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {0} {1}' width='{0}' height='{1}' font-family='sans-serif' "
      "font-size='13'>\n<rect width='{0}' height='{1}' fill='white'/>\n",
      kWidth, kHeight);
  svg += grid(x, y);
  svg += label(kWidth / 2, 30, "middle",
               fmt::format("{} Gaussians fitted to {} points", mixture.weights.size(), points.count()));
  svg += label((kLeft + kRight) / 2, kHeight - 12, "middle", points.names[0]);
  svg += label(20, (kTop + kBottom) / 2, "middle", planar ? points.names[1] : "density", -90);
  for (std::int64_t i = 0; i < points.count(); i += (points.count() + kMostDots - 1) / kMostDots) {
    svg += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='1.8' fill='{}' fill-opacity='0.35'/>\n",
                       x.pixel(xs[i].item()), y.pixel(ys[i].item()), colour(labels[i]));
  }
  for (const Curve& curve : curves) svg += polyline(curve, x, y);
  return svg + "</svg>\n";
}

}  // namespace mixture
