// Where a matrix may be nonzero, in compressed sparse rows.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace cotan::sparse {

/// The number of a row, a column or a nonzero.
using Index = std::int32_t;
using Indices = std::vector<Index>;

struct Pattern {
  Index columns = 0;
  Indices offsets{0};  ///< Where each row starts in `indices`, and where the last ends.
  Indices indices;     ///< The columns of each row, increasing.

  Index rows() const { return static_cast<Index>(offsets.size() - 1); }
  Index nonzeros() const { return offsets.back(); }
  Index length(Index i) const { return offsets[i + 1] - offsets[i]; }
  std::span<const Index> row(Index i) const { return {indices.data() + offsets[i], indices.data() + offsets[i + 1]}; }
  /// Makes a row of the indices appended since the last one.
  void end_row();
};

/// Throws Error unless an Index can number that many of `what`.
Index require_countable(std::int64_t count, const char* what);

using EntryTest = std::function<bool(Index row, Index column)>;

Pattern transposed(const Pattern& pattern);
/// The entries of a square pattern and their mirror images.
Pattern symmetrised(const Pattern& pattern);
Pattern entries_where(const Pattern& pattern, const EntryTest& keep);
/// The rows' numbers, longest first, and otherwise in order.
Indices longest_first(const Pattern& pattern);
Index longest_row(const Pattern& pattern);

}  // namespace cotan::sparse
