#include "transform/vjp.h"

#include "base/lists.h"
#include "graph/builder.h"
#include "transform/linearize.h"
#include "transform/transpose.h"

namespace cotan::ir {

Graph vjp(const Graph& graph, const Mask& wrt, const Mask& of) {
  const Linearized parts = linearize(graph, wrt, of);
  const std::size_t outputs = graph.outputs.size();

  Builder builder;
  const Values inputs = builder.inputs(types_of(graph, graph.inputs));
  const Values seeds = builder.inputs(types_of(graph, filtered(graph.outputs, of)));
  const Values forward = builder.inline_graph(parts.known, inputs);
  const Values backward =
      builder.inline_graph(transpose(parts.linear, parts.residuals), joined(sublist(forward, outputs), seeds));
  return builder.finish(joined(sublist(forward, 0, outputs), backward));
}

Graph vjp(const Graph& graph, const Mask& wrt) { return vjp(graph, wrt, Mask(graph.outputs.size(), true)); }

}  // namespace cotan::ir
