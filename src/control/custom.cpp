#include "control/custom.h"

#include "control/regions.h"
#include "ops/support.h"
#include "ops/tangent.h"
#include "transform/vjp.h"

namespace cotan::ir {

// CustomJvp

std::string CustomJvp::attributes() const { return fmt::format("constants={}", constants); }

OpPtr CustomJvp::with_regions(std::span<const GraphPtr> regions) const {
  return std::make_shared<CustomJvp>(regions[0], regions[1], constants);
}

Types CustomJvp::infer(std::span<const Type> operands) const {
  require_at_least(*this, operands, constants + 1);
  require_takes(*this, *body, operands);
  Types results = types_of(*body, body->outputs);
  require_takes(*this, *rule, joined(operands, results, operands.subspan(constants)));
  if (const Types tangents = types_of(*rule, rule->outputs); tangents != results) {
    fail("custom_jvp: the rule gives ({}) for the results ({})", to_string(tangents), to_string(results));
  }
  return results;
}

Values CustomJvp::expand(std::span<const Value> operands) const {
  return operands[0].builder->inline_graph(*body, operands);
}

Tangents CustomJvp::jvp(Primals& p, std::span<const Tangent> tangents) const {
  const Mask needed = needed_inputs(without_effects(*body), Mask(p.results.size(), true));
  for (int i = 0; i < constants; ++i) {
    if (!needed[i] || tangents[i].is_zero()) continue;
    fail("a function with a custom derivative captures a {} that is being differentiated: pass it as an argument",
         to_string(p[i].type()));
  }
  Builder& builder = *p[0].builder;
  if (has_effects()) p.results = builder.add(shared_from_this(), p.operands);
  if (!contains(moving_mask(tangents.subspan(constants)), true)) return Tangents(p.results.size());
  const Values directions =
      mapped(range(constants, tangents.size()), [&](int i) { return instantiate(tangents[i], p[i]); });
  return mapped(builder.inline_graph(*rule, joined(p.operands, p.results, directions)),
                [](Value tangent) { return Tangent(tangent); });
}

Batches CustomJvp::batch(std::span<const Batch> operands, int64_t size) const {
  const Mask batched = batched_mask(operands);
  const Mask results(body->outputs.size(), true);
  const Mask rule_inputs = joined(batched, results, sublist(batched, constants));
  const OpPtr lanes = with_regions(
      std::array{vmap_region(*body, batched, results, size), vmap_region(*rule, rule_inputs, results, size)});
  return as_batches(operands[0].value.builder->add(lanes, values_of(operands)), results);
}

// CustomTranspose

std::string CustomTranspose::attributes() const { return fmt::format("constants={}", constants); }

OpPtr CustomTranspose::with_regions(std::span<const GraphPtr> regions) const {
  return std::make_shared<CustomTranspose>(regions[0], constants);
}

Types CustomTranspose::infer(std::span<const Type> operands) const {
  require_at_least(*this, operands, constants + 1);
  Types results = sublist(types_of(*pullback, pullback->inputs), constants);
  require_takes(*this, *pullback, joined(operands.first(constants), results));
  const Types cotangents = types_of(*pullback, pullback->outputs);
  if (const Types arguments = sublist(operands, constants); cotangents != arguments) {
    fail("the pullback gives ({}) for the arguments ({})", to_string(cotangents), to_string(arguments));
  }
  return results;
}

Values CustomTranspose::expand(std::span<const Value> operands) const {
  Builder& builder = *operands[0].builder;
  const Values origin = mapped(infer(types_of(operands)), [&](const Type& type) { return zeros(builder, type); });
  const Graph transposed = vjp(without_effects(*pullback), joined(Mask(constants, false), Mask(origin.size(), true)));
  return sublist(
      builder.inline_graph(transposed, joined(operands.first(constants), origin, operands.subspan(constants))),
      pullback->outputs.size());
}

void CustomTranspose::transpose(Transposition& t) const {
  Builder& builder = builder_of(t);
  const Values inputs = mapped(range(0, pullback->inputs.size()), [&](int i) {
    if (i < constants) return t.known(i);
    return instantiate(t.cotangents()[i - constants].tangent, builder, pullback->types[pullback->inputs[i]]);
  });
  const Values cotangents = builder.inline_graph(*pullback, inputs);
  for (int i = constants; i < t.operand_count(); ++i) t.add(i, cotangents[i - constants]);
}

Batches CustomTranspose::batch(std::span<const Batch> operands, int64_t size) const {
  const Mask known = batched_mask(operands.first(constants));
  const Mask tangents(pullback->outputs.size(), true);
  const Mask results(pullback->inputs.size() - constants, true);
  const OpPtr lanes = with_regions(std::array{vmap_region(*pullback, joined(known, results), tangents, size)});
  return as_batches(operands[0].value.builder->add(lanes, with_batch_axes(operands, joined(known, tangents), size)),
                    results);
}

}  // namespace cotan::ir
