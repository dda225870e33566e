#include "control/checkpoint.h"

#include "control/regions.h"
#include "ops/barrier.h"
#include "ops/support.h"
#include "transform/split.h"
#include "transform/transpose.h"

namespace cotan::ir {

Values checkpoint(Builder& builder, const GraphPtr& body, std::span<const Value> operands) {
  return operands.empty() ? builder.inline_graph(*body, {}) : builder.add(std::make_shared<Checkpoint>(body), operands);
}

OpPtr Checkpoint::with_regions(std::span<const GraphPtr> regions) const {
  return std::make_shared<Checkpoint>(regions[0]);
}

Types Checkpoint::infer(std::span<const Type> operands) const {
  require_at_least(*this, operands, 1);
  require_takes(*this, *body, operands);
  return types_of(*body, body->outputs);
}

Values Checkpoint::expand(std::span<const Value> operands) const {
  return operands[0].builder->inline_graph(*body, operands);
}

std::optional<Pruned> Checkpoint::prune(const Mask& used) const {
  Mask operands = needed_inputs(*body, used);
  if (!contains(operands, true)) operands[0] = true;
  if (!contains(operands, false) && !contains(used, false)) return std::nullopt;
  return Pruned{std::make_shared<Checkpoint>(narrowed(*body, operands, used)), operands, used};
}

Tangents Checkpoint::jvp(Primals& p, std::span<const Tangent> tangents) const {
  const Mask moving = moving_mask(tangents);
  const Mask results = moving_outputs(*body, moving);
  const OpPtr both = std::make_shared<Checkpoint>(jvp_region(*body, moving, results));
  return add_with_tangents(both, p, tangents, moving, results);
}

std::optional<Stages> Checkpoint::separate(std::span<const Staged> operands, const Mask& /*transient*/) const {
  const Mask unknown = unknown_mask(operands);
  const Mask results = unknown_outputs(*body, unknown);
  const Values values = values_of(operands);
  Builder& outer = *values[0].builder;
  const Values known = checkpoint(outer, known_region(*body, unknown, results), filtered(values, unknown, false));
  return recombined(known, outer.add(without_effects(shared_from_this()), values), results);
}

void Checkpoint::transpose(Transposition& t) const {
  const std::vector<int> all = range(0, t.operand_count());
  const std::vector<LinearInput> inputs = mapped(all, [&](int i) {
    return t.is_linear(i) ? LinearInput{.running = t.take(i)} : LinearInput{barrier(t.known(i))};
  });
  const std::vector<Cotangent> sums =
      inline_transpose(builder_of(t), separate_loops(*body, linear_mask(t)), inputs, t.cotangents());
  for (const int i : all) {
    t.masked = sums[i].masked;
    if (!sums[i].tangent.is_zero()) t.add(i, sums[i].tangent.value());
  }
}

Batches Checkpoint::batch(std::span<const Batch> operands, int64_t size) const {
  const Mask batched = batched_mask(operands);
  const Mask results = batched_outputs(*body, batched, size);
  const GraphPtr lanes = vmap_region(*body, batched, results, size);
  return as_batches(checkpoint(*operands[0].value.builder, lanes, values_of(operands)), results);
}

}  // namespace cotan::ir
