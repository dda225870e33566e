// The op cases for convolution, pooling, batch normalisation, the scatters and the half types.
#pragma once

#include "support/op_cases.h"

namespace cotan::test {

std::vector<OpCase> window_cases(DType real);

}  // namespace cotan::test
