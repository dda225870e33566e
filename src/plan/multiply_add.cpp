// An FMA does not round its product. That is safe only if nothing else sees the rounded one: in x s - max(x s), the
// largest element would otherwise miss 0 by an error that exp turns into infinity.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/lists.h"
#include "ops/barrier.h"
#include "ops/elementwise.h"
#include "plan/passes.h"

namespace cotan::plan {
namespace {

using ir::Graph;
using ir::Node;
using ir::Opcode;
using ir::ValueId;

bool is(const Graph& graph, const Node& node, Opcode opcode) {
  const auto* op = node.op->as<ir::Elementwise>();
  return op != nullptr && op->opcode == opcode && contains(std::array{f32, f64}, graph.types[node.results[0]].dtype);
}

bool is_sum(const Graph& graph, const Node& node) {
  return is(graph, node, Opcode::add) || is(graph, node, Opcode::subtract);
}

/// For each value, the first that is computed in the same way.
std::vector<ValueId> number_values(const Graph& graph) {
  std::vector<ValueId> first = range(0, graph.types.size());
  std::map<std::pair<std::string, std::vector<ValueId>>, std::vector<const Node*>> seen;
  for (const Node& node : graph.nodes) {
    std::vector<ValueId> operands = picked(first, node.operands);
    if (is(graph, node, Opcode::multiply) || is(graph, node, Opcode::add)) std::ranges::sort(operands);
    const std::string kind = std::string(node.op->name()) + node.op->attributes();
    std::vector<const Node*>& alike = seen[{kind, std::move(operands)}];
    const auto twin = std::ranges::find_if(alike, [&](const Node* other) { return other->op->equals(*node.op); });
    if (twin == alike.end()) {
      alike.push_back(&node);
      continue;
    }
    for (std::size_t i = 0; i < node.results.size(); ++i) first[node.results[i]] = (*twin)->results[i];
  }
  return first;
}

/// The products of one graph that have, with all that equal them, one use, which is a sum.
std::unordered_map<ValueId, const Node*> lone_products(const Graph& graph) {
  const std::vector<ValueId> first = number_values(graph);
  std::vector<int> uses(graph.types.size());
  constexpr int kDisqualified = 2;
  for (const Node& node : graph.nodes) {
    for (const ValueId id : node.operands) uses[first[id]] += is_sum(graph, node) ? 1 : kDisqualified;
  }
  for (const ValueId id : graph.outputs) uses[first[id]] += kDisqualified;
  std::unordered_map<ValueId, const Node*> products;
  for (const Node& node : graph.nodes) {
    if (is(graph, node, Opcode::multiply) && uses[first[node.results[0]]] == 1) products[node.results[0]] = &node;
  }
  return products;
}

/// Reverse mode computes values again, in another region or behind a barrier, where they may have fewer uses. A copy
/// cannot be told from its original there, so the products of a type that such places share fuse all or not at all.
class Census {
 public:
  explicit Census(const Graph& graph) { count(graph); }

  bool admits(const Type& type) const {
    const Tally& tally = tallies_.at({type.dtype, type.shape});
    return tally.places == 1 || tally.are_all_lone;
  }

 private:
  struct Tally {
    int places = 0;
    bool are_all_lone = true;
  };
  using Tallies = std::map<std::pair<DType, Shape>, Tally>;

  void count(const Graph& graph) {
    const auto lone = lone_products(graph);
    Tallies here;
    bool has_barrier = false;
    for (const Node& node : graph.nodes) {
      for (const ir::GraphPtr& region : node.op->regions()) count(*region);
      has_barrier |= node.op->as<ir::Barrier>() != nullptr;
      if (!is(graph, node, Opcode::multiply)) continue;
      const Type& type = graph.types[node.results[0]];
      here[{type.dtype, type.shape}].are_all_lone &= lone.contains(node.results[0]);
    }
    for (const auto& [type, tally] : here) {
      tallies_[type].places += has_barrier ? 2 : 1;
      tallies_[type].are_all_lone &= tally.are_all_lone;
    }
  }

  Tallies tallies_;
};

ValueId negated(Graph& graph, ValueId x) {
  const auto result = static_cast<ValueId>(graph.types.size());
  graph.types.push_back(Type(graph.types[x]));
  graph.nodes.push_back({std::make_shared<ir::Elementwise>(Opcode::negate), {x}, {result}});
  return result;
}

Graph fuse(const Graph& graph, const Census& census) {
  auto products = lone_products(graph);
  std::erase_if(products, [&](const auto& entry) { return !census.admits(graph.types[entry.first]); });
  Graph fused{.types = graph.types, .inputs = graph.inputs, .outputs = graph.outputs};
  for (Node node : graph.nodes) {
    if (const auto regions = node.op->regions(); !regions.empty()) {
      node.op = node.op->with_regions(
          mapped(regions, [&](const ir::GraphPtr& region) { return ir::to_region(fuse(*region, census)); }));
    }
    const auto product = std::ranges::find_if(node.operands, [&](ValueId id) { return products.contains(id); });
    if (product != node.operands.end()) {
      const bool is_first = product == node.operands.begin();
      std::vector<ValueId> operands = products.at(*product)->operands;
      operands.push_back(node.operands[is_first ? 1 : 0]);
      if (ValueId& subtracted = operands[is_first ? 2 : 0]; is(graph, node, Opcode::subtract)) {
        subtracted = negated(fused, subtracted);
      }
      node = {std::make_shared<ir::Elementwise>(Opcode::fma), std::move(operands), node.results};
    }
    fused.nodes.push_back(std::move(node));
  }
  return ir::remove_dead_nodes(std::move(fused));
}

}  // namespace

Graph fuse_multiply_adds(const Graph& graph) { return fuse(graph, Census(graph)); }

}  // namespace cotan::plan
