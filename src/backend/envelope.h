// How far a whole program's results may move when each op's moves within its envelope.
#pragma once

#include "graph/op.h"

namespace cotan::backend {

/// An f64 tensor for each output. A complex element's bound holds for each of its parts.
ir::Tensors estimate_envelope(const ir::Graph& graph, std::span<const Tensor> inputs);

}  // namespace cotan::backend
