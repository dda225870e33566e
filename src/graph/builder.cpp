#include "graph/builder.h"

#include "base/check.h"
#include "base/lists.h"
#include "graph/op.h"
#include "graph/walk.h"

namespace cotan::ir {

const Type& Value::type() const { return builder->values_[id].type; }

Types types_of(std::span<const Value> values) {
  return mapped(values, [](Value value) { return value.type(); });
}

Value Builder::define(Type type, const Node* producer) {
  values_.push_back({std::move(type), producer});
  return {this, static_cast<ValueId>(values_.size() - 1)};
}

std::vector<ValueId> Builder::ids_of(std::span<const Value> values) const {
  return mapped(values, [this](Value value) {
    ensure(value.builder == this, "a value belongs to another graph");
    return value.id;
  });
}

Value Builder::input(Type type) {
  element_count(type.shape);  // Refuses a shape that is negative or too large.
  const Value value = define(std::move(type), nullptr);
  inputs_.push_back(value.id);
  return value;
}

Values Builder::inputs(std::span<const Type> types) {
  return mapped(types, [this](const Type& type) { return input(type); });
}

Values Builder::add(OpPtr op, std::span<const Value> operands) {
  std::vector<ValueId> ids = ids_of(operands);
  const Types types = op->infer(types_of(operands));
  for (const Type& type : types) element_count(type.shape);
  Node& node = nodes_.emplace_back(Node{std::move(op), std::move(ids), {}});
  Values results = mapped(types, [&](const Type& type) { return define(type, &node); });
  node.results = ids_of(results);
  return results;
}

Values Builder::inline_graph(const Graph& graph, std::span<const Value> arguments) {
  require_inputs(graph, types_of(arguments));
  return walk(graph, arguments, [this](const Node& node, const Values& operands) { return add(node.op, operands); });
}

const Node* Builder::producer(Value value) const { return values_[value.id].producer; }

Graph Builder::finish(std::span<const Value> outputs) const {
  return remove_dead_nodes({.types = mapped(values_, [](const Definition& value) { return value.type; }),
                            .inputs = inputs_,
                            .nodes = {nodes_.begin(), nodes_.end()},
                            .outputs = ids_of(outputs)});
}

}  // namespace cotan::ir
