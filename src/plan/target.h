// What the planner knows of a machine. Under Exact, none of it can change a result's bits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace cotan::plan {

/// Shared memory is laid out in words of so many bytes.
constexpr std::int64_t kSharedAlignment = 16;

struct Gpu {
  std::int64_t processors = 108;
  std::int64_t wave = 32;
  std::int64_t threads = 1024;  ///< In a block: a power of two. The next two are for a block as well.
  std::int64_t shared_bytes = 48 << 10;
  std::int64_t registers = 64 << 10;  ///< Of 32 bits.
  std::int64_t blocks = 1 << 20;      ///< In a launch. Beyond this, each takes several tiles in turn.
  std::int64_t parameters = 256;      ///< Of a kernel.
  bool has_shuffles = false;
  /// Whether products go to an instruction that multiplies small matrices of f16 or bf16, and those of f32 too, rounded
  /// to TF32. Its order is its own, so only Fast may use it.
  bool uses_matrix_unit = false;
  bool uses_tf32 = false;
  bool fuses_loops = true;
  /// The instructions that one block gets through in the time that a launch takes.
  double launch_work = 200'000;

  std::int64_t usual_threads() const { return std::min<std::int64_t>(threads, 256); }
  /// What is left for values in each of so many threads, beside addresses and counters.
  std::int64_t registers_for(std::int64_t count) const { return std::min<std::int64_t>(registers / count, 255) - 48; }
  /// What is left beside the word for each thread that folding a sum may need.
  std::int64_t spare_shared_bytes() const { return shared_bytes - (has_shuffles ? 0 : 8 * threads); }
};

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
  /// Statements with so many others between them are not worth bringing together, unless those are small.
  std::int64_t long_gap = 128;
  /// The instructions from which on code starts a new function.
  std::int64_t function_size = 300;
  /// Whether a fused multiply-add is one instruction.
  bool has_fma = true;
  /// Whether one instruction adds two products of bf16 to an f32. Its roundings are its own, so only Fast may use it.
  bool bf16_dot = false;
  std::optional<Gpu> gpu;

  /// The points that keep the machine's lanes busy.
  std::int64_t width() const { return gpu ? gpu->processors * gpu->wave : 2; }
  /// Once this many bytes of other results have been written, a value is far from the processor.
  std::int64_t long_wait() const { return 4 * l2_bytes; }
};

}  // namespace cotan::plan
