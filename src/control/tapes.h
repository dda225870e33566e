// Sparing the gradient of a short while loop its second run.
#pragma once

#include "graph/graph.h"

namespace cotan::ir {

/// The same function, for a compiler. Where a while loop and the Sweeps that reverses it are in one region, the loop
/// records its carries in `tape_bytes` of static memory, and the Sweeps is left with the runs that did not fit.
///
/// Do this after all transforms, which would differentiate, batch and stack the tapes.
Graph keep_tapes(const Graph& graph, int64_t tape_bytes = int64_t{1} << 20);

}  // namespace cotan::ir
