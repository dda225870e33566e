#include "support/graphs.h"

#include "base/complex.h"
#include "base/lists.h"
#include "control/cond.h"
#include "control/scan.h"
#include "control/while.h"
#include "interpret/interpret.h"
#include "ops/ops.h"
#include "transform/vjp.h"

namespace cotan::test {

using namespace ir;

Values scan(int64_t length, const Values& constants, const Values& carries, const Values& xs, const GraphFunction& body,
            bool reverse) {
  const Types slices = mapped(xs, [](Value x) { return Type{x.dtype(), sublist(x.shape(), 1)}; });
  auto region = std::make_shared<Graph>(trace(joined(ir::types_of(joined(constants, carries)), slices), body));
  const Values operands = joined(constants, carries, xs);
  return operands[0].builder->add(
      make_scan(region, length, static_cast<int>(constants.size()), static_cast<int>(carries.size()), reverse),
      operands);
}

Values while_loop(const Values& constants, const Values& carries, const std::function<Value(const Values&)>& condition,
                  const GraphFunction& body) {
  const Values operands = joined(constants, carries);
  const Types types = ir::types_of(operands);
  const GraphPtr test = to_region(trace(types, [&](const Values& inputs) { return Values{condition(inputs)}; }));
  const OpPtr loop = make_while(test, to_region(trace(types, body)), static_cast<int>(constants.size()));
  return operands[0].builder->add(loop, operands);
}

Values branch(Value index, const Values& arguments, const std::vector<GraphFunction>& branches) {
  const auto region = [&](const GraphFunction& f) { return to_region(trace(ir::types_of(arguments), f)); };
  return cond(index, mapped(branches, region), arguments);
}

Tensors run(const Tensors& inputs, const GraphFunction& function) {
  return interpret(trace(types_of(inputs), function), inputs);
}

Mask floats(const Graph& graph, const std::vector<ValueId>& values) {
  return mapped(values, [&](ValueId id) { return is_inexact(graph.types[id].dtype); });
}

Graph gradient(const Graph& graph, const Mask& wrt) {
  const Mask of = floats(graph, graph.outputs);
  Builder builder;
  const Values inputs = builder.inputs(ir::types_of(graph, graph.inputs));
  const Values ones = mapped(ir::types_of(graph, filtered(graph.outputs, of)),
                             [&](const Type& type) { return full(builder, type, Scalar::from_int(type.dtype, 1)); });
  Graph result = builder.finish(sublist(builder.inline_graph(vjp(graph, wrt, of), joined(inputs, ones)), of.size()));
  verify(result);
  return result;
}

std::vector<const Node*> find_nodes(const Graph& graph, std::string_view name) {
  std::vector<const Node*> found;
  for (const Node& node : graph.nodes) {
    if (node.op->name() == name) found.push_back(&node);
    for (const GraphPtr& region : node.op->regions()) found = joined(found, find_nodes(*region, name));
  }
  return found;
}

Tensors loop_over_lanes(const Graph& graph, const Mask& batched, int64_t size, const Tensors& inputs) {
  const Tensors outputs = mapped(ir::types_of(graph, graph.outputs), [&](const Type& type) {
    return Tensor::allocate({type.dtype, prepended(size, type.shape)});
  });
  for (int64_t lane = 0; lane < size; ++lane) {
    const auto lane_of = [&](const Tensor& x) {
      return x.view(sublist(x.type.shape, 1), sublist(x.strides, 1), lane * x.strides[0]);
    };
    const Tensors results = interpret(
        graph, mapped(range(0, inputs.size()), [&](int i) { return batched[i] ? lane_of(inputs[i]) : inputs[i]; }));
    for (std::size_t i = 0; i < results.size(); ++i) copy_elements(results[i], lane_of(outputs[i]));
  }
  return outputs;
}

ir::Value shifted(ir::Value x, int axis, int64_t by) {
  const int64_t moved = std::min(std::abs(by), x.shape()[axis]);
  const int64_t kept = x.shape()[axis] - moved;
  Shape start(x.rank());
  start[axis] = by > 0 ? moved : 0;
  const ir::Value part = slice_axis(x, axis, by > 0 || kept == 0 ? 0 : moved, kept);
  return pad(part, zeros(*x.builder, {x.dtype(), {}}), start, Shape(x.rank(), 1), x.shape());
}

}  // namespace cotan::test
