// A plan as its user sees it: what each kernel fuses, and the memory that it reaches.
#pragma once

#include "plan/plan.h"

namespace cotan::plan {

struct KernelReport {
  std::span<const Unit> units;
  std::string summary;  ///< "1 contraction, 2 maps"
  /// Within reach in inputs, outputs, constants and the arena, each byte counted once. Registers and scratch are free.
  int64_t bytes_read = 0;
  int64_t bytes_written = 0;
  int64_t live_bytes = 0;  ///< Of the arena, in buffers that it uses or that wait for a later kernel.
};

std::vector<KernelReport> report_kernels(const Plan& plan);

}  // namespace cotan::plan
