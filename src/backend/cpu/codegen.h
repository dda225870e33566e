// A plan as an LLVM module, in text.
#pragma once

#include <string>

#include "backend/cpu/machine.h"
#include "plan/plan.h"

namespace cotan::cpu {

/// The module exports one Entry.
std::string to_llvm(const plan::Plan& plan, const Machine& machine);

}  // namespace cotan::cpu
