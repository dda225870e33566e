// Dead code elimination, which reaches into regions through Op::prune.
#include <ranges>

#include "base/lists.h"
#include "graph/op.h"

namespace cotan::ir {
namespace {

/// Moves them out of `graph`, last node first.
std::vector<Node> take_live_nodes(Graph& graph) {
  Mask live(graph.types.size());
  for (const ValueId output : graph.outputs) live[output] = true;
  std::vector<Node> nodes;
  for (Node& node : graph.nodes | std::views::reverse) {
    const Mask used = picked(live, node.results);
    if (!contains(used, true) && !node.op->has_effects()) continue;
    if (const std::optional<Pruned> pruned = node.op->prune(used)) {
      nodes.push_back({pruned->op, filtered(node.operands, pruned->operands), filtered(node.results, pruned->results)});
    } else {
      nodes.push_back(std::move(node));
    }
    for (const ValueId operand : nodes.back().operands) live[operand] = true;
  }
  return nodes;
}

}  // namespace

Graph remove_dead_nodes(Graph graph) {
  Graph result{.nodes = take_live_nodes(graph)};
  std::ranges::reverse(result.nodes);

  std::vector<ValueId> new_ids(graph.types.size());
  const auto define = [&](ValueId id) {
    result.types.push_back(std::move(graph.types[id]));
    return new_ids[id] = static_cast<ValueId>(result.types.size() - 1);
  };
  result.inputs = mapped(graph.inputs, define);
  for (Node& node : result.nodes) {
    for (ValueId& id : node.operands) id = new_ids[id];
    for (ValueId& id : node.results) id = define(id);
  }
  result.outputs = picked(new_ids, graph.outputs);
  return result;
}

}  // namespace cotan::ir
