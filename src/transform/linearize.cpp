#include "transform/linearize.h"

#include "base/check.h"
#include "base/lists.h"
#include "transform/jvp.h"
#include "transform/split.h"

namespace cotan::ir {

Linearized linearize(const Graph& graph, const Mask& wrt, const Mask& of) {
  const std::size_t outputs = graph.outputs.size();
  ensure(of.size() == outputs, "linearize needs one flag for each output");
  Graph both = jvp(graph, wrt);
  both.outputs = filtered(both.outputs, joined(Mask(outputs, true), of));

  const auto tangents_after = [](std::size_t primals, const std::vector<ValueId>& all) {
    return joined(Mask(primals, false), Mask(all.size() - primals, true));
  };
  const Mask tangent_inputs = tangents_after(graph.inputs.size(), both.inputs);
  const Mask tangent_outputs = tangents_after(outputs, both.outputs);
  // Dead tangents go first, or loops would keep residuals for them.
  const Graph separated = separate_loops(remove_dead_nodes(std::move(both)), tangent_inputs);
  Split parts = split(separated, tangent_inputs, tangent_outputs);
  return {std::move(parts.known), std::move(parts.unknown), parts.residuals};
}

Linearized linearize(const Graph& graph, const Mask& wrt) {
  return linearize(graph, wrt, Mask(graph.outputs.size(), true));
}

}  // namespace cotan::ir
