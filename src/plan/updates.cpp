#include "plan/updates.h"

#include <algorithm>
#include <ranges>

#include "base/lists.h"
#include "control/scan.h"
#include "control/while.h"
#include "ops/dynamic_slice.h"
#include "ops/scatter.h"

namespace cotan::plan {
namespace {

std::optional<int> updated_operand(const ir::Node& node, int result) {
  if (node.op->as<ir::Scatter>() != nullptr || node.op->as<ir::DynamicUpdateSlice>() != nullptr) return 0;
  const auto* cond = node.op->as<ir::Cond>();
  return cond != nullptr ? plan::updated_operand(*cond, result) : std::nullopt;
}

int position(const std::vector<ir::ValueId>& ids, ir::ValueId id) {
  return static_cast<int>(std::ranges::find(ids, id) - ids.begin());
}

/// The input from which that carry of a loop starts, if the branch has no other use for it.
std::optional<int> carried_input(const ir::Graph& branch, const ir::Node& node, int result) {
  const auto* scan = node.op->as<ir::Scan>();
  const auto* loop = node.op->as<ir::While>();
  if (scan != nullptr ? result >= scan->carries : loop == nullptr) return std::nullopt;
  const ir::ValueId id = node.operands[(scan != nullptr ? scan->constants : loop->constants) + result];
  auto uses = std::ranges::count(branch.outputs, id);
  for (const ir::Node& other : branch.nodes) uses += std::ranges::count(other.operands, id);
  if (uses != 1 || !contains(branch.inputs, id)) return std::nullopt;
  return position(branch.inputs, id);
}

std::optional<int> updated_input(const ir::Graph& branch, int output) {
  ir::ValueId id = branch.outputs[output];
  std::vector<int> later_uses(branch.types.size());
  for (const ir::ValueId used : branch.outputs) ++later_uses[used];
  if (later_uses[id] != 1) return std::nullopt;
  for (const ir::Node& node : branch.nodes | std::views::reverse) {
    for (const ir::ValueId used : node.operands) ++later_uses[used];
    if (!contains(node.results, id)) continue;
    const std::optional<int> operand = updated_operand(node, position(node.results, id));
    if (!operand) return carried_input(branch, node, position(node.results, id));
    id = node.operands[*operand];
    if (later_uses[id] != 1) return std::nullopt;
  }
  return position(branch.inputs, id);
}

}  // namespace

std::optional<int> updated_operand(const ir::Cond& op, int result) {
  const std::optional<int> input = updated_input(*op.branches.front(), result);
  const auto agrees = [&](const ir::GraphPtr& branch) { return updated_input(*branch, result) == input; };
  if (!input || !std::ranges::all_of(op.branches | std::views::drop(1), agrees)) return std::nullopt;
  return *input + 1;
}

}  // namespace cotan::plan
