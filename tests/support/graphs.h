// Building, differentiating and inspecting graphs in tests.
#pragma once

#include "support/tensors.h"

namespace cotan::test {

/// A scan exactly as written, with none of the tidying that the transforms do.
/// `body` maps (constants..., carries..., slices...) to (carries..., ys...).
ir::Values scan(int64_t length, const ir::Values& constants, const ir::Values& carries, const ir::Values& xs,
                const GraphFunction& body, bool reverse = false);

/// A while loop exactly as written. Both functions take (constants..., carries...).
ir::Values while_loop(const ir::Values& constants, const ir::Values& carries,
                      const std::function<ir::Value(const ir::Values&)>& condition, const GraphFunction& body);
ir::Values branch(ir::Value index, const ir::Values& arguments, const std::vector<GraphFunction>& branches);

/// `x` moved `by` places up `axis`, with zeros coming in.
ir::Value shifted(ir::Value x, int axis, int64_t by);

/// Traces `function` and interprets it.
ir::Tensors run(const ir::Tensors& inputs, const GraphFunction& function);

/// Which of `values` are floats or complex.
ir::Mask floats(const ir::Graph& graph, const std::vector<ir::ValueId>& values);
/// The gradient of the sum of every element of the float outputs, for each input in `wrt`.
ir::Graph gradient(const ir::Graph& graph, const ir::Mask& wrt);

/// The nodes whose op has this name, those in regions too. They point into `graph`.
std::vector<const ir::Node*> find_nodes(const ir::Graph& graph, std::string_view name);

/// What `vmap(graph, batched, size)` must give, by interpreting one lane at a time.
ir::Tensors loop_over_lanes(const ir::Graph& graph, const ir::Mask& batched, int64_t size, const ir::Tensors& inputs);

}  // namespace cotan::test
