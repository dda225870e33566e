// LLVM's slp-vectorizer, which pairs scalar operations, kept to the code for which it can be trusted.
#pragma once

#include <llvm-c/Types.h>

#include <functional>
#include <vector>

namespace cotan::cpu {

std::vector<LLVMValueRef> instructions_of(LLVMValueRef function);

/// Calls `run_pass`, if any function is a scalar recurrence of floats, while the pass ignores all others.
void pair_scalar_loops(LLVMModuleRef module, const std::function<void(const char*)>& run_pass);

}  // namespace cotan::cpu
