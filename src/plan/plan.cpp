#include "plan/plan.h"

#include <fmt/core.h>

#include "control/tapes.h"
#include "plan/split_complex.h"

namespace cotan::plan {

Plan make_plan(const ir::Graph& graph, std::span<const Strides> input_strides, const Target& target) {
  Plan plan;
  const Planner planner{*plan.module, target, plan.choices};
  ir::Graph simple = simplify(ir::keep_tapes(graph));
  if (has_complex(simple)) simple = simplify(split_complex(simple));
  plan.tree = lower(planner, simple, split_strides(graph, input_strides));
  inline_shifted_values(planner, plan.tree);
  remove_dead_writes(planner, plan.tree);
  update_carries_in_place(planner, plan.tree);
  remove_dead_writes(planner, plan.tree);
  unify_axes(planner, plan.tree);
  merge_statements(planner, plan.tree);
  remove_dead_writes(planner, plan.tree);
  fuse_tiles(planner, plan.tree);
  alternate_carries(planner, plan.tree);
  reuse_buffers(planner, plan.tree);
  remove_dead_writes(planner, plan.tree);
  plan.kernels = bind_loops(planner, plan.tree);
  bind_threads(planner, plan.kernels);
  promote_carries(planner, plan.kernels);
  plan.workspace = assign_memory(planner, plan.kernels);
  return plan;
}

std::string to_string(const Plan& plan) {
  std::string text;
  for (const Unit& unit : plan.tree) text += to_string(*plan.module, unit, "");
  const Workspace& workspace = plan.workspace;
  return text + fmt::format("arena: {} bytes ({} shared, and {} for each of {} thread{})\n", workspace.bytes(),
                            workspace.shared_bytes, workspace.scratch_bytes, workspace.threads,
                            workspace.threads == 1 ? "" : "s");
}

}  // namespace cotan::plan
