// What a Program holds.
#pragma once

#include <cotan/program.h>

#include "graph/graph.h"

namespace cotan::detail {

struct ProgramData {
  ir::Graph graph;
  std::vector<Type> inputs, outputs;
  std::vector<Strides> strides;  ///< Of the arrays that it was traced with.
  /// The layout that `compile` writes to first, and the input that each output is. Empty: new, row-major arrays.
  std::vector<Strides> output_strides = {};
  std::vector<int> donors = {};

  /// For row-major inputs.
  static Program program_of(ir::Graph graph);
  /// The same program, to be compiled first for a run on these arrays, which spares it a variant that never runs.
  static Program for_run(const Program& program, std::span<const Array> inputs, std::span<const Array> outputs);
};

}  // namespace cotan::detail
