#include "transform/jvp.h"

#include "base/complex.h"
#include "graph/op.h"
#include "graph/walk.h"
#include "ops/tangent.h"

namespace cotan::ir {
namespace {

Duals differentiate(Builder& builder, const Graph& graph, const Node& node, const Duals& operands) {
  Primals p{.operands = mapped(operands, [](const Dual& operand) { return operand.primal; })};
  const bool moves = std::ranges::any_of(operands, [](const Dual& operand) { return !operand.tangent.is_zero(); }) &&
                     std::ranges::any_of(types_of(graph, node.results), is_inexact, &Type::dtype);
  p.results = builder.add(moves ? without_effects(node.op) : node.op, p.operands);

  Tangents tangents(p.results.size());
  if (moves) {
    tangents = node.op->jvp(p, mapped(operands, [](const Dual& operand) { return operand.tangent; }));
    const auto* composite = node.op->as<Composite>();
    if (composite != nullptr && tangents.empty()) {
      return inline_jvp(builder, composite->definition(types_of(p.operands)), operands);
    }
  }
  ensure(tangents.size() == p.results.size(), "a jvp rule gave the wrong number of tangents");
  return mapped(range(0, tangents.size()), [&](int i) {
    ensure(tangents[i].is_zero() || tangents[i].value().type() == p.results[i].type(), "a tangent has the wrong type");
    return Dual{p.results[i], tangents[i]};
  });
}

}  // namespace

Duals inline_jvp(Builder& builder, const Graph& graph, std::span<const Dual> inputs) {
  return walk(graph, inputs,
              [&](const Node& node, const Duals& operands) { return differentiate(builder, graph, node, operands); });
}

Graph jvp(const Graph& graph, const Mask& wrt) {
  ensure(wrt.size() == graph.inputs.size(), "jvp needs one flag for each input");
  Builder builder;
  Duals inputs = mapped(builder.inputs(types_of(graph, graph.inputs)), [](Value primal) { return Dual{primal}; });
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!wrt[i]) continue;
    const Type& type = inputs[i].primal.type();
    if (!is_inexact(type.dtype))
      fail("jvp: cannot differentiate with respect to {}: it is not a float", to_string(type));
    inputs[i].tangent = Tangent(builder.input(type));
  }
  const Duals outputs = inline_jvp(builder, graph, inputs);
  const Values primals = mapped(outputs, [](const Dual& output) { return output.primal; });
  const Values tangents =
      mapped(outputs, [](const Dual& output) { return instantiate(output.tangent, output.primal); });
  return builder.finish(joined(primals, tangents));
}

}  // namespace cotan::ir
