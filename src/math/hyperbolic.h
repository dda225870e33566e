// The core of sinh and cosh, for the complex functions that are built on it.
#pragma once

#include "math/float_tools.h"

namespace cotan::ir::math {

/// From here on exp(-x) is nothing beside exp(x), which is near overflow in f32 and is taken as exp(x / 2) squared.
constexpr double kLargeExponent = 80;

/// Each is still to be multiplied by `factor`. A small number that is multiplied in first can keep it from overflowing.
struct Hyperbolic {
  Value sinh, cosh;
  Value factor;
};
Hyperbolic hyperbolic(Value x);

}  // namespace cotan::ir::math
