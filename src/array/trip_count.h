// Seeing that two symbolic bounds differ by a constant.
#pragma once

#include <optional>

#include "graph/builder.h"

namespace cotan::detail {

/// `end - begin` of two i64 scalars, if their sums, differences and constant multiples cancel.
std::optional<int64_t> constant_difference(ir::Value begin, ir::Value end);

}  // namespace cotan::detail
