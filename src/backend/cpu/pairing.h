// LLVM's slp-vectorizer, which pairs scalar operations, kept to the code for which it can be trusted.
#pragma once

#include <llvm-c/Types.h>

#include <cstddef>
#include <functional>
#include <vector>

namespace cotan::cpu {

/// Part of the disk cache's key. Raise it with any change in what is paired, or old objects stay in use.
constexpr const char* kPairingRevision = "pairing 1";
/// Pairing scalar instructions can double the time to compile IR of more characters than this.
constexpr std::size_t kLongestPaired = 200'000;

/// In the order of its blocks. A declaration has none.
std::vector<LLVMValueRef> instructions_of(LLVMValueRef function);

/// Runs the pass, through `run_pass`, on each function that is a scalar recurrence of floats and converts no integer.
/// Their loads stay volatile.
void pair_scalar_loops(LLVMModuleRef module, const std::function<void(const char*)>& run_pass);

}  // namespace cotan::cpu
