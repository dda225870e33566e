// Whole quotients and their remainders, on integers and floats of one type and shape.
#pragma once

#include "graph/builder.h"

namespace cotan::ir {

/// As in C.
Value truncated_quotient(Value a, Value b);
Value truncated_remainder(Value a, Value b);

/// As in Python.
Value floored_quotient(Value a, Value b);
Value floored_remainder(Value a, Value b);

}  // namespace cotan::ir
