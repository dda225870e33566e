// Forward-mode differentiation.
#pragma once

#include "graph/rules.h"

namespace cotan::ir {

/// (inputs..., a tangent for each input in `wrt`...) -> (outputs..., a tangent for each output...).
/// The inputs in `wrt` must be floats. The tangent of an output that is not a float is zeros of its type.
Graph jvp(const Graph& graph, const Mask& wrt);

struct Dual {
  Value primal;
  Tangent tangent;
};
using Duals = std::vector<Dual>;

/// Appends `graph` and its derivative to `builder`. Zero tangents stay symbolic.
Duals inline_jvp(Builder& builder, const Graph& graph, std::span<const Dual> inputs);

}  // namespace cotan::ir
