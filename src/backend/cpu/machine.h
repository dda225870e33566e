// The processor that code is generated for.
#pragma once

#include <string>

#include "backend/backend.h"
#include "plan/target.h"

namespace cotan::cpu {

struct Machine {
  std::string triple;
  std::string cpu;
  std::string features;
  int register_bytes = 16;  ///< LLVM splits a longer vector.
  plan::Target target;

  bool is_x86() const { return triple.starts_with("x86_64"); }
  bool has_bf16_dot() const { return features.find("+avx512bf16") != std::string::npos; }
  bool converts_f16() const {
    return !is_x86() || cpu == "x86-64-v3" || cpu == "x86-64-v4" || features.find("+f16c") != std::string::npos;
  }
};

/// Throws Error if the options name a processor whose code cannot run here, or a bad number of threads.
Machine find_machine(const backend::Options& options);
/// One thread of a processor that need not be this one. An empty `triple` is the host's, and an empty `cpu` a common
/// one.
Machine cross_machine(const std::string& triple, const std::string& cpu);

}  // namespace cotan::cpu
