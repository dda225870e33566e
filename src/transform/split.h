// Partial evaluation: dividing a graph into what known inputs determine and the rest.
#pragma once

#include "graph/rules.h"

namespace cotan::ir {

struct Split {
  Graph known;    ///< (known inputs...) -> (known outputs..., residuals...)
  Graph unknown;  ///< (residuals..., unknown inputs...) -> (unknown outputs...)
  int residuals = 0;

  /// Which of the known inputs that residual is, if it is one.
  std::optional<int> forwarded(int residual) const;
  const Type& residual_type(int residual) const { return unknown.types[unknown.inputs[residual]]; }
};

/// By ValueId, whether a chain of nodes leads to the value from one of `inputs`.
Mask dependent_values(const Graph& graph, const Mask& inputs);
/// The same for each output.
Mask dependent_outputs(const Graph& graph, const Mask& inputs);

/// The same function, with each loop that mixes known and unknown work divided in two. In a step of a scan, the
/// `transient_inputs` are those that stem from its carries.
Graph separate_loops(const Graph& graph, const Mask& unknown_inputs, const Mask& transient_inputs = {});

/// (known inputs...) -> (known outputs...), with the effects that need no more. `unknown_outputs` includes all the
/// dependent outputs.
Graph known_part(const Graph& graph, const Mask& unknown_inputs, const Mask& unknown_outputs);

/// Gives each node to one side. `unknown_outputs` includes all the dependent outputs. A constant, iota or broadcast
/// is never a residual: the unknown side repeats it. An effect on known values stays on the known side.
///
/// Where residuals are costly, `free_inputs` marks the known inputs that are not. The unknown side then also repeats
/// whatever is cheaper to compute than to store.
Split split(const Graph& graph, const Mask& unknown_inputs, const Mask& unknown_outputs,
            const std::optional<Mask>& free_inputs = std::nullopt);

}  // namespace cotan::ir
