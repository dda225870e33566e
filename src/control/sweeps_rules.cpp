// How a Sweeps is differentiated and batched: each rule gives another Sweeps.
#include "control/cond.h"
#include "control/regions.h"
#include "control/sweeps.h"
#include "ops/support.h"
#include "ops/tangent.h"
#include "transform/split.h"
#include "transform/transpose.h"

namespace cotan::ir {
namespace {

Mask settle_unknown(const Sweeps& op, const Mask& operands) {
  return settle(operands, op.constants, [&](const Mask& inputs) { return unknown_outputs(*op.body, inputs); });
}

/// The known passes as they were, then the transpose of each pass, last first and in the opposite direction.
///
/// Its operands are the known ones, then a cotangent for each linear one. That of a linear constant is a running sum,
/// carried by the last pass, so that a step which reads one element of the constant writes only one.
class BackwardSweeps {
 public:
  BackwardSweeps(const Sweeps& op, Transposition& t)
      : op_(op), t_(t), linear_(settle_unknown(op, linear_mask(t))), body_(separate_loops(*op.body, linear_)) {
    const int mirror = 2 * std::ranges::max(op.passes) + 1;
    for (const int i : operands(false)) operands_.push_back(t.known(i));
    passes_ = filtered(op.passes, sublist(linear_, op.constants), false);
    for (const int i : operands(true)) {
      const bool is_constant = i < op.constants;
      const Cotangent initial = is_constant ? t.take(i) : t.cotangents()[i - op.constants];
      operands_.push_back(instantiate(initial.tangent, builder_of(t), t.type(i)));
      passes_.push_back(is_constant ? mirror : mirror - op.passes[i - op.constants]);
      masked_.push_back(initial.masked);
    }
  }

  void finish() {
    masked_ = settle(masked_, 0, [this](const Mask& masked) { return build_step(masked); });
    const auto constants = static_cast<int>(operands_.size() - passes_.size());
    Origins origins = op_.origins.empty() ? Origins{} : filtered(op_.origins, sublist(linear_, op_.constants), false);
    origins.resize(passes_.size(), kNoOrigin);
    const Values results = builder_of(t_).add(std::make_shared<Sweeps>(step_, constants, passes_, origins), operands_);
    const std::vector<int> linear = operands(true);
    for (std::size_t k = 0; k < linear.size(); ++k) {
      t_.masked = masked_[k];
      t_.add(linear[k], results[results.size() - linear.size() + k]);
    }
  }

 private:
  std::vector<int> operands(bool linear) const { return filtered(range(0, linear_.size()), linear_, linear); }

  /// Takes and returns whether each cotangent is masked.
  Mask build_step(const Mask& masked) {
    Builder builder;
    const Values all = builder.inputs(types_of(operands_));
    auto next = all.begin();
    std::vector<LinearInput> inputs(linear_.size());
    std::vector<Cotangent> outputs(op_.passes.size());
    for (const int i : operands(false)) inputs[i].known = *next++;
    const Values known =
        builder.inline_graph(known_part(body_, linear_, sublist(linear_, op_.constants)), Values(all.begin(), next));
    auto is_masked = masked.begin();
    for (const int i : operands(true)) {
      const Cotangent carried{Tangent(*next++), *is_masked++};
      if (i < op_.constants) {
        inputs[i].running = carried;
      } else {
        outputs[i - op_.constants] = carried;
      }
    }
    const std::vector<Cotangent> sums = inline_transpose(builder, body_, inputs, outputs);
    const auto sum = [&](int i) { return instantiate(sums[i].tangent, builder, t_.type(i)); };
    step_ = to_region(builder.finish(joined(known, mapped(operands(true), sum))));
    return mapped(operands(true), [&](int i) { return sums[i].masked; });
  }

  const Sweeps& op_;
  Transposition& t_;
  Mask linear_;
  Graph body_;
  Values operands_;
  std::vector<int> passes_;
  Mask masked_;
  GraphPtr step_;
};

/// Takes as many steps as the longest lane. A new last carry numbers them, and a lane skips those it does not have.
Batches batch_diverging(const Sweeps& op, std::span<const Batch> operands, int64_t size) {
  const Value counts = operands[0].value;
  const Type index{i64, {}};
  const Types types = joined(Types{index}, types_of(*op.body, op.body->inputs), Types{index});
  const GraphPtr step = make_region(types, [&](Builder& /*builder*/, const Values& inputs) {
    const Values own = sublist(inputs, 1, inputs.size() - 1);
    return joined(step_if(less(inputs.back(), own[0]), op.body, own), Values{inputs.back() + 1});
  });
  const Batches longest{{reduce(Reduction::maximum, counts, {0})}};
  Batches results = Sweeps(step, op.constants + 1, joined(op.passes, std::array{0}))
                        .batch(joined(longest, operands, Batches{{zeros(*counts.builder, index)}}), size);
  results.pop_back();
  return results;
}

}  // namespace

Tangents Sweeps::jvp(Primals& p, std::span<const Tangent> tangents) const {
  const Mask moving =
      settle(moving_mask(tangents), constants, [&](const Mask& inputs) { return moving_outputs(*body, inputs); });
  const Mask carries = sublist(moving, constants);
  std::vector<int> doubled;
  for (std::size_t i = 0; i < passes.size(); ++i) doubled.insert(doubled.end(), carries[i] ? 2 : 1, passes[i]);
  const OpPtr both =
      std::make_shared<Sweeps>(jvp_region(*body, moving, carries), constants + count_set(moving, constants), doubled);
  return add_with_tangents(both, p, tangents, moving, carries);
}

std::optional<Stages> Sweeps::separate(std::span<const Staged> operands, const Mask& /*transient*/) const {
  const Mask unknown = settle_unknown(*this, unknown_mask(operands));
  const Mask carries = sublist(unknown, constants);
  const OpPtr known =
      std::make_shared<Sweeps>(known_region(*body, unknown, carries), constants - count_set(unknown, constants),
                               filtered(passes, carries, false));
  const Values values = values_of(operands);
  Builder& outer = *values[0].builder;
  const Values early = outer.add(known, filtered(values, unknown, false));
  return recombined(early, outer.add(without_effects(shared_from_this()), values), carries);
}

void Sweeps::transpose(Transposition& t) const { BackwardSweeps(*this, t).finish(); }

Batches Sweeps::batch(std::span<const Batch> operands, int64_t size) const {
  if (operands[0].batched) return size == 0 ? lane_by_lane(*this, operands, 0) : batch_diverging(*this, operands, size);
  const Mask batched = settle(batched_mask(operands), constants,
                              [&](const Mask& inputs) { return batched_outputs(*body, inputs, size); });
  const Mask carries = sublist(batched, constants);
  const OpPtr lanes = with_regions(std::array{vmap_region(*body, batched, carries, size)});
  return as_batches(operands[0].value.builder->add(lanes, with_batch_axes(operands, batched, size)), carries);
}

}  // namespace cotan::ir
