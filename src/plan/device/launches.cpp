// Which statements share a launch, and what a launch is given.
#include <algorithm>

#include "plan/device/passes.h"
#include "plan/device/survey.h"

namespace cotan::plan {
namespace {

/// The device compiler's time grows faster than linearly within a kernel.
constexpr std::size_t kMostStatements = 24;

/// The axes that blocks would split, if `group` is better off as one launch.
std::optional<Exprs> split_for(const Planner& planner, const Survey& group, bool passes_data) {
  const Gpu& gpu = *planner.target.gpu;
  const auto given = [&](const Touch& touch) { return is_given(planner.module.buffers[touch.buffer]); };
  if (group.statements.size() > kMostStatements || std::ranges::count_if(group.footprint, given) > most_given(gpu))
    return std::nullopt;
  if (planner.choose(Choice::fuse_small_launches, group.work <= gpu.launch_work / 4)) return Exprs();
  const Exprs split = group.independent_axes();
  const bool has_rows = passes_data && !group.has_product && !split.empty() &&
                        std::ranges::none_of(split, [&](Expr axis) { return group.cuts_rows(axis, split); });
  const bool is_spread = point_count(split) >= gpu.processors || group.is_quick(gpu, split);
  return planner.choose(Choice::fuse_rows, has_rows && is_spread) ? std::optional(split) : std::nullopt;
}

bool share_a_buffer(const Footprint& a, const Footprint& b) {
  return std::ranges::any_of(
      a, [&](const Touch& touch) { return std::ranges::binary_search(b, touch.buffer, {}, &Touch::buffer); });
}

}  // namespace

void fuse_launches(const Planner& planner, Tree& tree) {
  // Barriers against fusion have done their work.
  std::erase_if(tree, [](const Unit& unit) { return unit.role == Role::call && !unit.host_call; });
  Tree fused;
  for (auto first = tree.begin(); first != tree.end();) {
    if (first->role != Role::statement) {
      if (first->role != Role::launch) fuse_launches(planner, first->body);
      fused.push_back(std::move(*first++));
      continue;
    }
    Unit launch{.role = Role::launch};
    Survey group(*first);
    auto last = first + 1;
    for (; last != tree.end() && last->role == Role::statement; ++last) {
      const Survey next(*last);
      const bool passes_data = share_a_buffer(next.footprint, group.footprint);
      group.include(next);
      const std::optional<Exprs> split = split_for(planner, group, passes_data);
      if (!split) break;
      launch.launch.axes = *split;
    }
    launch.body.assign(std::make_move_iterator(first), std::make_move_iterator(last));
    fused.push_back(std::move(launch));
    first = last;
  }
  tree = std::move(fused);
}

void stage_arguments(const Planner& planner, Tree& tree) {
  Module& module = planner.module;
  const auto launch_of = [](Unit copy) { return Unit{.role = Role::launch, .body = {std::move(copy)}}; };
  Tree staged;
  for (Unit& unit : tree) {
    Footprint given = unit.role == Role::launch ? footprint_of(unit) : Footprint();
    if (unit.role != Role::launch) stage_arguments(planner, unit.body);
    std::erase_if(given, [&](const Touch& touch) {
      return !is_given(module.buffers[touch.buffer]) || module.buffers[touch.buffer].bytes() == 0;
    });
    std::ranges::stable_sort(given, std::ranges::greater(),
                             [&](const Touch& touch) { return module.buffers[touch.buffer].bytes(); });
    const int64_t kept = std::min(std::ssize(given), most_given(*planner.target.gpu));
    planner.choose(Choice::stage_arguments, kept < std::ssize(given));
    std::unordered_map<BufferId, BufferId> copies;
    Tree after;
    for (const Touch& touch : sublist(given, kept)) {
      const Buffer& buffer = module.buffers[touch.buffer];
      const BufferId copy = copies[touch.buffer] = module.temporary(buffer.dtype, buffer.shape);
      staged.push_back(launch_of(copy_of(module, touch.buffer, copy)));
      if (touch.writes) after.push_back(launch_of(copy_of(module, copy, touch.buffer)));
    }
    if (!copies.empty()) rename_buffers(module, unit.body, copies);
    staged.push_back(std::move(unit));
    std::ranges::move(after, std::back_inserter(staged));
  }
  tree = std::move(staged);
}

}  // namespace cotan::plan
