// The graph that computes the nonzeros of a Jacobian.
#pragma once

#include "graph/op.h"
#include "sparse/compression.h"

namespace cotan::sparse {

struct Evaluation {
  /// (inputs..., tables...) -> (outputs..., the nonzeros). They are f32 if all variables and results are, else f64.
  ir::Graph graph;
  /// The colours and positions. They are inputs, so that the program's size does not follow the matrix's.
  ir::Tensors tables;
};

/// For the Jacobian of the outputs from `first_row` on, by the first `variables` inputs.
Evaluation evaluation_of(const ir::Graph& graph, int variables, int first_row, const Compression& compression);

}  // namespace cotan::sparse
