// Which values a loop stores for its backward pass, and which that pass computes again.
#pragma once

#include "graph/graph.h"

namespace cotan::ir {

/// Costs count vector instructions. This is that of writing a vector to a long tape and reading it back.
constexpr int64_t kTapeCost = 32;

/// By ValueId, the values to compute again, so that having the `needed` ones costs least. Of the inputs, the `free`
/// ones cost nothing to keep.
///
/// Costs are in proportion to the elements and know no cache size, so that a row is treated as its batch is.
Mask choose_recomputed(const Graph& graph, const std::vector<ValueId>& needed, const std::vector<ValueId>& free,
                       int64_t keeping_cost = kTapeCost);

/// Whether each element of its result comes from one element of each operand.
bool is_pointwise_or_view(const Op& op);

}  // namespace cotan::ir
