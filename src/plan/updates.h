// Which buffer a branch may update in place.
#pragma once

#include <optional>

#include "control/cond.h"

namespace cotan::plan {

/// The operand that every branch turns into that result by changing a few elements, by carrying it through a loop or
/// by leaving it, and reads no more once it has begun to.
std::optional<int> updated_operand(const ir::Cond& op, int result);

}  // namespace cotan::plan
