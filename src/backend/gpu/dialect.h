// All that the GPU languages spell differently. Each entry with braces is a format string.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace cotan::gpu {

struct Dialect {
  std::string_view name;
  /// What its compiler must be told, so that each operation rounds once and keeps subnormals.
  std::vector<const char*> options;
  /// Defines i8 to u64, f32 and whatever the entries below call.
  std::string_view prelude;
  /// Defines f64. Empty if the language has none.
  std::string_view doubles;

  std::string_view kernel;        ///< The head of a kernel, from {name}, {threads} and {parameters}.
  std::string_view function;      ///< Qualifies a function that stays out of line.
  std::string_view global_space;  ///< Qualifies what a pointer to the device's memory points at.
  std::string_view shared_space;
  std::string_view unaliased;  ///< Qualifies a pointer.
  std::string_view pointer;    ///< A parameter, from its {declaration} and {position}.
  std::string_view number;     ///< An i64 parameter, from its {name} and {position}.
  std::string_view shared;     ///< Declares `shared`, of so many words of 16 bytes. Empty if it is a parameter.
  std::string_view block_id;
  std::string_view thread_id;
  std::string_view barrier;
  /// Whether barriers are kept from depending on the condition of a branch or a while loop. That is legal, but PoCL 3
  /// compiles the first into stray writes, and can crash on the second. A counted loop inside either is skipped whole,
  /// with its barriers.
  bool hoists_barriers = false;
  /// The u32 {0} of the thread that is {1} later in the wave. Empty, like those below, if there is no such thing.
  std::string_view shuffle;
  std::string_view bitcast;  ///< To the type {0}, of the value {1}.
  std::string_view math;     ///< The function {0} of C, whose suffix there is {1}.
  std::string_view from_f16;
  std::string_view to_f16;
  /// Defines multiply_{type}, of four sums, four words of a and two of b, with a {depth}.
  std::string_view matrix_unit;
};

/// "cuda", "hip", "opencl" or "metal". Throws Error for any other name.
const Dialect& dialect_named(std::string_view name);

}  // namespace cotan::gpu
