#include "interpret/interpret.h"

#include "base/float_mode.h"
#include "base/stop.h"
#include "graph/walk.h"

namespace cotan::ir {
namespace {

/// The op as a composite, if it is one that runs through its definition.
const Composite* as_defined(const Op& op) {
  return op.as<InterpretedComposite>() == nullptr ? op.as<Composite>() : nullptr;
}

Values inline_primitives(Builder& builder, const Graph& graph, const Values& inputs) {
  return walk(graph, inputs, [&](const Node& node, const Values& operands) {
    const auto* composite = as_defined(*node.op);
    return composite != nullptr ? inline_primitives(builder, composite->definition(types_of(operands)), operands)
                                : builder.add(node.op, operands);
  });
}

Graph in_primitives(const Graph& graph) {
  Builder builder;
  return builder.finish(inline_primitives(builder, graph, builder.inputs(types_of(graph, graph.inputs))));
}

/// Updates in place where nobody can tell, so that a loop that writes one element a step stays linear.
Tensors step(const Op& any_op, const Tensors& operands) {
  if (const auto* composite = any_op.as<InterpretedComposite>()) return composite->evaluate(operands);
  const auto& op = static_cast<const Primitive&>(any_op);
  const bool unshared = !operands.empty() && operands[0].owner.use_count() == 1 && operands[0].is_row_major();
  return unshared && op.update(operands) ? Tensors{operands[0]} : op.evaluate(operands);
}

Types types_of(std::span<const Tensor> tensors) {
  return mapped(tensors, [](const Tensor& tensor) { return tensor.type; });
}

}  // namespace

Interpreter::Interpreter(const Graph& graph) : graph_(in_primitives(graph)), retired_(graph_.nodes.size()) {
  Mask read_later(graph_.types.size());
  for (const ValueId output : graph_.outputs) read_later[output] = true;
  for (std::size_t i = graph_.nodes.size(); i-- > 0;) {
    for (const ValueId id : graph_.nodes[i].operands) {
      if (!read_later[id]) retired_[i].push_back(id);
      read_later[id] = true;
    }
  }
}

Tensors Interpreter::run(Tensors inputs) const {
  throw_if_stopped();
  Tensors values(graph_.types.size());
  assign(values, graph_.inputs, inputs);
  inputs.clear();
  for (std::size_t i = 0; i < graph_.nodes.size(); ++i) {
    const Node& node = graph_.nodes[i];
    const Tensors operands = picked(values, node.operands);
    for (const ValueId id : retired_[i]) values[id] = {};
    assign(values, node.results, step(*node.op, operands));
  }
  return picked(values, graph_.outputs);
}

Tensors interpret(const Graph& graph, std::span<const Tensor> inputs) {
  require_inputs(graph, types_of(inputs));
  const DefaultFloatMode mode;
  return Interpreter(graph).run({inputs.begin(), inputs.end()});
}

Tensors evaluate(const Op& op, std::span<const Tensor> operands) {
  const Types types = types_of(operands);
  for (const Type& type : joined(types, op.infer(types))) element_count(type.shape);
  if (const auto* composite = as_defined(op)) return interpret(composite->definition(types), operands);
  const DefaultFloatMode mode;
  if (const auto* composite = op.as<InterpretedComposite>()) return composite->evaluate(operands);
  return static_cast<const Primitive&>(op).evaluate(operands);
}

}  // namespace cotan::ir
