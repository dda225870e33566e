// The reference interpreter. Its bits are the specification of every backend.
#pragma once

#include "graph/op.h"

namespace cotan::ir {

/// A graph made ready to run many times, as a loop's body is. It leaves the checks and the floating-point mode to
/// `interpret`.
class Interpreter {
 public:
  explicit Interpreter(const Graph& graph);
  /// Inputs may have any strides. So may outputs, which can be views of inputs, of constants or of each other.
  /// An input that nothing else owns may be overwritten.
  Tensors run(Tensors inputs) const;

 private:
  Graph graph_;                                ///< Of ops that have an evaluation.
  std::vector<std::vector<ValueId>> retired_;  ///< By node, the operands that nothing later reads.
};

/// Runs a graph once. Throws Error if the inputs do not have the graph's types.
Tensors interpret(const Graph& graph, std::span<const Tensor> inputs);
/// Runs one primitive or composite. Throws Error if it refuses the operands' types.
Tensors evaluate(const Op& op, std::span<const Tensor> operands);

}  // namespace cotan::ir
