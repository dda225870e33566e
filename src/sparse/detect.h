// Finding where a Jacobian may be nonzero, from the graph and its integer inputs.
#pragma once

#include "graph/op.h"
#include "sparse/pattern.h"

namespace cotan::sparse {

struct Detection {
  /// Its rows are the elements of the outputs in order, and its columns those of the variables.
  Pattern pattern;
  /// By input, whether the pattern holds only for the value that was given.
  ir::Mask relied_on;
  int64_t work = 0;  ///< The nodes run and the sets made.
};

/// Of the outputs, which are floats, by the first `variables` inputs. `given` has an entry for each input, and the
/// pattern holds for any value of those that are empty.
Detection detect(const ir::Graph& graph, int variables, std::span<const std::optional<Tensor>> given);

/// The mask of the first `variables` inputs.
ir::Mask variable_mask(const ir::Graph& graph, int variables);

}  // namespace cotan::sparse
