#include "graph/graph.h"

#include "base/check.h"
#include "base/lists.h"

namespace cotan::ir {

std::vector<Type> types_of(const Graph& graph, const std::vector<ValueId>& values) {
  return picked(graph.types, values);
}

void require_inputs(const Graph& graph, std::span<const Type> given) {
  const auto type_of = [&](ValueId input) -> const Type& { return graph.types[input]; };
  if (!std::ranges::equal(graph.inputs, given, {}, type_of)) {
    fail("the program takes ({}), but was given ({})", to_string(types_of(graph, graph.inputs)), to_string(given));
  }
}

Mask used_values(const Graph& graph) {
  Mask used(graph.types.size());
  for (const ValueId output : graph.outputs) used[output] = true;
  for (const Node& node : graph.nodes) {
    for (const ValueId operand : node.operands) used[operand] = true;
  }
  return used;
}

}  // namespace cotan::ir
