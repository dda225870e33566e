#include "control/regions.h"

#include "control/loop.h"
#include "ops/support.h"
#include "ops/tangent.h"
#include "transform/jvp.h"
#include "transform/split.h"
#include "transform/vmap.h"

namespace cotan::ir {
namespace {

/// Appends the derivative of `region` on new inputs.
Duals jvp_on_inputs(Builder& builder, const Graph& region, const Mask& moving) {
  return inline_jvp(builder, region, mapped(range(0, moving.size()), [&](int i) {
                      const Type& type = region.types[region.inputs[i]];
                      return Dual{builder.input(type), moving[i] ? Tangent(builder.input(type)) : Tangent()};
                    }));
}

/// Appends the batched `region` on new inputs.
Batches vmap_on_inputs(Builder& builder, const Graph& region, const Mask& batched, int64_t size) {
  const Batches inputs = mapped(range(0, batched.size()), [&](int i) {
    const Type& type = region.types[region.inputs[i]];
    return Batch{builder.input(batched[i] ? stacked(type, size) : type), batched[i]};
  });
  return inline_vmap(builder, region, inputs, size);
}

Graph with_outputs(const Graph& region, const Mask& outputs) {
  return remove_dead_nodes({region.types, region.inputs, region.nodes, filtered(region.outputs, outputs)});
}

}  // namespace

Type stacked(const Type& slice, int64_t length) { return {slice.dtype, prepended(length, slice.shape)}; }

Tensor slice_of(const Tensor& stack, int64_t step) {
  return stack.view(sublist(stack.type.shape, 1), sublist(stack.strides, 1), step * stack.strides[0]);
}

Mask either(Mask a, const Mask& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = a[i] || b[i];
  return a;
}

int count_set(const Mask& mask, int count) {
  return static_cast<int>(std::count(mask.begin(), mask.begin() + count, true));
}

GraphPtr make_region(std::span<const Type> inputs, const std::function<Values(Builder&, const Values&)>& outputs) {
  Builder builder;
  return to_region(builder.finish(outputs(builder, builder.inputs(inputs))));
}

void require_takes(const Op& op, const Graph& region, std::span<const Type> given) {
  const Types wanted = types_of(region, region.inputs);
  if (!std::ranges::equal(wanted, given)) {
    fail("{}: its region takes ({}), not ({})", op.name(), to_string(wanted), to_string(given));
  }
}

Types require_loop_body(const Op& op, const Graph& body, int constants, std::span<const Type> operands) {
  require_at_least(op, operands, constants);
  require_takes(op, body, operands);
  Types carries = sublist(operands, constants);
  if (const Types next = types_of(body, body.outputs); next != carries) {
    fail("{}: the carries enter the body as ({}) but leave it as ({})", op.name(), to_string(carries), to_string(next));
  }
  return carries;
}

Mask settle(Mask operands, int constants, const std::function<Mask(const Mask&)>& step) {
  for (;;) {
    Mask next = either(joined(Mask(constants, false), step(operands)), operands);
    if (next == operands) return next;
    operands = std::move(next);
  }
}

Mask needed_inputs(const Graph& region, const Mask& outputs) {
  const Graph smaller = with_outputs(region, outputs);
  return picked(used_values(smaller), smaller.inputs);
}

GraphPtr narrowed(const Graph& region, const Mask& inputs, const Mask& outputs) {
  Graph smaller = with_outputs(region, outputs);
  smaller.inputs = filtered(smaller.inputs, inputs);
  return to_region(std::move(smaller));
}

Mask live_operands(const Graph& body, int constants, Mask kept) {
  for (Mask previous; kept != previous && contains(kept, false);) {
    previous = kept;
    kept = either(needed_inputs(body, sublist(kept, constants)), kept);
  }
  return kept;
}

Mask moving_mask(std::span<const Tangent> tangents) {
  return mapped(tangents, [](Tangent tangent) { return !tangent.is_zero(); });
}

Mask moving_outputs(const Graph& region, const Mask& moving) {
  Builder builder;
  return mapped(jvp_on_inputs(builder, region, moving), [](const Dual& y) { return !y.tangent.is_zero(); });
}

GraphPtr jvp_region(const Graph& region, const Mask& moving, const Mask& moving_outputs) {
  Builder builder;
  const Duals outputs = jvp_on_inputs(builder, region, moving);
  return to_region(
      builder.finish(with_tangents(mapped(outputs, [](const Dual& y) { return y.primal; }),
                                   mapped(outputs, [](const Dual& y) { return y.tangent; }), moving_outputs)));
}

Values with_tangents(std::span<const Value> primals, std::span<const Tangent> tangents, const Mask& moving) {
  Values both;
  for (std::size_t i = 0; i < primals.size(); ++i) {
    both.push_back(primals[i]);
    if (moving[i]) both.push_back(instantiate(tangents[i], primals[i]));
  }
  return both;
}

Tangents add_with_tangents(const OpPtr& op, Primals& p, std::span<const Tangent> tangents, const Mask& moving,
                           const Mask& moving_results) {
  const Values both = p[0].builder->add(op, with_tangents(p.operands, tangents, moving));
  auto next = both.begin();
  return mapped(range(0, p.results.size()), [&](int i) {
    p.results[i] = *next++;
    return moving_results[i] ? Tangent(*next++) : Tangent();
  });
}

Mask unknown_mask(std::span<const Staged> operands) {
  return mapped(operands, [](Staged operand) { return operand.unknown; });
}

Values values_of(std::span<const Staged> operands) {
  return mapped(operands, [](Staged operand) { return operand.value; });
}

Mask unknown_outputs(const Graph& region, const Mask& unknown) {
  return dependent_outputs(separate_loops(region, unknown), unknown);
}

GraphPtr known_region(const Graph& region, const Mask& unknown, const Mask& unknown_outputs) {
  return to_region(known_part(separate_loops(region, unknown), unknown, unknown_outputs));
}

Stages recombined(std::span<const Value> known, std::span<const Value> whole, const Mask& unknown) {
  auto next = known.begin();
  return mapped(range(0, whole.size()), [&](int i) { return Staged{unknown[i] ? whole[i] : *next++, unknown[i]}; });
}

Mask linear_mask(const Transposition& t) {
  return mapped(range(0, t.operand_count()), [&](int i) { return t.is_linear(i); });
}

Builder& builder_of(const Transposition& t) {
  const auto is_zero = [](const Cotangent& cotangent) { return cotangent.tangent.is_zero(); };
  return *std::ranges::find_if_not(t.cotangents(), is_zero)->tangent.value().builder;
}

Mask batched_mask(std::span<const Batch> operands) {
  return mapped(operands, [](Batch operand) { return operand.batched; });
}

Mask batched_outputs(const Graph& region, const Mask& batched, int64_t size) {
  Builder builder;
  return batched_mask(vmap_on_inputs(builder, region, batched, size));
}

GraphPtr vmap_region(const Graph& region, const Mask& batched, const Mask& batched_outputs, int64_t size) {
  Builder builder;
  const Batches outputs = vmap_on_inputs(builder, region, batched, size);
  return to_region(builder.finish(with_batch_axes(outputs, batched_outputs, size)));
}

Values with_batch_axes(std::span<const Batch> operands, const Mask& batched, int64_t size) {
  return mapped(range(0, operands.size()),
                [&](int i) { return batched[i] ? with_batch_axis(operands[i], size) : operands[i].value; });
}

Batches as_batches(std::span<const Value> values, const Mask& batched) {
  return mapped(range(0, values.size()), [&](int i) { return Batch{values[i], batched[i]}; });
}

Value select_lanes(Value chosen, Value x, Operand otherwise) {
  return select(broadcast(chosen, x.shape(), range(0, chosen.rank())), x, otherwise);
}

Batches lane_by_lane(const Op& op, std::span<const Batch> operands, int64_t size) {
  Loop loop(*operands[0].value.builder, size, false);
  const Values lane =
      mapped(operands, [&](Batch x) { return x.batched ? loop.slice(x.value) : loop.constant(x.value); });
  const Values results = loop.finish({}, loop.body().add(op.shared_from_this(), lane)).ys;
  return as_batches(results, Mask(results.size(), true));
}

}  // namespace cotan::ir
