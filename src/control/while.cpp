#include "control/while.h"

#include "control/cond.h"
#include "control/regions.h"
#include "control/sweeps.h"
#include "interpret/interpret.h"
#include "ops/support.h"
#include "transform/vmap.h"

namespace cotan::ir {
namespace {

/// Runs until no lane's condition holds. A lane that has finished keeps its carries.
Batches batch_diverging(const While& op, std::span<const Batch> operands, int64_t size) {
  Builder& outer = *operands[0].value.builder;
  const Mask batched = joined(batched_mask(operands.first(op.constants)), Mask(op.body->outputs.size() + 1, true));
  const Values initial =
      with_batch_axes(joined(operands, inline_vmap(outer, *op.condition, operands, size)), batched, size);

  // The last carry is the condition, so that it is evaluated once a step.
  const Types lane = joined(types_of(*op.body, op.body->inputs), Types{{boolean, {}}});
  const GraphPtr step = make_region(lane, [&](Builder& builder, const Values& inputs) {
    const Values next = step_if(inputs.back(), op.body, sublist(inputs, 0, inputs.size() - 1));
    return joined(next, builder.inline_graph(*op.condition, joined(sublist(inputs, 0, op.constants), next)));
  });
  const GraphPtr any_active = make_region(types_of(initial), [](Builder& /*builder*/, const Values& inputs) {
    return Values{reduce(Reduction::any, inputs.back(), {0})};
  });
  const Mask carries = sublist(batched, op.constants);
  Values results = outer.add(make_while(any_active, vmap_region(*step, batched, carries, size), op.constants), initial);
  results.pop_back();
  return as_batches(results, carries);
}

}  // namespace

OpPtr make_while(GraphPtr condition, GraphPtr body, int constants, Origins origins) {
  return std::make_shared<While>(std::move(condition), std::move(body), constants, std::move(origins));
}

Origins kept_origins(const Origins& origins, const Mask& kept) {
  return origins.empty() ? origins : filtered(origins, kept);
}

OpPtr with_carries(const While& loop, const Types& extra, const Advance& advance, Origins origins) {
  const std::size_t own = loop.body->inputs.size();
  const Types types = joined(types_of(*loop.body, loop.body->inputs), extra);
  const GraphPtr condition = make_region(types, [&](Builder& builder, const Values& inputs) {
    return builder.inline_graph(*loop.condition, sublist(inputs, 0, own));
  });
  const GraphPtr body = make_region(types, [&](Builder& builder, const Values& inputs) {
    const Values advanced = advance(sublist(inputs, loop.constants, own), sublist(inputs, own));
    return joined(builder.inline_graph(*loop.body, sublist(inputs, 0, own)), advanced);
  });
  return make_while(condition, body, loop.constants, std::move(origins));
}

std::string While::attributes() const { return fmt::format("constants={}", constants); }

OpPtr While::with_regions(std::span<const GraphPtr> regions) const {
  return make_while(regions[0], regions[1], constants, origins);
}

Types While::infer(std::span<const Type> operands) const {
  require_takes(*this, *condition, operands);
  if (const Types given = types_of(*condition, condition->outputs); given != Types{{boolean, {}}}) {
    fail("while: the condition must give one bool scalar, not ({})", to_string(given));
  }
  return require_loop_body(*this, *body, constants, operands);
}

Tensors While::evaluate(std::span<const Tensor> operands) const {
  const Interpreter test(*condition);
  const Interpreter step(*body);
  Tensors inputs(operands.begin(), operands.end());
  while (test.run(inputs).front().at(0).to_int() != 0) {
    Tensors next = step.run(std::move(inputs));
    inputs = sublist(operands, 0, constants);
    std::ranges::move(next, std::back_inserter(inputs));
  }
  return sublist(inputs, constants);
}

std::optional<Pruned> While::prune(const Mask& used) const {
  const Mask operands =
      live_operands(*body, constants, either(joined(Mask(constants, false), used), needed_inputs(*condition, {true})));
  if (!contains(operands, false)) return std::nullopt;
  const Mask results = sublist(operands, constants);
  return Pruned{make_while(narrowed(*condition, operands, {true}), narrowed(*body, operands, results),
                           count_set(operands, constants), kept_origins(origins, results)),
                operands, results};
}

Tangents While::jvp(Primals& p, std::span<const Tangent> tangents) const {
  const Mask moving =
      settle(moving_mask(tangents), constants, [&](const Mask& inputs) { return moving_outputs(*body, inputs); });
  const Mask carries = sublist(moving, constants);
  const OpPtr both = make_while(jvp_region(*condition, moving, {false}), jvp_region(*body, moving, carries),
                                constants + count_set(moving, constants));
  return add_with_tangents(both, p, tangents, moving, carries);
}

// The only residuals are the initial carries and the number of steps, so they have static sizes.
std::optional<Stages> While::separate(std::span<const Staged> operands, const Mask& /*transient*/) const {
  const Mask unknown =
      settle(unknown_mask(operands), constants, [&](const Mask& inputs) { return unknown_outputs(*body, inputs); });
  if (unknown_outputs(*condition, unknown).front()) return std::nullopt;
  const Mask carries = sublist(unknown, constants);
  const Values values = values_of(operands);
  Builder& outer = *values[0].builder;
  const While known(known_region(*condition, unknown, {false}), known_region(*body, unknown, carries),
                    constants - count_set(unknown, constants));
  const Value zero = zeros(outer, {i64, {}});
  const OpPtr counting = with_carries(
      known, {zero.type()}, [](const Values& /*carries*/, const Values& count) { return Values{count[0] + 1}; },
      joined(filtered(range(0, carries.size()), carries, false), Origins{kNoOrigin}));
  const Values early = outer.add(counting, joined(filtered(values, unknown, false), Values{zero}));
  return recombined(early, repeat(early.back(), without_effects(*body), constants, values), carries);
}

Batches While::batch(std::span<const Batch> operands, int64_t size) const {
  const Mask batched = settle(batched_mask(operands), constants,
                              [&](const Mask& inputs) { return batched_outputs(*body, inputs, size); });
  if (batched_outputs(*condition, batched, size).front()) {
    return has_effects() ? lane_by_lane(*this, operands, size) : batch_diverging(*this, operands, size);
  }
  const Mask carries = sublist(batched, constants);
  const OpPtr lanes = make_while(vmap_region(*condition, batched, {false}, size),
                                 vmap_region(*body, batched, carries, size), constants);
  return as_batches(operands[0].value.builder->add(lanes, with_batch_axes(operands, batched, size)), carries);
}

Value WhileLoop::enter(Value value, bool carried) {
  operands_.push_back(value);
  carried_.push_back(carried);
  return body_.input(value.type());
}

Values WhileLoop::constants(std::span<const Value> values) {
  return mapped(values, [this](Value value) { return constant(value); });
}

Values WhileLoop::carries(std::span<const Value> initial) {
  return mapped(initial, [this](Value value) { return carry(value); });
}

Values WhileLoop::finish(Value condition, std::span<const Value> next) {
  const auto constants_first = [this](const auto& list) {
    return joined(filtered(list, carried_, false), filtered(list, carried_));
  };
  const auto region = [&](Graph graph) {
    graph.inputs = constants_first(graph.inputs);
    return to_region(std::move(graph));
  };
  const GraphPtr test = region(remove_dead_nodes(without_effects(body_.finish(std::array{condition}))));
  const auto constants = static_cast<int>(operands_.size() - next.size());
  return outer_.add(make_while(test, region(body_.finish(next)), constants), constants_first(operands_));
}

}  // namespace cotan::ir
