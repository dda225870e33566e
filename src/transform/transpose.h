// Transposition of linear graphs.
#pragma once

#include "graph/rules.h"

namespace cotan::ir {

/// Turns (residuals..., linear inputs...) -> (outputs...)
/// into (residuals..., a cotangent for each output...) -> (a cotangent for each linear input...).
Graph transpose(const Graph& linear, int residuals);

/// An input of a linear graph: a known value, or else linear, with the cotangent that it has gathered so far.
struct LinearInput {
  std::optional<Value> known;
  Cotangent running;
};

/// Appends the transpose of `linear` to `builder`. Returns each input's running cotangent with this graph's part added.
std::vector<Cotangent> inline_transpose(Builder& builder, const Graph& linear, std::span<const LinearInput> inputs,
                                        std::span<const Cotangent> outputs);

}  // namespace cotan::ir
