// What the ops with regions share. Each rule finds which values gain a tangent or a batch axis, or become unknown, and
// then builds its op again on regions transformed to match.
#pragma once

#include <functional>

#include "graph/op.h"
#include "ops/ops.h"

namespace cotan::ir {

/// The type of `length` such values along a new first axis.
Type stacked(const Type& slice, int64_t length);
/// One of such a stack, as a view.
Tensor slice_of(const Tensor& stack, int64_t step);
/// Set where either is.
Mask either(Mask a, const Mask& b);
/// How many of the first `count` flags are set.
int count_set(const Mask& mask, int count);

GraphPtr make_region(std::span<const Type> inputs, const std::function<Values(Builder&, const Values&)>& outputs);
/// Throws Error, naming `op`, unless `region` takes `given`.
void require_takes(const Op& op, const Graph& region, std::span<const Type> given);
/// The carries' types. Throws Error, naming `op`, unless `body` maps (constants..., carries...) to (carries...).
Types require_loop_body(const Op& op, const Graph& body, int constants, std::span<const Type> operands);

/// Flags of a loop's (constants..., carries...), with each carry's set if any number of steps could set it.
/// `step` gives the flags of the next carries.
Mask settle(Mask operands, int constants, const std::function<Mask(const Mask&)>& step);

// Dead code.

/// By input, whether the `outputs` or the effects of `region` need it.
Mask needed_inputs(const Graph& region, const Mask& outputs);
/// `region` with only these inputs and outputs.
GraphPtr narrowed(const Graph& region, const Mask& inputs, const Mask& outputs);
/// The operands of a loop that stay, if the `kept` ones do.
Mask live_operands(const Graph& body, int constants, Mask kept);

// Forward mode. In the lists here, each value that is `moving` is followed by its tangent.

Mask moving_mask(std::span<const Tangent> tangents);
Mask moving_outputs(const Graph& region, const Mask& moving);
GraphPtr jvp_region(const Graph& region, const Mask& moving, const Mask& moving_outputs);
Values with_tangents(std::span<const Value> primals, std::span<const Tangent> tangents, const Mask& moving);
/// Appends `op`, the derivative of the op at `p`. It replaces `p.results`, and their tangents are returned.
Tangents add_with_tangents(const OpPtr& op, Primals& p, std::span<const Tangent> tangents, const Mask& moving,
                           const Mask& moving_results);

// Reverse mode.

Mask unknown_mask(std::span<const Staged> operands);
Values values_of(std::span<const Staged> operands);
/// Which outputs depend on the `unknown` inputs once the region's loops are separated.
Mask unknown_outputs(const Graph& region, const Mask& unknown);
/// (known inputs...) -> (the outputs that are not `unknown_outputs`...)
GraphPtr known_region(const Graph& region, const Mask& unknown, const Mask& unknown_outputs);
/// The results of an op that keeps no residuals: the `known` ones in turn, and those of the `whole` op for the rest.
Stages recombined(std::span<const Value> known, std::span<const Value> whole, const Mask& unknown);
Mask linear_mask(const Transposition& t);
Builder& builder_of(const Transposition& t);

// Batching.

Mask batched_mask(std::span<const Batch> operands);
Mask batched_outputs(const Graph& region, const Mask& batched, int64_t size);
GraphPtr vmap_region(const Graph& region, const Mask& batched, const Mask& batched_outputs, int64_t size);
/// The values, with a batch axis for each that is to be `batched`.
Values with_batch_axes(std::span<const Batch> operands, const Mask& batched, int64_t size);
Batches as_batches(std::span<const Value> values, const Mask& batched);
/// `x` where `chosen`, whose axes are the first ones of `x`.
Value select_lanes(Value chosen, Value x, Operand otherwise);
/// `op` on one lane after another, so that its effects are those of a loop over the lanes.
Batches lane_by_lane(const Op& op, std::span<const Batch> operands, int64_t size);

}  // namespace cotan::ir
