// The graph printer. A region is closed, so it numbers its values afresh.
#include <fmt/core.h>

#include "base/lists.h"
#include "base/printable.h"
#include "graph/op.h"

namespace cotan::ir {
namespace {

std::string uses(const std::vector<ValueId>& ids) {
  return listed(ids, ", ", [](ValueId id) { return fmt::format("%{}", id); });
}

std::string definitions(const Graph& graph, const std::vector<ValueId>& ids) {
  return listed(ids, ", ", [&](ValueId id) { return fmt::format("%{}: {}", id, to_string(graph.types[id])); });
}

void print(std::string& text, const Graph& graph, const std::string& indent) {
  const std::string inner = indent + "  ";
  text += fmt::format("graph({}) {{\n", definitions(graph, graph.inputs));
  for (const Node& node : graph.nodes) {
    const std::string results = node.results.empty() ? "" : definitions(graph, node.results) + " = ";
    text += fmt::format("{}{}{}({})", inner, results, node.op->name(), uses(node.operands));
    if (const std::string attributes = node.op->attributes(); !attributes.empty()) text += " " + printable(attributes);
    for (const GraphPtr& region : node.op->regions()) print(text += " ", *region, inner);
    text += "\n";
  }
  text += fmt::format("{}return {}\n{}}}", inner, uses(graph.outputs), indent);
}

}  // namespace

std::string to_string(const Graph& graph) {
  std::string text;
  print(text, graph, "");
  return text + "\n";
}

}  // namespace cotan::ir
