// Whether a backend's results have the interpreter's bits.
#pragma once

#include <cotan/array.h>

namespace command {

struct Comparison {
  std::size_t elements = 0;
  std::size_t nans = 0;     ///< Among those expected.
  std::string differences;  ///< A line for each result that has any.
};

/// The lists have the same types. Any NaN equals any other, and -0 differs from +0.
Comparison compare(const cotan::Arrays& expected, const cotan::Arrays& actual);

}  // namespace command
