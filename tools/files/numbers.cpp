#include "files/numbers.h"

#include <cotan/creation.h>
#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace files {

Numbers::Numbers(const Text& text, char delimiter) : source_{.path = text.path} {
  for (const Line& line : text.lines) {
    for (std::string& field : split_fields(line.text, delimiter)) fields_.push_back({line.number, std::move(field)});
  }
}

void Numbers::refuse(std::string_view cause) const {
  source_.refuse(next_ == 0 ? 1 : fields_[next_ - 1].number, cause);
}

const std::string& Numbers::take(std::string_view what) {
  if (left() == 0) refuse(fmt::format("the file ends too soon, in {}", what));
  return fields_[next_++].text;
}

cotan::Array Numbers::array(const cotan::Shape& shape, std::string_view what) {
  double size = 1;  // Absurd counts cannot overflow it.
  for (const std::int64_t extent : shape) size *= static_cast<double>(extent);
  std::vector<double> values;
  while (static_cast<double>(values.size()) < size) {
    const std::string& field = take(what);
    const std::optional<double> number = parse_number(field);
    if (!number || !std::isfinite(*number)) refuse(fmt::format("'{}' is not a finite number, in {}", field, what));
    values.push_back(*number);
  }
  return cotan::copy(cotan::view(values.data(), shape));
}

std::int64_t Numbers::integer(std::int64_t lowest, std::int64_t highest, std::string_view what) {
  const std::string& field = take(what);
  const char* const end = field.data() + field.size();
  std::int64_t value = 0;
  const auto [stop, error] = std::from_chars(field.data(), end, value);
  if (error != std::errc() || stop != end || value < lowest || value > highest) {
    refuse(fmt::format("{} must be a whole number from {} to {}, not '{}'", what, lowest, highest, field));
  }
  return value;
}

void Numbers::end_file() const {
  if (left() == 0) return;
  source_.refuse(fields_[next_].number,
                 fmt::format("'{}' lies beyond all that the counts on the first line call for", fields_[next_].text));
}

void Numbers::end_line() const {
  if (left() > 0 && fields_[next_].number == fields_[next_ - 1].number) {
    refuse("this line has too many fields, or the one before it too few");
  }
}

}  // namespace files
