#include "control/late_products.h"

#include <unordered_map>

#include "control/regions.h"
#include "ops/contract.h"
#include "ops/support.h"
#include "ops/view.h"
#include "transform/split.h"
#include "transform/vmap.h"

namespace cotan::ir {
namespace {

/// A smaller gradient stays in registers, or near them.
constexpr int64_t kSmallestGradient = 256;

class Finder {
 public:
  Finder(Graph step, int constants, const Mask& linear)
      : step_(std::move(step)),
        constants_(sublist(step_.inputs, 0, constants)),
        known_(mapped(linear, [](bool is_linear) { return !is_linear; })),
        is_linear_(dependent_values(step_, linear)) {
    for (const ValueId id : constants_) viewed_[id] = id;
    for (const Node& node : step_.nodes) {
      if (is_thin(node)) largest_ = std::max(largest_, size(node.results[0]));
      const Op& op = *node.op;
      const bool is_view = op.as<Broadcast>() != nullptr || op.as<Reshape>() != nullptr || op.as<Slice>() != nullptr ||
                           op.as<Transpose>() != nullptr;
      if (const std::optional<ValueId> source = is_view ? constant_of(node) : std::nullopt)
        viewed_[node.results[0]] = *source;
    }
  }

  const std::vector<Node>& nodes() const { return step_.nodes; }

  bool is_late(const Node& node) const {
    return is_thin(node) || (node.op->as<Broadcast>() != nullptr && constant_of(node) &&
                             size(node.operands[0]) < size(node.results[0]) && size(node.results[0]) <= largest_);
  }

  LateProduct late(const Node& node) const {
    const ValueId constant = *constant_of(node);
    Graph known = step_;
    known.outputs = factors_of(node);
    std::erase_if(known.nodes, [&](const Node& other) { return other.op->has_effects(); });
    Graph function{
        .types = step_.types, .inputs = joined(known.outputs, std::vector{constant}), .outputs = node.results};
    for (const Node& other : step_.nodes) {
      if (&other == &node || (other.results.size() == 1 && viewed_.contains(other.results[0])))
        function.nodes.push_back(other);
    }
    return {static_cast<int>(std::ranges::find(constants_, constant) - constants_.begin()),
            *narrowed(known, known_, Mask(known.outputs.size(), true)),
            *narrowed(function, Mask(function.inputs.size(), true), {true})};
  }

 private:
  std::vector<ValueId> factors_of(const Node& node) const {
    return filtered(node.operands, picked(is_linear_, node.operands), false);
  }

  int64_t size(ValueId id) const { return step_.types[id].size(); }

  /// The constant of which the node's one linear operand is a view.
  std::optional<ValueId> constant_of(const Node& node) const {
    const std::vector<ValueId> linear = filtered(node.operands, picked(is_linear_, node.operands));
    return linear.size() == 1 && viewed_.contains(linear[0]) ? std::optional(viewed_.at(linear[0])) : std::nullopt;
  }

  bool is_thin(const Node& node) const {
    if (contraction_in(*node.op) == nullptr || !constant_of(node)) return false;
    const ValueId factor = factors_of(node)[0];
    const int64_t weights = size(node.operands[node.operands[0] == factor ? 1 : 0]);
    return weights >= kSmallestGradient && size(factor) + size(node.results[0]) <= 2 * weights;
  }

  Graph step_;
  std::vector<ValueId> constants_;
  Mask known_;
  Mask is_linear_;
  std::unordered_map<ValueId, ValueId> viewed_;
  int64_t largest_ = 0;  ///< Of the thin products.
};

}  // namespace

Cotangent LateProduct::transposed(const Values& stacks, Cotangent result) const {
  const Value like = result.tangent.value();
  const Graph all_steps = is_stacked() ? vmap(function, {true, false}, like.shape()[0]) : function;
  std::vector<LinearInput> inputs = mapped(stacks, [](Value stack) { return LinearInput{stack}; });
  inputs.emplace_back();
  return inline_transpose(*like.builder, all_steps, inputs, {&result, 1}).back();
}

std::vector<LateProduct> take_thin_products(Graph& step, int constants, const Mask& linear) {
  const Finder finder(step, constants, linear);
  std::vector<LateProduct> products;
  step.nodes.clear();
  for (const Node& node : finder.nodes()) {
    if (finder.is_late(node)) {
      products.push_back(finder.late(node));
      step.inputs.push_back(node.results[0]);
    } else {
      step.nodes.push_back(node);
    }
  }
  return products;
}

}  // namespace cotan::ir
