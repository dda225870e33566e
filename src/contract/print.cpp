// An order of contraction as text.
#include <cotan/einsum.h>
#include <fmt/core.h>

#include <ostream>

#include "base/lists.h"
#include "base/type.h"

namespace cotan {
namespace {

/// Exactly, as far as a double counts exactly.
std::string count_text(double count) {
  return count < 0x1p53 ? fmt::format("{:.0f}", count) : fmt::format("{:.6g}", count);
}

std::string line_of(const ContractionOrder& order, int position) {
  const ContractionOrder::Node& node = order.nodes[position];
  std::string line = fmt::format("{}  {}", node.labels, to_string(node.shape));
  if (node.left < 0) line += fmt::format("  operand {}", position);
  if (node.left >= 0 || node.flops > 0) line += fmt::format("  {} flops", count_text(node.flops));
  return line;
}

}  // namespace

std::string to_string(const ContractionOrder& order) {
  const auto step_text = [](const std::pair<int, int>& step) {
    return fmt::format("({},{})", step.first, step.second);
  };
  std::string text = fmt::format("flops: {}{}\nlargest intermediate: {} elements\npath: [{}]\n",
                                 count_text(order.flops), order.optimal ? " (optimal)" : "",
                                 count_text(order.largest_intermediate), listed(order.path, ", ", step_text));
  struct Pending {
    int node;
    std::string own_indent, children_indent;
  };
  std::vector<Pending> stack;
  if (!order.nodes.empty()) stack.push_back({static_cast<int>(order.nodes.size()) - 1, "", ""});
  while (!stack.empty()) {
    const auto [position, own_indent, indent] = std::move(stack.back());
    stack.pop_back();
    text += own_indent + line_of(order, position) + '\n';
    const ContractionOrder::Node& node = order.nodes[position];
    if (node.left < 0) continue;
    stack.push_back({node.right, indent + "`- ", indent + "   "});
    stack.push_back({node.left, indent + "|- ", indent + "|  "});
  }
  return text;
}

std::ostream& operator<<(std::ostream& stream, const ContractionOrder& order) { return stream << to_string(order); }

}  // namespace cotan
