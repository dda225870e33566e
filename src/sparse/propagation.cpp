#include "sparse/propagation.h"

#include "graph/walk.h"
#include "ops/barrier.h"
#include "sparse/rules.h"

namespace cotan::sparse {
namespace {

using namespace ir;

/// In place where nobody can tell, as the interpreter does.
Facts evaluated(const Primitive& op, Facts operands) {
  const Premises premises = premises_of(operands);
  Tensors values;
  for (Fact& operand : operands) values.push_back(std::move(operand.tensor));
  const bool unshared = !values.empty() && values[0].owner.use_count() == 1 && values[0].is_row_major();
  return mapped(unshared && op.update(values) ? Tensors{values[0]} : op.evaluate(values),
                [&](const Tensor& value) { return Fact{Fact::Kind::known, value, premises}; });
}

/// Whether no float among `operands` has a zero or a column to pass on.
bool are_data(const Facts& operands) {
  return std::ranges::all_of(operands, [](const Fact& fact) {
    return fact.is_discrete() || (fact.is_known() ? blurred(fact).is_opaque() : fact.is_opaque());
  });
}

Facts all_opaque(const Types& types, Premises premises) {
  return mapped(types, [&](const Type& type) { return opaque(type, premises); });
}

}  // namespace

const Propagation::Retirements& Propagation::retirements(const Graph& graph) {
  const auto [entry, is_new] = retirements_.try_emplace(&graph, graph.nodes.size());
  if (!is_new) return entry->second;
  Mask read_later(graph.types.size());
  for (const ValueId output : graph.outputs) read_later[output] = true;
  for (std::size_t i = graph.nodes.size(); i-- > 0;) {
    for (const ValueId id : graph.nodes[i].operands) {
      if (!read_later[id]) entry->second[i].push_back(id);
      read_later[id] = true;
    }
  }
  return entry->second;
}

Facts Propagation::run(const Graph& graph, Facts inputs) {
  const Retirements& retired = retirements(graph);
  Facts facts(graph.types.size());
  assign(facts, graph.inputs, inputs);
  inputs.clear();
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    Facts operands = picked(facts, node.operands);
    for (const ValueId id : retired[i]) facts[id] = {};
    Facts results = step(graph, node, std::move(operands));
    for (std::size_t k = 0; k < results.size(); ++k) facts[node.results[k]] = std::move(results[k]);
  }
  return picked(facts, graph.outputs);
}

Facts Propagation::expand(const Graph& graph, const Node& node, Facts operands) {
  const auto [entry, is_new] = definitions_.try_emplace(&node);
  if (is_new) entry->second = without_effects(node.op->as<Composite>()->definition(types_of(graph, node.operands)));
  return run(entry->second, std::move(operands));
}

Facts Propagation::step(const Graph& graph, const Node& node, Facts operands) {
  ++steps_;
  const Op& op = *node.op;
  const bool known = std::ranges::all_of(operands, &Fact::is_known);
  const auto* primitive = op.as<Primitive>();
  if (primitive == nullptr) {
    if (const auto* sweeps = op.as<Sweeps>()) return sweep(*sweeps, std::move(operands));
    if (!known && op.as<Composite>()->is_elementwise() && are_data(operands)) {
      return all_opaque(types_of(graph, node.results), premises_of(operands));
    }
    return expand(graph, node, std::move(operands));
  }
  if (const auto* cond = op.as<Cond>()) return branch(*cond, std::move(operands));
  if (const auto* counted = op.as<Scan>()) return scan(*counted, std::move(operands));
  if (const auto* open = op.as<While>()) return loop(*open, std::move(operands));
  if (op.as<Barrier>() != nullptr) return operands;
  if (known) return evaluated(*primitive, std::move(operands));

  const Types results = types_of(graph, node.results);
  if (std::ranges::all_of(results, is_discrete, &Type::dtype)) return all_opaque(results, 0);
  for (Fact& operand : operands) {
    if (!operand.is_discrete()) operand = blurred(std::move(operand));
  }
  if (are_data(operands)) return all_opaque(results, premises_of(operands));
  return apply_rule(sets_, *primitive, std::move(operands), results);
}

}  // namespace cotan::sparse
