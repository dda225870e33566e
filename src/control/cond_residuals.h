// Sparing a loop the stack of a large carry, of which a branch in it reads little.
#pragma once

#include "control/cond.h"

namespace cotan::ir {

/// A cond of the known work, which also gives residuals, and a cond of the rest. Nothing unless those take less room
/// than the `transient` arguments from which the branches could run again. The index is known.
std::optional<Stages> separate_with_residuals(const Cond& op, std::span<const Staged> operands,
                                              const Mask& unknown_results, const Mask& transient);

}  // namespace cotan::ir
