#include "transform/split.h"

#include <ranges>

#include "graph/op.h"
#include "graph/walk.h"
#include "ops/source.h"
#include "ops/view.h"
#include "transform/residuals.h"

namespace cotan::ir {
namespace {

/// Whether the op's result takes more room than what it is made from, and no work.
bool expands(const Op& op) { return op.as<Source>() != nullptr || op.as<Broadcast>() != nullptr; }

void mark(Mask& mask, const std::vector<ValueId>& ids) {
  for (const ValueId id : ids) mask[id] = true;
}

bool any_marked(const Mask& mask, const std::vector<ValueId>& ids) {
  return std::ranges::any_of(ids, [&](ValueId id) { return mask[id]; });
}

bool all_marked(const Mask& mask, const std::vector<ValueId>& ids) {
  return std::ranges::all_of(ids, [&](ValueId id) { return mask[id]; });
}

/// The nodes that read no `dependent` value.
std::vector<Node> known_nodes(const Graph& graph, const Mask& dependent) {
  std::vector<Node> nodes;
  std::ranges::copy_if(graph.nodes, std::back_inserter(nodes),
                       [&](const Node& node) { return !any_marked(dependent, node.operands); });
  return nodes;
}

/// What the unknown side runs, and the known values that it is handed.
struct Share {
  std::vector<Node> nodes;
  std::vector<ValueId> residuals;
};

/// Works back from `outputs` through the nodes whose results are all `computed` on the unknown side.
Share unknown_share(const Graph& graph, const std::vector<ValueId>& outputs, const Mask& computed) {
  Share share;
  Mask needed(graph.types.size());
  mark(needed, outputs);
  for (const Node& node : graph.nodes | std::views::reverse) {
    if (!any_marked(needed, node.results) || !all_marked(computed, node.results)) continue;
    share.nodes.push_back(node);
    mark(needed, node.operands);
  }
  std::ranges::reverse(share.nodes);
  for (ValueId id = 0; id < std::ssize(needed); ++id) {
    if (needed[id] && !computed[id]) share.residuals.push_back(id);
  }
  return share;
}

}  // namespace

std::optional<int> Split::forwarded(int residual) const {
  const auto input = std::ranges::find(known.inputs, known.outputs[known.outputs.size() - residuals + residual]);
  if (input == known.inputs.end()) return std::nullopt;
  return static_cast<int>(input - known.inputs.begin());
}

Mask dependent_values(const Graph& graph, const Mask& inputs) {
  Mask dependent(graph.types.size());
  assign(dependent, graph.inputs, inputs);
  for (const Node& node : graph.nodes) {
    if (any_marked(dependent, node.operands)) mark(dependent, node.results);
  }
  return dependent;
}

Mask dependent_outputs(const Graph& graph, const Mask& inputs) {
  return picked(dependent_values(graph, inputs), graph.outputs);
}

Graph separate_loops(const Graph& graph, const Mask& unknown_inputs, const Mask& transient_inputs) {
  const Mask transient =
      transient_inputs.empty() ? Mask(graph.types.size()) : dependent_values(graph, transient_inputs);
  Builder builder;
  const std::vector<Staged> inputs = mapped(range(0, graph.inputs.size()), [&](int i) {
    return Staged{builder.input(graph.types[graph.inputs[i]]), unknown_inputs[i]};
  });
  const auto value_of = [](Staged staged) { return staged.value; };
  const auto outputs = walk(graph, inputs, [&](const Node& node, const std::vector<Staged>& operands) {
    const bool unknown = std::ranges::any_of(operands, &Staged::unknown);
    if (unknown) {
      std::optional<Stages> results = node.op->separate(operands, picked(transient, node.operands));
      if (results) return *std::move(results);
    }
    return mapped(builder.add(node.op, mapped(operands, value_of)),
                  [&](Value result) { return Staged{result, unknown}; });
  });
  return builder.finish(mapped(outputs, value_of));
}

Graph known_part(const Graph& graph, const Mask& unknown_inputs, const Mask& unknown_outputs) {
  return remove_dead_nodes({graph.types, filtered(graph.inputs, unknown_inputs, false),
                            known_nodes(graph, dependent_values(graph, unknown_inputs)),
                            filtered(graph.outputs, unknown_outputs, false)});
}

Split split(const Graph& graph, const Mask& unknown_inputs, const Mask& unknown_outputs,
            const std::optional<Mask>& free_inputs) {
  const Mask dependent = dependent_values(graph, unknown_inputs);
  Mask computed = dependent;
  const std::vector<ValueId> known_results = filtered(graph.outputs, unknown_outputs, false);
  const std::vector<ValueId> unknown_results = filtered(graph.outputs, unknown_outputs);
  ensure(!any_marked(computed, known_results), "a known output depends on an unknown input");

  for (const Node& node : graph.nodes) {
    if (expands(*node.op)) mark(computed, node.results);
  }
  Share share = unknown_share(graph, unknown_results, computed);
  if (free_inputs) {
    const Mask known_and_free = filtered(*free_inputs, unknown_inputs, false);
    const std::vector<ValueId> free = filtered(filtered(graph.inputs, unknown_inputs, false), known_and_free);
    const Mask again = choose_recomputed(graph, share.residuals, free);
    for (std::size_t id = 0; id < again.size(); ++id) computed[id] = computed[id] || again[id];
    share = unknown_share(graph, unknown_results, computed);
  }

  return {.known = remove_dead_nodes({graph.types, filtered(graph.inputs, unknown_inputs, false),
                                      known_nodes(graph, dependent), joined(known_results, share.residuals)}),
          .unknown = remove_dead_nodes({graph.types, joined(share.residuals, filtered(graph.inputs, unknown_inputs)),
                                        std::move(share.nodes), unknown_results}),
          .residuals = static_cast<int>(share.residuals.size())};
}

}  // namespace cotan::ir
