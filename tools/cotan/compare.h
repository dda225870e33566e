// Whether a backend's results have the interpreter's bits, or lie within an envelope of them.
#pragma once

#include <cotan/array.h>

namespace command {

struct Comparison {
  std::size_t elements = 0;
  std::size_t nans = 0;       ///< Among those expected.
  std::size_t inexact = 0;    ///< Those with other bits that the envelope admits.
  std::size_t unbounded = 0;  ///< Those of them whose envelope is infinite.
  std::string differences;    ///< A line for each result that has any.
};

/// The lists have the same types. Any NaN equals any other, and -0 differs from +0. `envelope`, unless it is empty, has
/// how far each element may be off.
Comparison compare(const cotan::Arrays& expected, const cotan::Arrays& actual, const cotan::Arrays& envelope = {});

}  // namespace command
