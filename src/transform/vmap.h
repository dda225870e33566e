// Batching: one graph that does the work of a loop over independent lanes.
#pragma once

#include "graph/rules.h"

namespace cotan::ir {

/// The inputs in `batched`, and all outputs, gain a leading axis of extent `size`.
Graph vmap(const Graph& graph, const Mask& batched, int64_t size);

/// Appends the batched `graph` to `builder`. What is the same in every lane stays unbatched.
Batches inline_vmap(Builder& builder, const Graph& graph, std::span<const Batch> inputs, int64_t size);

}  // namespace cotan::ir
