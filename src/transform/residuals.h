// Which values a loop stores for its backward pass, and which that pass computes again.
#pragma once

#include "graph/graph.h"

namespace cotan::ir {

/// By ValueId, the values to compute again, so that having the `needed` ones costs least. Of the inputs, the `free`
/// ones cost nothing to keep.
///
/// Costs are in proportion to the elements and know no cache size, so that a row is treated as its batch is.
Mask choose_recomputed(const Graph& graph, const std::vector<ValueId>& needed, const std::vector<ValueId>& free);

}  // namespace cotan::ir
