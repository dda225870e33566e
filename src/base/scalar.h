// One element of any real type, held as its bits so that equality tells -0 from +0.
#pragma once

#include <string>

#include "base/type.h"

namespace cotan {

struct Scalar {
  DType dtype = f32;
  uint64_t bits = 0;  ///< The element's bytes, zero-extended.

  /// `value` converted to `dtype` by the rules of the convert op. A complex type stands for its parts' type.
  static Scalar from_double(DType dtype, double value);
  /// `value` converted to `dtype`; integers wrap.
  static Scalar from_int(DType dtype, int64_t value);

  double to_double() const;
  /// The value of a bool or integer: sign-extended if signed, else zero-extended.
  int64_t to_int() const;
  bool operator==(const Scalar&) const = default;
};

/// The shortest text that reads back as the same value.
std::string to_string(const Scalar& scalar);

}  // namespace cotan
