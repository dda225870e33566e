// What a Program holds.
#pragma once

#include <cotan/program.h>

#include "graph/graph.h"

namespace cotan::detail {

struct ProgramData {
  ir::Graph graph;
  std::vector<Type> inputs, outputs;
  std::vector<Strides> strides;  ///< Of the arrays that it was traced with.

  /// For row-major inputs.
  static Program program_of(ir::Graph graph);
};

}  // namespace cotan::detail
