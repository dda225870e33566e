// The logarithm in twice the precision, which pow needs.
#pragma once

#include "math/float_tools.h"

namespace cotan::ir::math {

/// log(x), good to about ten bits more than one float holds. `low` means nothing unless `high` is finite.
Wide wide_log(Value x);

}  // namespace cotan::ir::math
