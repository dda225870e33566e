#include "files/gmm_file.h"

#include <cotan/creation.h>

#include "files/numbers.h"

namespace files {

GmmFile read_gmm(const Text& text) {
  constexpr int kPriorSize = 2;
  Numbers numbers(text);
  const std::int64_t d = numbers.count("the dimension");
  const std::int64_t k = numbers.count("the number of components");
  GmmFile file{.point_count = numbers.count("the number of points"),
               .weights = numbers.array({k}, "the weights"),
               .means = numbers.array({k, d}, "the means"),
               .factors = numbers.array({k, d * (d + 1) / 2}, "the precision factors")};
  // A file that was cut off within its second point also has room for one, but lacks the last line.
  const bool is_single =
      numbers.left() == d + kPriorSize && split_fields(text.lines.back().text, ' ').size() == kPriorSize;
  file.points = numbers.array({is_single ? 1 : file.point_count, d}, "the points");
  file.gamma = numbers.array({}, "the prior");
  if (file.gamma.item() <= 0) numbers.refuse("the prior's gamma must be positive");
  file.m = cotan::array(numbers.integer(0, INT32_MAX, "the prior's m"), cotan::f64);
  numbers.end_file();
  return file;
}

}  // namespace files
