// LLVM, through its C API: from IR as text to machine code.
#pragma once

#include <memory>
#include <string>

#include "backend/cache.h"
#include "backend/cpu/machine.h"
#include "backend/cpu/runtime.h"

namespace cotan::cpu {

/// The name of the one function that a module exports.
constexpr const char* kEntryName = "cotan_entry";

/// Machine code in this process. It is unloaded with the last copy.
struct LoadedCode {
  Entry entry = nullptr;
  std::shared_ptr<void> owner;
};

LoadedCode load(const std::string& llvm_ir, const Machine& machine, const backend::DiskCache& cache);
std::string to_object(const std::string& llvm_ir, std::string_view constants, const Machine& machine);
std::string to_assembly(const std::string& llvm_ir, const Machine& machine);

/// A string from LLVM, which this frees.
std::string take_message(char* message);

}  // namespace cotan::cpu
