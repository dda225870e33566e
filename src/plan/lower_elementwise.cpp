// Elementwise ops as expressions. A composite such as exp stays one node until here, and is inlined one element wide.
#include <algorithm>

#include "graph/walk.h"
#include "ops/elementwise.h"
#include "ops/source.h"
#include "plan/lowering.h"

namespace cotan::plan {
namespace {

Expr inline_scalar_graph(Module& module, const ir::Graph& graph, const Exprs& arguments) {
  return ir::walk(graph, arguments, [&](const ir::Node& node, const Exprs& operands) {
    if (const auto* constant = node.op->as<ir::Constant>()) return Exprs{module.constant(constant->value.at(0))};
    return Exprs{lower_elementwise(module, *node.op, graph.types[node.results[0]].dtype, operands)};
  })[0];
}

int64_t fallback_for(Module& module, const ir::Rarely& op, DType dtype) {
  const std::string name = std::string(op.fallback_name) + "_" + std::string(name_of(dtype));
  const auto known = std::ranges::find(module.fallbacks, name, &Fallback::name);
  if (known != module.fallbacks.end()) return known - module.fallbacks.begin();
  ir::Builder builder;
  const ir::Value result = op.fallback(builder.input({dtype, {}}));
  const Expr parameter = module.parameter(dtype);
  const Expr body = inline_scalar_graph(module, builder.finish({&result, 1}), {parameter});
  module.fallbacks.push_back({name, parameter, body});
  return std::ssize(module.fallbacks) - 1;
}

}  // namespace

Expr lower_elementwise(Module& module, const ir::Op& op, DType result, Exprs operands) {
  if (const auto* primitive = op.as<ir::Elementwise>()) return apply(primitive->opcode, result, std::move(operands));
  if (const auto* rarely = op.as<ir::Rarely>()) {
    return module.rarely(fallback_for(module, *rarely, result), std::move(operands));
  }
  std::vector<Type> types;
  for (const Expr operand : operands) types.push_back({operand->dtype, {}});
  return inline_scalar_graph(module, dynamic_cast<const ir::Composite&>(op).definition(types), operands);
}

}  // namespace cotan::plan
