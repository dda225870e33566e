// Short transforms as straight-line arithmetic, across values of one shape.
#pragma once

#include <vector>

#include "ops/complex.h"

namespace cotan::ir::fourier {

/// The complex product, with fused multiply-adds.
Parts times(const Parts& z, const Parts& w);

/// The forward transform of a list whose length is odd, or a power of two times that. It costs the square of the odd
/// factor.
std::vector<Parts> butterfly(const std::vector<Parts>& x);

}  // namespace cotan::ir::fourier
