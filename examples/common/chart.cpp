#include "common/chart.h"

#include <cotan/creation.h>
#include <cotan/reduction.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/utf8.h"

namespace common {
namespace {

constexpr double kWidth = 800, kHeight = 600;
constexpr double kLeft = 80, kRight = 780, kTop = 50, kBottom = 545;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const char* colour(std::size_t series) {
  constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
  return kColours[series % kColours.size()];
}

/// A name may be any bytes, and one character that XML forbids spoils the whole file.
std::string escaped(std::string_view name) {
  const std::string text = well_formed(std::string(name));
  std::string result;
  for (std::size_t at = 0; at < text.size(); at += character_length(text[at])) {
    const std::string character = text.substr(at, character_length(text[at]));
    if (character == "<" || character == ">" || character == "&") {
      result += fmt::format("&#{};", int{character[0]});
    } else {
      result += character < " " || character == "\uFFFE" || character == "\uFFFF" ? " " : character;
    }
  }
  return result;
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

}  // namespace

Axis::Axis(const cotan::Array& values, double first_pixel, double last_pixel)
    : low(cotan::min(values).item()), high(cotan::max(values).item()), from(first_pixel), to(last_pixel) {
  const double margin =
      high > low ? std::max((high - low) / 20, std::abs(low) * 1e-12) : std::max(1.0, std::abs(low) / 10);
  low -= margin;
  high += margin;
}

std::vector<double> Axis::ticks() const {
  double step = std::pow(10, std::floor(std::log10((high - low) / 10)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= (high - low) / step > 10 ? factor : 1;
  std::vector<double> values;
  const double first = std::ceil(low / step);
  for (int i = 0; (first + i) * step <= high; ++i) values.push_back((first + i) * step);
  return values;
}

Chart::Chart(std::string_view title, std::string_view x_name, const cotan::Array& xs, std::string_view y_name,
             const cotan::Array& ys)
    : x_(xs, kLeft, kRight), y_(ys, kBottom, kTop), body_(grid(x_, y_)) {
  body_ += label(kWidth / 2, 30, "middle", title);
  body_ += label((kLeft + kRight) / 2, kHeight - 12, "middle", x_name);
  body_ += label(20, (kTop + kBottom) / 2, "middle", y_name, -90);
}

void Chart::dot(double x, double y, std::size_t series) {
  body_ += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='1.8' fill='{}' fill-opacity='0.35'/>\n", x_.pixel(x),
                       y_.pixel(y), colour(series));
}

void Chart::line(const std::vector<double>& xs, const std::vector<double>& ys, std::size_t series) {
  std::string corners;
  for (std::size_t i = 0; i < xs.size(); ++i)
    corners += fmt::format("{:.1f},{:.1f} ", x_.pixel(xs[i]), y_.pixel(ys[i]));
  body_ += fmt::format("<polyline points='{}' fill='none' stroke='{}' stroke-width='2'/>\n", corners, colour(series));
}

void Chart::legend(std::string_view name, std::size_t series) {
  const double y = kTop + 20 * static_cast<double>(series + 1);
  body_ += fmt::format("<path d='M{} {}h25' stroke='{}' stroke-width='2'/>\n", kRight - 35, y - 4, colour(series));
  body_ += label(kRight - 42, y, "end", name);
}

std::string Chart::svg() const {
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {0} {1}' width='{0}' height='{1}' font-family='sans-serif' "
      "font-size='13'>\n<rect width='{0}' height='{1}' fill='white'/>\n{2}</svg>\n",
      kWidth, kHeight, body_);
}

std::string plot_losses(std::string_view title, const std::vector<Losses>& curves) {
  std::vector<double> steps, values;
  for (const Losses& curve : curves) {
    steps.insert(steps.end(), curve.steps.begin(), curve.steps.end());
    values.insert(values.end(), curve.values.begin(), curve.values.end());
  }
  Chart chart(title, "step", cotan::array(steps), "cross-entropy", cotan::array(values));
  for (std::size_t series = 0; series < curves.size(); ++series) {
    const Losses& curve = curves[series];
    chart.line(curve.steps, curve.values, series);
    for (std::size_t i = 0; i < curve.steps.size(); ++i) chart.dot(curve.steps[i], curve.values[i], series);
    chart.legend(curve.name, series);
  }
  return chart.svg();
}

}  // namespace common
