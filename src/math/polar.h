// What the functions of a point in the plane share.
#pragma once

#include "math/float_tools.h"

namespace cotan::ir::math {

/// A point brought to where the squares of its coordinates neither overflow nor lose digits.
struct Rescaled {
  Value larger, smaller;  ///< The magnitudes of the coordinates, times `factor`.
  Value factor;           ///< 1 or an even power of two.
  Value is_infinite;      ///< Whether either coordinate is, even if the other is NaN.

  /// The distance of the rescaled point from the origin.
  Value length() const { return sqrt(fma(larger, larger, smaller * smaller)); }
};
Rescaled rescale(Value x, Value y);

}  // namespace cotan::ir::math
