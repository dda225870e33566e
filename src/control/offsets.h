// Telling a linear graph from an affine one, whose offset transposition would silently drop.
#pragma once

#include "graph/graph.h"

namespace cotan::ir {

/// By output, whether it may be other than zero when the inputs that are not `nonzero` are zero. The graph must be
/// one that can be transposed in those inputs.
Mask nonzero_outputs(const Graph& graph, const Mask& nonzero);

}  // namespace cotan::ir
