#include "contract/schedule.h"

#include "array/call.h"
#include "base/lists.h"
#include "contract/search.h"

namespace cotan::contraction {
namespace {

using detail::refuse;

/// The labels that the operand varies along, once each.
LabelList spanned(const LabelList& labels, const Shape& shape, const Shape& extents) {
  LabelList result;
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    if (shape[axis] == extents[labels[axis]] && !contains(result, labels[axis])) result.push_back(labels[axis]);
  }
  return result;
}

/// For each label, how many of the tensors and the output have it.
std::vector<int> count_holders(const std::vector<LabelList>& tensors, const Expression& expression) {
  std::vector<int> holders(expression.extents.size());
  for (const int label : expression.output) ++holders[label];
  for (const LabelList& labels : tensors) {
    for (const int label : labels) ++holders[label];
  }
  return holders;
}

double size_of(const LabelList& labels, const Shape& extents) {
  double size = 1;
  for (const int label : labels)
    size = extents[label] == 0 || size == 0 ? 0 : size * static_cast<double>(extents[label]);
  return size;
}

Found search_for(const Schedule& schedule, std::optional<std::int64_t> memory_limit) {
  const auto as_cost = [](std::int64_t extent) { return static_cast<double>(std::max<std::int64_t>(extent, 1)); };
  Network network{schedule.tensors, schedule.expression.output, mapped(schedule.expression.extents, as_cost)};
  if (memory_limit) network.memory_limit = static_cast<double>(*memory_limit);
  return search(network);
}

/// Appends the labels of each step's result. On its left goes the side with the earliest operand.
void add_steps(Schedule& schedule, std::vector<int> holders) {
  std::vector<int> earliest = range(0, schedule.tensors.size());
  for (auto& [left, right] : schedule.steps) {
    if (earliest[left] > earliest[right]) std::swap(left, right);
    earliest.push_back(earliest[left]);
    const LabelList& a = schedule.tensors[left];
    const LabelList& b = schedule.tensors[right];
    LabelList batch;
    LabelList free;
    for (const int label : a) {
      if (!contains(b, label)) {
        free.push_back(label);
      } else if (--holders[label] > 1) {
        batch.push_back(label);
      }
    }
    std::ranges::copy_if(b, std::back_inserter(free), [&](int label) { return !contains(a, label); });
    schedule.tensors.push_back(joined(batch, free));
  }
}

void require_within(const Schedule& schedule, std::int64_t limit, std::string_view verdict) {
  double largest = 0;
  for (std::size_t i = schedule.expression.operands.size(); i + 1 < schedule.tensors.size(); ++i) {
    largest = std::max(largest, size_of(schedule.tensors[i], schedule.expression.extents));
  }
  if (largest <= static_cast<double>(limit)) return;
  refuse("{} has an intermediate of {} elements, but the memory limit is {}", verdict, largest, limit);
}

ContractionPath path_of(const Steps& steps) {
  const int count = static_cast<int>(steps.size()) + 1;
  std::vector<int> alive = range(0, count);
  const auto position = [&](int tensor) {
    return static_cast<int>(std::ranges::lower_bound(alive, tensor) - alive.begin());
  };
  ContractionPath path;
  for (const auto& [left, right] : steps) {
    path.emplace_back(position(std::min(left, right)), position(std::max(left, right)));
    std::erase(alive, left);
    std::erase(alive, right);
    alive.push_back(count + static_cast<int>(path.size()) - 1);
  }
  return path;
}

ContractionOrder::Node operand_node(const Schedule& schedule, std::size_t operand, const Shape& shape) {
  const Expression& expression = schedule.expression;
  const LabelList& own = expression.operands[operand];
  const LabelList& kept = schedule.steps.empty() ? expression.output : schedule.tensors[operand];
  ContractionOrder::Node node{text_of(expression, own), shape};
  if (kept != own) node.labels += "->" + text_of(expression, kept);
  const LabelList& summed = schedule.summed_alone[operand];
  if (!summed.empty()) node.flops = size_of(joined(kept, summed), expression.extents);
  return node;
}

}  // namespace

Schedule schedule(Expression expression, std::span<const Shape> shapes, const std::optional<Steps>& steps,
                  std::optional<std::int64_t> memory_limit) {
  if (memory_limit && *memory_limit < 0) refuse("the memory limit {} is negative", *memory_limit);
  Schedule result{std::move(expression)};
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    result.tensors.push_back(spanned(result.expression.operands[i], shapes[i], result.expression.extents));
  }
  const std::vector<int> holders = count_holders(result.tensors, result.expression);
  const auto is_alone = [&](int label) { return holders[label] == 1; };
  for (LabelList& labels : result.tensors) {
    std::ranges::copy_if(labels, std::back_inserter(result.summed_alone.emplace_back()), is_alone);
    std::erase_if(labels, is_alone);
  }
  Found found = steps ? Found{*steps} : search_for(result, memory_limit);
  result.steps = std::move(found.steps);
  result.optimal = found.optimal;
  add_steps(result, holders);
  if (memory_limit) require_within(result, *memory_limit, steps ? "the given order" : "the best order found");
  return result;
}

Steps steps_of(const ContractionPath& path, int count) {
  if (std::ssize(path) != count - 1) {
    refuse("a path for {} operands has {} steps, not {}", count, count - 1, path.size());
  }
  std::vector<int> alive = range(0, count);
  Steps steps;
  for (const auto& [first, second] : path) {
    if (first == second || std::min(first, second) < 0 || std::max(first, second) >= std::ssize(alive)) {
      refuse("step {} of the path is ({}, {}), but must be two different positions from 0 to {}", steps.size(), first,
             second, alive.size() - 1);
    }
    steps.emplace_back(alive[first], alive[second]);
    std::erase(alive, steps.back().first);
    std::erase(alive, steps.back().second);
    alive.push_back(count + static_cast<int>(steps.size()) - 1);
  }
  return steps;
}

ContractionOrder report(const Schedule& schedule, std::span<const Shape> shapes) {
  const Expression& expression = schedule.expression;
  ContractionOrder order{.path = path_of(schedule.steps),
                         .largest_intermediate = size_of(expression.output, expression.extents),
                         .optimal = schedule.optimal};
  for (std::size_t i = 0; i < shapes.size(); ++i) order.nodes.push_back(operand_node(schedule, i, shapes[i]));
  for (const auto& [left, right] : schedule.steps) {
    const bool is_last = order.nodes.size() + 1 == schedule.tensors.size();
    const LabelList& kept = is_last ? expression.output : schedule.tensors[order.nodes.size()];
    LabelList all = schedule.tensors[left];
    std::ranges::copy_if(schedule.tensors[right], std::back_inserter(all),
                         [&](int label) { return !contains(schedule.tensors[left], label); });
    const double flops = flops_of(size_of(all, expression.extents), all.size() > kept.size());
    order.nodes.push_back({text_of(expression, kept), picked(expression.extents, kept), flops, left, right});
    order.largest_intermediate = std::max(order.largest_intermediate, size_of(kept, expression.extents));
  }
  for (const ContractionOrder::Node& node : order.nodes) order.flops += node.flops;
  return order;
}

}  // namespace cotan::contraction
