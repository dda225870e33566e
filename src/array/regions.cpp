#include "array/regions.h"

#include <unordered_map>

#include "array/promotion.h"
#include "base/lists.h"

namespace cotan::detail {
namespace {

/// Returns whether any changed.
bool settle_weak_carries(Arrays& carries, const std::vector<Type>& results) {
  bool changed = false;
  for (std::size_t i = 0; i < carries.size(); ++i) {
    const DType before = carries[i].dtype();
    carries[i] = yield_to(carries[i], results[i].dtype);
    changed |= carries[i].dtype() != before;
  }
  return changed;
}

}  // namespace

Regions share_captures(const std::vector<Traced>& functions) {
  Regions regions;
  std::unordered_map<const ArrayData*, int> positions;
  for (const Traced& traced : functions) {
    for (const Array& x : traced.captures) {
      if (positions.emplace(&data_of(x), regions.capture_count()).second) regions.captures.push_back(x);
    }
  }
  for (const Traced& traced : functions) {
    const ir::Graph& graph = traced.graph;
    ir::Builder builder;
    const ir::Values captures = builder.inputs(types_of(regions.captures));
    ir::Values inputs =
        builder.inputs(ir::types_of(graph, sublist(graph.inputs, 0, graph.inputs.size() - traced.captures.size())));
    for (const Array& x : traced.captures) inputs.push_back(captures[positions.at(&data_of(x))]);
    regions.graphs.push_back(ir::to_region(builder.finish(builder.inline_graph(graph, inputs))));
  }
  return regions;
}

Array yield_to(const Array& x, DType dtype) {
  const bool yields = is_weak(x) && common_dtype(Arrays{x, concrete(Tensor::allocate({dtype, {}}))}) == dtype;
  return yields ? coerce(x, dtype) : x;
}

Traced trace_loop_body(const FlatFunction& body, Arrays& carries, const std::vector<Parameter>& others) {
  const auto step = [&](const Arrays& inputs) {
    Arrays outputs = body(inputs);
    for (std::size_t i = 0; i < carries.size(); ++i) {
      const DType dtype = carries[i].dtype();
      if (!is_weak(carries[i]) || is_inexact(dtype)) outputs[i] = yield_to(outputs[i], dtype);
    }
    return outputs;
  };
  const auto trace = [&] { return trace_function(step, joined(parameters_like(carries), others)); };
  Traced traced = trace();
  while (settle_weak_carries(carries, traced.output_types())) traced = trace();

  const std::vector<Type> results = traced.output_types();
  for (std::size_t i = 0; i < carries.size(); ++i) {
    if (type_of(carries[i]) != results[i]) {
      refuse("the body turns carry {} from {} into {}", i, describe(carries[i]), to_string(results[i]));
    }
  }
  return traced;
}

Arrays call_op(const ir::OpPtr& op, std::span<const Array> operands) {
  return build_all(operands, [&](ir::Builder& builder, const ir::Values& values) { return builder.add(op, values); });
}

}  // namespace cotan::detail
