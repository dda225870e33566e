// The derivative at a point, as a linear graph of its own.
#pragma once

#include "graph/graph.h"

namespace cotan::ir {

struct Linearized {
  Graph known;   ///< (inputs...) -> (outputs..., residuals...)
  Graph linear;  ///< (residuals..., a tangent for each input in `wrt`...) -> (a tangent for each output in `of`...)
  int residuals = 0;
};

Linearized linearize(const Graph& graph, const Mask& wrt, const Mask& of);
/// Of every output.
Linearized linearize(const Graph& graph, const Mask& wrt);

}  // namespace cotan::ir
