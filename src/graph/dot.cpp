#include "graph/dot.h"

#include <fmt/core.h>

#include "base/lists.h"
#include "graph/op.h"

namespace cotan::ir {
namespace {

/// One line of a label. Names and attributes may come from a user, and Graphviz gives a meaning to backslashes and
/// to HTML's entities.
std::string escaped(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  std::string result;
  for (const char c : text.substr(0, kLongest)) {
    const auto code = static_cast<unsigned char>(c);
    if (code < ' ' || code > '~') {
      result += fmt::format("\\\\x{:02x}", code);
    } else if (c == '&') {
      result += "&amp;";
    } else {
      result.append(c == '"' || c == '\\' ? "\\" : "") += c;
    }
  }
  return text.size() > kLongest ? result + "..." : result;
}

std::string label_of(const Graph& graph, const Node& node) {
  std::string label = escaped(node.op->name());
  if (const std::string attributes = node.op->attributes(); !attributes.empty()) label += "\\n" + escaped(attributes);
  for (const ValueId id : node.results) label += fmt::format("\\n%{}: {}", id, to_string(graph.types[id]));
  return label;
}

class Drawing {
 public:
  std::string text;

  /// Returns the number of the box that takes the outputs.
  int draw(const Graph& graph, const std::string& indent) {
    std::vector<int> sources(graph.types.size());
    const auto connect = [&](const std::vector<ValueId>& operands, int user) {
      for (const ValueId id : operands) text += fmt::format("{}n{} -> n{};\n", indent, sources[id], user);
    };
    for (const ValueId id : graph.inputs) {
      sources[id] = add(indent, fmt::format("%{}: {}", id, to_string(graph.types[id])), "ellipse");
    }
    for (const Node& node : graph.nodes) {
      const int box = add(indent, label_of(graph, node), "box");
      connect(node.operands, box);
      for (const ValueId id : node.results) sources[id] = box;
      draw_regions(*node.op, box, indent);
    }
    const std::string outputs = listed(graph.outputs, ", ", [](ValueId id) { return fmt::format("%{}", id); });
    const int end = add(indent, "return " + escaped(outputs), "ellipse");
    connect(graph.outputs, end);
    return end;
  }

 private:
  int add(const std::string& indent, const std::string& label, std::string_view shape) {
    text += fmt::format("{}n{} [shape={}, label=\"{}\"];\n", indent, boxes_, shape, label);
    return boxes_++;
  }

  void draw_regions(const Op& op, int box, const std::string& indent) {
    int number = 0;
    for (const GraphPtr& region : op.regions()) {
      text += fmt::format("{0}subgraph cluster_{1}_{2} {{\n{0}  label=\"{3}, region {2}\";\n", indent, box, number++,
                          escaped(op.name()));
      const int end = draw(*region, indent + "  ");
      text += fmt::format("{0}}}\n{0}n{1} -> n{2} [style=dashed];\n", indent, end, box);
    }
  }

  int boxes_ = 0;
};

}  // namespace

std::string to_dot(const Graph& graph) {
  Drawing drawing;
  drawing.draw(graph, "  ");
  return "digraph program {\n  node [fontname=monospace];\n" + drawing.text + "}\n";
}

}  // namespace cotan::ir
