// Seeded random programs with their inputs, for holding a backend or a transform to the interpreter.
#pragma once

#include "support/tensors.h"

namespace cotan::test {

struct RandomOptions {
  /// No value of the program has more elements. Its gradient may stack a few times as many.
  int64_t max_elements = 4096;
  /// The most ops drawn at the top level. Making their operands adds more.
  int max_ops = 12;
  bool scans = true;
  /// While loops, branches and checkpoints.
  bool control = true;
  bool math = true;
  /// Whether some programs are a first or second derivative, or the vmap, of what was drawn.
  bool gradient = true;
  bool vmap = true;
  bool singles = true;  ///< Otherwise f64 stands wherever f32 would.
  bool halves = false;  ///< Whether some values are f16 or bf16.
};

struct RandomProgram {
  ir::Graph graph;
  /// In some programs they hold NaN, infinities, -0, subnormals and integer extremes. In some they are strided.
  ir::Tensors inputs;
};

/// Its outputs never depend on the sign or payload of a NaN.
RandomProgram random_program(uint64_t seed, const RandomOptions& options = {});

}  // namespace cotan::test
