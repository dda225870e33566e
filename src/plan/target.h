// What the planner knows of a machine. Under Exact, none of it can change a result's bits.
#pragma once

#include <cstdint>

namespace cotan::plan {

struct Target {
  int vector_bytes = 32;
  int vector_registers = 16;
  std::int64_t l1_bytes = 32 << 10;
  std::int64_t l2_bytes = 512 << 10;
  /// An output larger than this would only push everything else out of the cache.
  std::int64_t streaming_bytes = 16 << 20;
  int threads = 1;
  /// The instructions that a loop must execute to repay waking the other threads.
  double parallel_work = 150'000;
  /// Whether a fused multiply-add is one instruction.
  bool has_fma = true;
  /// Whether one instruction adds two products of bf16 to an f32. Its roundings are its own, so only Fast may use it.
  bool bf16_dot = false;

  /// Once this many bytes of other results have been written, a value is far from the processor.
  std::int64_t long_wait() const { return 4 * l2_bytes; }
};

}  // namespace cotan::plan
