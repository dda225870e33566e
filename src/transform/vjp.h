// Reverse-mode differentiation: linearize, then transpose.
#pragma once

#include "graph/graph.h"

namespace cotan::ir {

/// (inputs..., a cotangent for each output in `of`...) -> (outputs..., a cotangent for each input in `wrt`...).
/// The inputs in `wrt` must be floats. The cotangent of an output that is not a float is ignored.
Graph vjp(const Graph& graph, const Mask& wrt, const Mask& of);
/// Of every output.
Graph vjp(const Graph& graph, const Mask& wrt);

}  // namespace cotan::ir
