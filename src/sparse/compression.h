// Choosing the passes that find a sparse matrix, and where in their results each entry lies.
#pragma once

#include "sparse/colouring.h"

namespace cotan::sparse {

struct Compression {
  Colouring forward;  ///< Of the columns: each colour is one tangent.
  Colouring reverse;  ///< Of the rows: each colour is one cotangent.
  /// By nonzero, its position among the results: [forward.count, rows], then [reverse.count, columns].
  std::vector<std::int64_t> positions;

  Index passes() const { return forward.count + reverse.count; }
};

/// By columns, by rows, or with the longest rows or columns one way and the rest the other: whichever takes fewest.
Compression compress(const Pattern& pattern);
/// For a symmetric matrix, by columns. An entry and its mirror image have one position.
Compression compress_symmetric(const Pattern& pattern);

}  // namespace cotan::sparse
