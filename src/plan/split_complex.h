// Complex values as pairs of real ones, so that no later pass and no backend meets a complex type.
#pragma once

#include <span>
#include <vector>

#include "graph/graph.h"

namespace cotan::plan {

/// Whether any value is complex, in a region or not.
bool has_complex(const ir::Graph& graph);

/// The same program on real values alone. Each complex input and output becomes the floats in the same memory, with a
/// last axis of 2.
ir::Graph split_complex(const ir::Graph& graph);
/// The strides of those inputs and then outputs, given the same for `graph`.
std::vector<Strides> split_strides(const ir::Graph& graph, std::span<const Strides> strides);

}  // namespace cotan::plan
