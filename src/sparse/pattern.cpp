#include "sparse/pattern.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/check.h"

namespace cotan::sparse {

Index require_countable(std::int64_t count, const char* what) {
  constexpr Index kMost = std::numeric_limits<Index>::max();
  if (count > kMost) fail("the matrix has {} {}, but its 32-bit indices reach only {}", count, what, kMost);
  return static_cast<Index>(count);
}

void Pattern::end_row() { offsets.push_back(require_countable(std::ssize(indices), "or more nonzeros")); }

Pattern transposed(const Pattern& pattern) {
  Pattern result{pattern.rows(), Indices(std::size_t{1} + pattern.columns), Indices(pattern.indices.size())};
  for (const Index j : pattern.indices) ++result.offsets[j + 1];
  std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
  Indices next = result.offsets;
  for (Index i = 0; i < pattern.rows(); ++i) {
    for (const Index j : pattern.row(i)) result.indices[next[j]++] = i;
  }
  return result;
}

Pattern symmetrised(const Pattern& pattern) {
  const Pattern mirror = transposed(pattern);
  Pattern result{pattern.columns};
  result.indices.reserve(pattern.indices.size());
  for (Index i = 0; i < pattern.rows(); ++i) {
    std::ranges::set_union(pattern.row(i), mirror.row(i), std::back_inserter(result.indices));
    result.end_row();
  }
  return result;
}

Pattern entries_where(const Pattern& pattern, const EntryTest& keep) {
  Pattern result{pattern.columns};
  for (Index i = 0; i < pattern.rows(); ++i) {
    for (const Index j : pattern.row(i)) {
      if (keep(i, j)) result.indices.push_back(j);
    }
    result.end_row();
  }
  return result;
}

Index longest_row(const Pattern& pattern) {
  Index longest = 0;
  for (Index i = 0; i < pattern.rows(); ++i) longest = std::max(longest, pattern.length(i));
  return longest;
}

Indices longest_first(const Pattern& pattern) {
  const Index longest = longest_row(pattern);
  Indices next(std::size_t{2} + longest);
  for (Index i = 0; i < pattern.rows(); ++i) ++next[longest - pattern.length(i) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  Indices order(pattern.rows());
  for (Index i = 0; i < pattern.rows(); ++i) order[next[longest - pattern.length(i)]++] = i;
  return order;
}

}  // namespace cotan::sparse
