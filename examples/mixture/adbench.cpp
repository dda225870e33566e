#include "mixture/adbench.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace mixture {
namespace {

constexpr int kCounts = 3;
constexpr int kPriorParameters = 2;

bool is_count(const std::string& field) {
  return field.size() <= 9 && field.find_first_not_of("0123456789") == std::string::npos && parse_number(field) >= 1;
}

std::vector<double> numbers_of(const Text& text) {
  std::vector<double> numbers;
  for (const Line& line : text.lines) {
    for (const std::string& field : split_fields(line.text, ' ')) {
      const std::optional<double> number = parse_number(field);
      if (!number || !std::isfinite(*number))
        text.refuse(line.number, fmt::format("'{}' is not a finite number", field));
      numbers.push_back(*number);
    }
  }
  return numbers;
}

}  // namespace

bool looks_like_adbench(const Text& text) {
  const auto has_three_fields = [](const Line& line) { return split_fields(line.text, ' ').size() == kCounts; };
  return !std::ranges::all_of(text.lines, has_three_fields) && has_three_fields(text.lines.front()) &&
         std::ranges::all_of(split_fields(text.lines.front().text, ' '), is_count);
}

Points read_adbench(const Text& text) {
  const std::vector<double> numbers = numbers_of(text);
  // In doubles, which absurd counts cannot overflow.
  const double d = numbers[0];
  const double k = numbers[1];
  const double n = numbers[2];
  const double start = kCounts + k * (1 + d + d * (d + 1) / 2);
  const double coordinates = static_cast<double>(numbers.size()) - start - kPriorParameters;
  // A file that was cut off within its second point also has room for one, but lacks the last line.
  const bool ends_with_prior = split_fields(text.lines.back().text, ' ').size() == kPriorParameters;
  if (coordinates != n * d && (coordinates != d || !ends_with_prior)) {
    text.refuse(text.lines.back().number,
                fmt::format("ADBench's gmm format needs {} numbers for d = {}, k = {} and n = {}, but the file has {}",
                            start + n * d + kPriorParameters, d, k, n, numbers.size()));
  }
  Points points{.values = {numbers.begin() + static_cast<std::ptrdiff_t>(start), numbers.end() - kPriorParameters},
                .components = static_cast<int>(k)};
  for (int i = 1; i <= d; ++i) points.names.push_back(fmt::format("x{}", i));
  if (coordinates != n * d) points.notes.push_back(fmt::format("its one point stands for {} equal ones", n));
  return points;
}

}  // namespace mixture
