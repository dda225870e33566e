#include "graph/op.h"

#include <typeinfo>

#include "base/check.h"
#include "base/lists.h"
#include "graph/not_linear.h"

namespace cotan::ir {

bool Op::equals(const Op& other) const {
  return typeid(*this) == typeid(other) && name() == other.name() && attributes() == other.attributes() &&
         regions() == other.regions();
}

bool Op::has_effects() const {
  return std::ranges::any_of(regions(), [](const GraphPtr& region) { return ir::has_effects(*region); });
}

Value Op::apply(std::span<const Value> operands) const {
  if (operands.empty()) fail("{}: needs at least one operand", name());
  return operands.front().builder->add(shared_from_this(), operands).front();
}

void Op::not_linear() const {
  throw NotLinear(fmt::format("{} is applied to a tangent but is not linear in it", name()));
}

Graph Composite::definition(std::span<const Type> operands) const {
  Builder builder;
  return builder.finish(expand(builder.inputs(operands)));
}

bool has_effects(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) { return node.op->has_effects(); });
}

Graph without_effects(Graph graph) {
  std::erase_if(graph.nodes, [](const Node& node) { return node.results.empty(); });
  for (Node& node : graph.nodes) node.op = without_effects(node.op);
  return graph;
}

OpPtr without_effects(const OpPtr& op) {
  if (!op->has_effects()) return op;
  return op->with_regions(
      mapped(op->regions(), [](const GraphPtr& region) { return to_region(without_effects(*region)); }));
}

}  // namespace cotan::ir
