#include "transform/transpose.h"

#include <ranges>
#include <utility>

#include "graph/not_linear.h"
#include "graph/op.h"
#include "graph/walk.h"
#include "ops/tangent.h"
#include "transform/split.h"

namespace cotan::ir {
namespace {

using Update = std::function<Value(Value)>;

/// The running cotangent of one linear value.
class Accumulator {
 public:
  void add(const Cotangent& contribution) {
    sum_ = {sum_.tangent + contribution.tangent, sum_.masked || contribution.masked};
    apply_waiting();
  }

  /// An update waits while the sum is zero: a dense contribution may yet come and save filling an array with zeros.
  void add_in_place(Update update, bool masked) {
    waiting_.push_back(std::move(update));
    add({{}, masked});
  }

  Cotangent take(Builder& builder, const Type& type) {
    if (!waiting_.empty()) add({Tangent(zeros(builder, type))});
    return std::exchange(sum_, {});
  }

 private:
  void apply_waiting() {
    if (sum_.tangent.is_zero()) return;
    for (const Update& update : std::exchange(waiting_, {})) sum_.tangent = Tangent(update(sum_.tangent.value()));
  }

  Cotangent sum_;
  std::vector<Update> waiting_;
};

/// Runs the known nodes forwards, then shows each linear node to its rule, last first.
class BackwardPass final : private Transposition {
 public:
  BackwardPass(Builder& builder, const Graph& graph, std::span<const LinearInput> inputs)
      : builder_(builder),
        graph_(graph),
        linear_(dependent_values(graph, mapped(inputs, [](const LinearInput& input) { return !input.known; }))),
        known_(graph.types.size()),
        sums_(graph.types.size()) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      known_[graph.inputs[i]] = inputs[i].known.value_or(Value{});
      accumulate(graph.inputs[i], inputs[i].running);
    }
    for (const Node& node : graph.nodes) {
      if (contains(picked(linear_, node.operands), true)) continue;
      assign(known_, node.results, builder.add(node.op, picked(known_, node.operands)));
    }
  }

  std::vector<Cotangent> run(std::span<const Cotangent> outputs) {
    ensure(outputs.size() == graph_.outputs.size(), "transpose needs one cotangent for each output");
    for (std::size_t i = 0; i < outputs.size(); ++i) accumulate(graph_.outputs[i], outputs[i]);
    for (const Node& node : graph_.nodes | std::views::reverse) {
      node_ = &node;
      results_ = take_all(node.results);
      if (std::ranges::all_of(results_, &Tangent::is_zero, &Cotangent::tangent)) continue;
      masked = std::ranges::any_of(results_, &Cotangent::masked);
      node.op->transpose(*this);
    }
    return take_all(graph_.inputs);
  }

 private:
  void accumulate(ValueId id, const Cotangent& contribution) {
    if (!linear_[id] || contribution.tangent.is_zero()) return;
    ensure(contribution.tangent.value().type() == graph_.types[id], "a cotangent has the wrong type");
    sums_[id].add(contribution);
  }

  std::vector<Cotangent> take_all(const std::vector<ValueId>& ids) {
    return mapped(ids, [this](ValueId id) { return sums_[id].take(builder_, graph_.types[id]); });
  }

  ValueId id_of(int operand) const { return node_->operands[operand]; }

  int operand_count() const override { return static_cast<int>(node_->operands.size()); }
  const Type& type(int operand) const override { return graph_.types[id_of(operand)]; }
  bool is_linear(int operand) const override { return linear_[id_of(operand)]; }
  std::span<const Cotangent> cotangents() const override { return results_; }
  void add(int operand, Value contribution) override { accumulate(id_of(operand), {Tangent(contribution), masked}); }
  Cotangent take(int operand) override { return sums_[id_of(operand)].take(builder_, type(operand)); }

  Value known(int operand) const override {
    if (is_linear(operand)) throw NotLinear("a graph is not linear in its tangents");
    return known_[id_of(operand)];
  }

  void add_in_place(int operand, Update update) override {
    if (is_linear(operand)) sums_[id_of(operand)].add_in_place(std::move(update), masked);
  }

  Builder& builder_;
  const Graph& graph_;
  Mask linear_;
  Values known_;
  std::vector<Accumulator> sums_;
  const Node* node_ = nullptr;
  std::vector<Cotangent> results_;
};

}  // namespace

std::vector<Cotangent> inline_transpose(Builder& builder, const Graph& linear, std::span<const LinearInput> inputs,
                                        std::span<const Cotangent> outputs) {
  return BackwardPass(builder, linear, inputs).run(outputs);
}

Graph transpose(const Graph& linear, int residuals) {
  Builder builder;
  const Types types = types_of(linear, linear.inputs);
  auto inputs = mapped(builder.inputs(sublist(types, 0, residuals)), [](Value known) { return LinearInput{known}; });
  inputs.resize(types.size());
  const auto outputs =
      mapped(builder.inputs(types_of(linear, linear.outputs)), [](Value seed) { return Cotangent{Tangent(seed)}; });
  const std::vector<Cotangent> sums = inline_transpose(builder, linear, inputs, outputs);
  return builder.finish(
      mapped(range(residuals, types.size()), [&](int i) { return instantiate(sums[i].tangent, builder, types[i]); }));
}

}  // namespace cotan::ir
