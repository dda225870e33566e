// Whole quotients and their remainders, on integers and floats of one type and shape.
#pragma once

#include "graph/builder.h"

namespace cotan::detail {

/// As in C.
ir::Value truncated_quotient(ir::Value a, ir::Value b);
ir::Value truncated_remainder(ir::Value a, ir::Value b);

/// As in Python.
ir::Value floored_quotient(ir::Value a, ir::Value b);
ir::Value floored_remainder(ir::Value a, ir::Value b);

}  // namespace cotan::detail
