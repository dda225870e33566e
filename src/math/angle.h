// Reducing an angle by multiples of pi / 2.
#pragma once

#include "math/float_tools.h"

namespace cotan::ir::math {

/// The angle quadrant * pi / 2 + rest, with |rest| about pi / 4 at most.
struct ReducedAngle {
  Value quadrant;  ///< In the format's unsigned type. Only the two low bits count.
  Wide rest;
};

/// Where `reduce_modest_angle` stops and `reduce_huge_angle` starts.
double largest_modest_angle(const Format& format);

/// Cody and Waite's method, for x >= 0: subtract pi / 2 in three parts.
ReducedAngle reduce_modest_angle(Value x);
/// Payne and Hanek's method, for finite x > 0: multiply the significand by just those bits of 2 / pi that matter.
ReducedAngle reduce_huge_angle(Value x);

}  // namespace cotan::ir::math
