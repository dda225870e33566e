// A minimum cut. Each node and each value is a vertex; on the sink's side, a node runs again and a value is at hand.
#include "transform/residuals.h"

#include "base/lists.h"
#include "ops/contract.h"
#include "ops/dynamic_slice.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/join.h"
#include "ops/reduce.h"
#include "ops/source.h"
#include "ops/view.h"
#include "transform/min_cut.h"

namespace cotan::ir {
namespace {

constexpr int64_t kDivisionCost = 8;
constexpr int64_t kGatherCost = 8;

template <class... Ops>
bool is_one_of(const Op& op) {
  return (... || (op.as<Ops>() != nullptr));
}

/// The instructions for each vector of the result, or nothing for an op that must not run again.
std::optional<int64_t> cost_of(const Graph& graph, const Node& node) {
  const Op& op = *node.op;
  if (is_one_of<Source, Broadcast, Reshape, Transpose, Slice, DynamicSlice, Pad, Concatenate>(op)) return 0;
  if (is_one_of<Gather>(op)) return kGatherCost;
  if (is_one_of<Rarely>(op)) return 1;
  if (const auto* elementwise = op.as<Elementwise>()) {
    if (elementwise->opcode == Opcode::bitcast) return 0;
    const bool is_slow = contains(std::array{Opcode::divide, Opcode::remainder, Opcode::sqrt}, elementwise->opcode);
    return is_slow ? kDivisionCost : 1;
  }
  const auto terms = [&](const Axes& summed) {
    return element_count(picked(graph.types[node.operands[0]].shape, summed));
  };
  if (const auto* reduce = op.as<Reduce>()) return terms(reduce->axes);
  // A product runs on its own, so its result also makes a trip through the cache.
  if (const auto* contract = op.as<Contract>()) return 2 * terms(contract->lhs_summed);
  const auto* composite = op.as<Composite>();
  if (composite == nullptr || !composite->is_elementwise()) return std::nullopt;
  const Graph scalar =
      composite->definition(mapped(node.operands, [&](ValueId id) { return Type{graph.types[id].dtype, {}}; }));
  int64_t total = 0;
  for (const Node& inner : scalar.nodes) total += cost_of(scalar, inner).value_or(1);
  // An elementary function is one long chain, which keeps a processor only half busy.
  return 2 * total;
}

}  // namespace

bool is_pointwise_or_view(const Op& op) {
  const auto* composite = op.as<Composite>();
  return composite != nullptr ? composite->is_elementwise()
                              : is_one_of<Source, Elementwise, Broadcast, Reshape, Transpose, Slice, Pad, Gather>(op);
}

Mask choose_recomputed(const Graph& graph, const std::vector<ValueId>& needed, const std::vector<ValueId>& free,
                       int64_t keeping_cost) {
  const auto vertex_of = [](ValueId id) { return id + 2; };
  const int first_node = vertex_of(static_cast<ValueId>(graph.types.size()));
  const auto tape_cost = [&](ValueId id) { return graph.types[id].bytes() * keeping_cost; };
  Network network(first_node + static_cast<int>(graph.nodes.size()));
  for (const ValueId id : graph.inputs) {
    if (!contains(free, id)) network.add_edge(Network::kSource, vertex_of(id), tape_cost(id));
  }
  for (int n = 0; n < std::ssize(graph.nodes); ++n) {
    const Node& node = graph.nodes[n];
    const std::optional<int64_t> cost = cost_of(graph, node);
    network.add_edge(Network::kSource, first_node + n,
                     cost ? *cost * graph.types[node.results[0]].bytes() : Network::kInfinite);
    for (const ValueId id : node.operands) network.add_edge(vertex_of(id), first_node + n, Network::kInfinite);
    for (const ValueId id : node.results) network.add_edge(first_node + n, vertex_of(id), tape_cost(id));
  }
  for (const ValueId id : needed) network.add_edge(vertex_of(id), Network::kSink, Network::kInfinite);

  const Mask runs_again = network.cut();
  Mask recomputed(graph.types.size());
  for (int n = 0; n < std::ssize(graph.nodes); ++n) {
    for (const ValueId id : graph.nodes[n].results) recomputed[id] = runs_again[first_node + n];
  }
  return recomputed;
}

}  // namespace cotan::ir
