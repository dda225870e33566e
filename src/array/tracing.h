// The bridge from arrays to graphs. Inside a trace an op is recorded; outside one, the interpreter runs it at once.
#pragma once

#include <cotan/tree.h>

#include "array/array_data.h"
#include "array/call.h"
#include "graph/builder.h"

namespace cotan::detail {

bool is_tracing();

using Recipe = std::function<ir::Values(ir::Builder&, const ir::Values&)>;

/// What `recipe` builds from the values of `operands`.
Arrays build_all(std::span<const Array> operands, const Recipe& recipe);
/// The same with one result, from a function of as many values as there are operands.
template <class F, class... Operands>
Array build(const F& f, const Operands&... operands) {
  return build_all(Arrays{operands...},
                   [&](ir::Builder& /*builder*/, const ir::Values& values) {
                     return [&]<std::size_t... I>(std::index_sequence<I...>) -> ir::Values {
                       return {f(values[I]...)};
                     }(std::index_sequence_for<Operands...>());
                   })
      .front();
}
/// The same from a function of the whole list.
Array build_from_list(std::span<const Array> operands, const std::function<ir::Value(std::span<const ir::Value>)>& f);
Arrays call_graph(const ir::Graph& graph, std::span<const Array> operands);

/// Each element is its own index along `axis`.
Array iota(const Type& type, int axis);

/// A traced function. The graph's inputs are its parameters, then the symbolic arrays of outer traces that it used.
struct Traced {
  ir::Graph graph;
  Arrays captures;

  std::vector<Type> output_types() const { return ir::types_of(graph, graph.outputs); }
  /// A mask of the graph's inputs: `parameters`, and none of the captures.
  ir::Mask input_mask(ir::Mask parameters) const;
};

struct Parameter {
  Type type;
  bool weak = false;
};
std::vector<Parameter> parameters_like(std::span<const Array> arguments);

Traced trace_function(const FlatFunction& f, const std::vector<Parameter>& parameters);

}  // namespace cotan::detail
