#include "control/cond.h"

#include "base/complex.h"
#include "control/cond_residuals.h"
#include "control/regions.h"
#include "control/while.h"
#include "interpret/interpret.h"
#include "ops/gather.h"
#include "ops/support.h"
#include "ops/tangent.h"
#include "transform/split.h"
#include "transform/transpose.h"
#include "transform/vmap.h"

namespace cotan::ir {
namespace {

template <class F>
OpPtr map_branches(const Cond& op, const F& f) {
  return std::make_shared<Cond>(mapped(op.branches, [&](const GraphPtr& branch) { return f(*branch); }));
}

/// The flags that `f` sets for any branch.
template <class F>
Mask any_branch(const Cond& op, const F& f) {
  Mask flags = f(*op.branches.front());
  for (const GraphPtr& branch : sublist(op.branches, 1)) flags = either(flags, f(*branch));
  return flags;
}

/// Transposes branches. Running cotangents pass through them, so that one which reads an element writes only one.
class BackwardBranches {
 public:
  explicit BackwardBranches(Transposition& t) : t_(t), linear_(sublist(linear_mask(t), 1)), masked_(linear_.size()) {
    for (const int i : range(1, t.operand_count())) {
      inputs_.push_back(t.is_linear(i) ? LinearInput{.running = t.take(i)} : LinearInput{t.known(i)});
    }
  }

  GraphPtr transposed(const Graph& branch) {
    Builder builder;
    arguments_.clear();
    const auto enter = [&](Value value) { return builder.input(arguments_.emplace_back(value).type()); };
    const auto enter_cotangent = [&](const Cotangent& c) {
      return c.tangent.is_zero() ? c : Cotangent{Tangent(enter(c.tangent.value())), c.masked};
    };
    const std::vector<LinearInput> inputs = mapped(inputs_, [&](const LinearInput& input) {
      return input.known ? LinearInput{enter(*input.known)} : LinearInput{.running = enter_cotangent(input.running)};
    });
    const std::vector<Cotangent> sums =
        inline_transpose(builder, separate_loops(branch, linear_), inputs, mapped(t_.cotangents(), enter_cotangent));
    return to_region(builder.finish(mapped(linear_arguments(), [&](int i) {
      // What only another branch reads gets zeros here, and they must win as a select's do.
      if (sums[i].masked || sums[i].tangent.is_zero()) masked_[i] = true;
      return instantiate(sums[i].tangent, builder, t_.type(i + 1));
    })));
  }

  void finish(const OpPtr& backward) {
    const Values sums = builder_of(t_).add(backward, prepended(t_.known(0), arguments_));
    auto next = sums.begin();
    for (const int i : linear_arguments()) {
      t_.masked = masked_[i];
      t_.add(i + 1, *next++);
    }
  }

 private:
  std::vector<int> linear_arguments() const { return filtered(range(0, linear_.size()), linear_); }

  Transposition& t_;
  Mask linear_;
  Mask masked_;
  std::vector<LinearInput> inputs_;
  Values arguments_;
};

/// On arguments that it was not meant for, a loop might never end. A solver or a factorisation might give NaN, from
/// which no guard shields its derivative.
bool is_fragile(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const auto* composite = node.op->as<Composite>();
    const bool is_algorithm = composite != nullptr && !composite->is_elementwise() &&
                              std::ranges::any_of(types_of(graph, node.results), is_inexact, &Type::dtype);
    return is_algorithm || node.op->as<While>() != nullptr ||
           std::ranges::any_of(node.op->regions(), [](const GraphPtr& region) { return is_fragile(*region); });
  });
}

/// The batched branch, which is right in the `active` lanes. If it is fragile, the others copy an active lane's
/// arguments, and with none the branch is skipped.
Values run_for_lanes(const Graph& branch, Value active, std::span<const Batch> arguments, int64_t size) {
  if (!is_fragile(branch)) return with_batch_axis(inline_vmap(*active.builder, branch, arguments, size), size);
  const Value lender = argmax(convert(active, u8), 0);
  const Values safe = mapped(arguments, [&](Batch x) {
    if (!x.batched) return x.value;
    const Value lent = stop_gradient(gather(x.value, std::array{lender}, 0));
    return select_lanes(active, x.value, with_batch_axis({lent}, size));
  });
  const GraphPtr run = vmap_region(branch, batched_mask(arguments), Mask(branch.outputs.size(), true), size);
  const GraphPtr skip = make_region(types_of(safe), [&](Builder& builder, const Values& /*arguments*/) {
    return mapped(types_of(*run, run->outputs), [&](const Type& type) { return zeros(builder, type); });
  });
  return cond(convert(reduce(Reduction::any, active, {0}), i32), {skip, run}, safe);
}

/// Runs every branch, and selects each lane's own results.
Batches batch_diverging(const Cond& op, std::span<const Batch> operands, int64_t size) {
  const Value index = minimum(maximum(operands[0].value, 0), std::ssize(op.branches) - 1);
  Values results;
  for (const int b : range(0, op.branches.size())) {
    const Value active = equal(index, b);
    const Values own = run_for_lanes(*op.branches[b], active, operands.subspan(1), size);
    results =
        b == 0 ? own : mapped(range(0, own.size()), [&](int i) { return select_lanes(active, own[i], results[i]); });
  }
  return as_batches(results, Mask(results.size(), true));
}

}  // namespace

OpPtr Cond::with_regions(std::span<const GraphPtr> regions) const { return std::make_shared<Cond>(joined(regions)); }

Types Cond::infer(std::span<const Type> operands) const {
  require_at_least(*this, operands, 1);
  if (operands[0] != Type{i32, {}}) fail("cond: the index must be i32[], not {}", to_string(operands[0]));
  if (branches.empty()) fail("cond: needs at least one branch");
  Types results = types_of(*branches[0], branches[0]->outputs);
  for (const GraphPtr& branch : branches) {
    require_takes(*this, *branch, operands.subspan(1));
    if (const Types own = types_of(*branch, branch->outputs); own != results) {
      fail("cond: one branch gives ({}), but another gives ({})", to_string(results), to_string(own));
    }
  }
  return results;
}

Tensors Cond::evaluate(std::span<const Tensor> operands) const {
  const Graph& branch = *branches[clamp_index(operands[0].at(0), std::ssize(branches) - 1)];
  return Interpreter(branch).run(sublist(operands, 1));
}

std::optional<Pruned> Cond::prune(const Mask& used) const {
  const Mask arguments = any_branch(*this, [&](const Graph& branch) { return needed_inputs(branch, used); });
  if (!contains(arguments, false) && !contains(used, false)) return std::nullopt;
  return Pruned{map_branches(*this, [&](const Graph& branch) { return narrowed(branch, arguments, used); }),
                prepended(true, arguments), used};
}

Tangents Cond::jvp(Primals& p, std::span<const Tangent> tangents) const {
  const Mask moving = moving_mask(tangents.subspan(1));
  const Mask results = any_branch(*this, [&](const Graph& branch) { return moving_outputs(branch, moving); });
  const OpPtr both = map_branches(*this, [&](const Graph& branch) { return jvp_region(branch, moving, results); });
  return add_with_tangents(both, p, tangents, prepended(false, moving), results);
}

// Unless residuals spare a loop memory, the unknown side repeats the known work that it needs.
std::optional<Stages> Cond::separate(std::span<const Staged> operands, const Mask& transient) const {
  if (operands[0].unknown) return std::nullopt;
  const Mask unknown = unknown_mask(operands.subspan(1));
  const Mask results = any_branch(*this, [&](const Graph& branch) { return unknown_outputs(branch, unknown); });
  if (std::optional<Stages> stages = separate_with_residuals(*this, operands, results, sublist(transient, 1)))
    return stages;
  const OpPtr known = map_branches(*this, [&](const Graph& branch) { return known_region(branch, unknown, results); });
  const Values values = values_of(operands);
  Builder& outer = *values[0].builder;
  const Values early = outer.add(known, filtered(values, unknown_mask(operands), false));
  return recombined(early, outer.add(without_effects(shared_from_this()), values), results);
}

void Cond::transpose(Transposition& t) const {
  BackwardBranches backward(t);
  backward.finish(map_branches(*this, [&](const Graph& branch) { return backward.transposed(branch); }));
}

Batches Cond::batch(std::span<const Batch> operands, int64_t size) const {
  if (operands[0].batched) {
    return has_effects() || size == 0 ? lane_by_lane(*this, operands, size) : batch_diverging(*this, operands, size);
  }
  const Mask batched = batched_mask(operands.subspan(1));
  const Mask results = any_branch(*this, [&](const Graph& branch) { return batched_outputs(branch, batched, size); });
  const OpPtr lanes =
      map_branches(*this, [&](const Graph& branch) { return vmap_region(branch, batched, results, size); });
  return as_batches(operands[0].value.builder->add(lanes, values_of(operands)), results);
}

Values cond(Value index, std::vector<GraphPtr> branches, std::span<const Value> arguments) {
  return index.builder->add(std::make_shared<Cond>(std::move(branches)), prepended(index, arguments));
}

Values step_if(Value active, const GraphPtr& body, std::span<const Value> inputs) {
  const GraphPtr rest = make_region(types_of(inputs), [&](Builder& /*builder*/, const Values& all) {
    return sublist(all, all.size() - body->outputs.size());
  });
  return cond(convert(active, i32), {rest, body}, inputs);
}

}  // namespace cotan::ir
