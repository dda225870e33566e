// A plan as an LLVM module, in text.
#pragma once

#include <string>

#include "backend/cpu/machine.h"
#include "plan/plan.h"

namespace cotan::cpu {

constexpr const char* kStandaloneEntry = "@standalone.entry";

/// The module exports one Entry. A `standalone` one keeps it private, and wants each constant buffer defined as
/// @constant.ID.
std::string to_llvm(const plan::Plan& plan, const Machine& machine, bool standalone = false);

}  // namespace cotan::cpu
