#include "transform/vmap.h"

#include "graph/walk.h"
#include "ops/support.h"

namespace cotan::ir {

Batches inline_vmap(Builder& builder, const Graph& graph, std::span<const Batch> inputs, int64_t size) {
  return walk(graph, inputs, [&](const Node& node, const Batches& operands) {
    if (!any_batched(operands)) {
      return mapped(builder.add(node.op, values_of(operands)), [](Value result) { return Batch{result}; });
    }
    Batches results = node.op->batch(operands, size);
    const auto* composite = node.op->as<Composite>();
    if (composite == nullptr || !results.empty()) return results;
    return inline_vmap(builder, composite->definition(types_of(graph, node.operands)), operands, size);
  });
}

Graph vmap(const Graph& graph, const Mask& batched, int64_t size) {
  ensure(batched.size() == graph.inputs.size(), "vmap needs one flag for each input");
  Builder builder;
  const Batches inputs = mapped(range(0, batched.size()), [&](int i) {
    Type type = graph.types[graph.inputs[i]];
    if (batched[i]) type.shape = prepended(size, type.shape);
    return Batch{builder.input(std::move(type)), batched[i]};
  });
  return builder.finish(with_batch_axis(inline_vmap(builder, graph, inputs, size), size));
}

}  // namespace cotan::ir
