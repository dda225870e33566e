#include <algorithm>
#include <functional>
#include <numeric>
#include <unordered_map>

#include "control/scan.h"
#include "control/while.h"
#include "graph/walk.h"
#include "ops/barrier.h"

#include "ops/ops.h"
#include "ops/reduce.h"
#include "ops/source.h"
#include "ops/view.h"
#include "plan/passes.h"

namespace cotan::plan {
namespace {

using ir::Graph;
using ir::Value;
using ir::Values;

bool must_stay(const ir::Op& op) {
  return op.has_effects() || op.as<ir::Barrier>() != nullptr || op.as<ir::Uninitialized>() != nullptr;
}

/// A loop inside one that never runs need not end, so it cannot leave.
bool can_hoist(const ir::Op& op) {
  const auto can_leave = [](const ir::GraphPtr& region) {
    return std::ranges::all_of(region->nodes, [](const ir::Node& node) { return can_hoist(*node.op); });
  };
  return !must_stay(op) && op.as<ir::While>() == nullptr && std::ranges::all_of(op.regions(), can_leave);
}

/// A graph whose ops are added through here has no two equal nodes.
class Simplifier {
 public:
  ir::Builder builder;

  Values run(const Graph& graph, const Values& arguments) {
    return ir::walk(graph, arguments,
                    [&](const ir::Node& node, const Values& operands) { return add(node.op, operands); });
  }

 private:
  struct Known {
    ir::OpPtr op;
    Values operands;
    Values results;
  };

  Values add(const ir::OpPtr& op, const Values& operands) {
    const auto* composite = op->as<ir::Composite>();
    if (composite != nullptr && !composite->is_elementwise()) {
      return run(composite->definition(ir::types_of(operands)), operands);
    }
    if (const auto* reduce = op->as<ir::Reduce>(); reduce != nullptr && reduce->axes.size() != 1) {
      const auto [flat, axis] = flatten(operands[0], reduce->axes);
      return share(std::make_shared<ir::Reduce>(reduce->kind, Axes{axis}), {flat});
    }

    if (const auto* scan = op->as<ir::Scan>()) {
      const auto [body, constants, arguments] = hoist(simplify(*scan->body), scan->constants, operands);
      return builder.add(ir::make_scan(body, scan->length, constants, scan->carries, scan->reverse), arguments);
    }
    if (const auto* loop = op->as<ir::While>()) return rotate(*loop, operands);
    if (const auto regions = op->regions(); !regions.empty()) {
      const auto simplified = [](const ir::GraphPtr& region) {
        return std::make_shared<const Graph>(simplify(*region));
      };
      return builder.add(op->with_regions(mapped(regions, simplified)), operands);
    }
    return must_stay(*op) ? builder.add(op, operands) : share(op, operands);
  }

  Values share(const ir::OpPtr& op, const Values& operands) {
    std::size_t hash = std::hash<std::string_view>()(op->name()) ^ std::hash<std::string>()(op->attributes());
    for (const Value operand : operands) hash = hash * 1'000'003 + operand.id;
    std::vector<Known>& bucket = known_[hash];
    for (const Known& known : bucket) {
      if (known.operands == operands && known.op->equals(*op)) return known.results;
    }
    return bucket.emplace_back(Known{op, operands, builder.add(op, operands)}).results;
  }

  /// `x` with `axes` merged, in the order given, into one axis, and the place of that axis.
  std::pair<Value, int> flatten(Value x, const Axes& axes) {
    const int place = axes.empty() ? 0 : *std::ranges::min_element(axes);
    Axes order;
    Shape shape;
    int64_t merged = 1;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (contains(axes, axis)) {
        merged *= x.shape()[axis];
      } else {
        order.push_back(axis);
        shape.push_back(x.shape()[axis]);
      }
    }
    order.insert(order.begin() + place, axes.begin(), axes.end());
    shape.insert(shape.begin() + place, merged);
    if (!std::ranges::is_sorted(order)) x = share(std::make_shared<ir::Transpose>(order), {x})[0];
    return {share(std::make_shared<ir::Reshape>(shape), {x})[0], place};
  }

  /// The loop with its condition as one more carry, computed before the loop and at the end of each step, where it
  /// fuses with the body.
  Values rotate(const ir::While& loop, const Values& operands) {
    Simplifier step;
    const Values inputs = step.builder.inputs(ir::types_of(operands));
    step.builder.input({boolean, {}});
    const Values next = step.run(*loop.body, inputs);
    const Values again = step.run(*loop.condition, joined(sublist(inputs, 0, loop.constants), next));
    const Values initial = joined(operands, run(*loop.condition, operands));
    const auto [body, constants, arguments] = hoist(step.builder.finish(joined(next, again)), loop.constants, initial);
    ir::Builder test;
    const Value flag = test.inputs(ir::types_of(arguments)).back();
    const auto condition = std::make_shared<const Graph>(test.finish({&flag, 1}));
    return sublist(builder.add(ir::make_while(condition, body, constants), arguments), 0, next.size());
  }

  struct Hoisted {
    ir::GraphPtr body;
    int constants;
    Values operands;
  };

  /// What a loop's body computes from its constants alone is computed out here, and passed in as constants.
  Hoisted hoist(const Graph& body, int constants, const Values& operands) {
    Values outside(body.types.size());
    for (int i = 0; i < constants; ++i) outside[body.inputs[i]] = operands[i];
    const auto is_invariant = [&](ir::ValueId id) { return outside[id].builder != nullptr; };
    Graph rest{.types = body.types, .outputs = body.outputs};
    std::vector<ir::ValueId> used = body.outputs;
    for (const ir::Node& node : body.nodes) {
      if (std::ranges::all_of(node.operands, is_invariant) && can_hoist(*node.op)) {
        ir::assign(outside, node.results, share(node.op, picked(outside, node.operands)));
      } else {
        rest.nodes.push_back(node);
        used.insert(used.end(), node.operands.begin(), node.operands.end());
      }
    }
    std::ranges::sort(used);
    used.erase(std::unique(used.begin(), used.end()), used.end());
    std::ranges::copy_if(used, std::back_inserter(rest.inputs), is_invariant);
    Values arguments = picked(outside, rest.inputs);
    const auto hoisted = static_cast<int>(arguments.size());
    rest.inputs.insert(rest.inputs.end(), body.inputs.begin() + constants, body.inputs.end());
    return {std::make_shared<const Graph>(std::move(rest)), hoisted, joined(arguments, sublist(operands, constants))};
  }

  std::unordered_map<std::size_t, std::vector<Known>> known_;
};

}  // namespace

Graph simplify(const Graph& graph) {
  Simplifier simplifier;
  const Values inputs = simplifier.builder.inputs(types_of(graph, graph.inputs));
  return simplifier.builder.finish(simplifier.run(graph, inputs));
}

}  // namespace cotan::plan
