// The graph verifier.
#include "base/check.h"
#include "graph/op.h"

namespace cotan::ir {
namespace {

class Verifier {
 public:
  explicit Verifier(const Graph& graph) : graph_(graph), defined_(graph.types.size()) {}

  void run() {
    for (const ValueId input : graph_.inputs) define(input);
    for (const Node& node : graph_.nodes) {
      ensure(node.op != nullptr, "a node has no op");
      for (const ValueId operand : node.operands) use(operand);
      for (const ValueId result : node.results) define(result);
      for (const GraphPtr& region : node.op->regions()) verify(*region);
      check_types(node);
    }
    for (const ValueId output : graph_.outputs) use(output);
  }

 private:
  void check_range(ValueId id) const {
    if (id < 0 || id >= std::ssize(defined_)) bug(fmt::format("%{} has no type", id));
  }

  void define(ValueId id) {
    check_range(id);
    if (defined_[id]) bug(fmt::format("%{} is defined twice", id));
    defined_[id] = true;
  }

  void use(ValueId id) const {
    check_range(id);
    if (!defined_[id]) bug(fmt::format("%{} is used before it is defined", id));
  }

  void check_types(const Node& node) const {
    Types inferred;
    try {
      inferred = node.op->infer(types_of(graph_, node.operands));
    } catch (const Error& error) {
      bug(error.what());
    }
    const Types recorded = types_of(graph_, node.results);
    if (inferred != recorded) {
      bug(fmt::format("{} gives ({}), not ({})", node.op->name(), to_string(inferred), to_string(recorded)));
    }
  }

  const Graph& graph_;
  Mask defined_;
};

}  // namespace

void verify(const Graph& graph) { Verifier(graph).run(); }

}  // namespace cotan::ir
