#include "plan/plan.h"

#include "control/tapes.h"
#include "plan/offered_product.h"
#include "plan/split_complex.h"

namespace cotan::plan {
namespace {

/// Of each input, then of each output.
std::vector<Strides> strides_of(const ir::Graph& graph, std::span<const Strides> inputs, const Options& options) {
  const auto row_major = [&](ir::ValueId id) { return row_major_strides(graph.types[id].shape); };
  return joined(inputs, options.output_strides.empty() ? mapped(graph.outputs, row_major) : options.output_strides);
}

/// Lowers the graph into a new `plan`. Only lowering finds that a library cannot reach a product's matrices; it then
/// starts again, with that product as any other.
Unit start_plan(Plan& plan, const ir::Graph& graph, std::span<const Strides> strides, const Target& target,
                const Options& options) {
  std::optional<Offers> offers;
  if (options.library) offers.emplace(*options.library);
  for (;;) {
    plan = Plan();
    const Planner planner{*plan.module, target, plan.choices, options.fast, offers ? &*offers : nullptr};
    ir::Graph simple = offers ? simplify(offers->apply_to(graph)) : simplify(graph);
    if (has_complex(simple)) simple = simplify(split_complex(simple));
    simple = recompute_distant_values(planner, std::move(simple));
    Unit program = lower(planner, simple, split_strides(graph, strides), options.donors);
    if (offers) plan.verdicts = offers->verdicts();
    if (!offers || offers->are_settled()) return program;
  }
}

/// Fusion in registers, then in the cache if there is one to fuse in, then the order and the buffers of what is left.
void fuse(const Planner& planner, Tree& tree) {
  merge_statements(planner, tree);
  remove_dead_writes(planner, tree);
  fuse_epilogues(planner, tree, planner.target.gpu.has_value());
  if (!planner.target.gpu) {
    fuse_tiles(planner, tree);
    fuse_epilogues(planner, tree, true);
  }
  alternate_carries(planner, tree);
  order_for_memory(planner, tree);
  reuse_buffers(planner, tree);
  remove_dead_writes(planner, tree);
}

void schedule_for_cpu(const Planner& planner, Plan& plan) {
  fuse_batches(planner, plan.tree);
  fuse(planner, plan.tree);
  plan.kernels = bind_loops(planner, plan.tree);
  plan.units = join_small_kernels(planner, plan.kernels);
  bind_threads(planner, plan.kernels);
  promote_carries(planner, plan.kernels);
}

void schedule_for_gpu(const Planner& planner, Plan& plan) {
  keep_loops_on_device(planner, plan.tree);
  fuse(planner, plan.tree);
  fuse_launches(planner, plan.tree);
  stage_arguments(planner, plan.tree);
  place_in_blocks(planner, plan.tree);
  plan.kernels = bind_launches(planner, plan.tree, plan.kinds);
  plan.units.assign(plan.kernels.size(), 1);
}

}  // namespace

Plan make_plan(const ir::Graph& graph, std::span<const Strides> input_strides, const Target& target,
               const Options& options) {
  ir::Graph taped = ir::keep_tapes(graph);
  if (options.fast && target.has_fma) taped = fuse_multiply_adds(taped);
  Plan plan;
  Unit program = start_plan(plan, taped, strides_of(graph, input_strides, options), target, options);
  const Planner planner{*plan.module, target, plan.choices, options.fast};
  inline_shifted_values(planner, program.body);
  remove_dead_writes(planner, program.body);
  update_carries_in_place(planner, program);
  plan.updates_inputs = !program.carries.empty();
  plan.tree = std::move(program.body);
  remove_dead_writes(planner, plan.tree);
  unify_axes(planner, plan.tree);
  (target.gpu ? schedule_for_gpu : schedule_for_cpu)(planner, plan);
  plan.workspace = assign_memory(planner, plan.kernels);
  return plan;
}

}  // namespace cotan::plan
