// Dots and lines over a grid, as SVG.
#pragma once

#include <cotan/array.h>

namespace common {

/// Maps a range of values, with a margin, onto a range of pixels.
struct Axis {
  double low, high, from, to;

  Axis(const cotan::Array& values, double first_pixel, double last_pixel);

  double pixel(double value) const { return from + (value - low) / (high - low) * (to - from); }
  /// Multiples of 1, 2 or 5 times a power of ten.
  std::vector<double> ticks() const;
};

/// Each series, counted from 0, has its own colour.
class Chart {
 public:
  /// The axes span `xs` and `ys`.
  Chart(std::string_view title, std::string_view x_name, const cotan::Array& xs, std::string_view y_name,
        const cotan::Array& ys);

  void dot(double x, double y, std::size_t series);
  void line(const std::vector<double>& xs, const std::vector<double>& ys, std::size_t series);
  void legend(std::string_view name, std::size_t series);
  std::string svg() const;

 private:
  Axis x_, y_;
  std::string body_;
};

struct Losses {
  std::string name;
  std::vector<double> steps, values;

  void add(std::int64_t step, double value) {
    steps.push_back(static_cast<double>(step));
    values.push_back(value);
  }
};

std::string plot_losses(std::string_view title, const std::vector<Losses>& curves);

}  // namespace common
