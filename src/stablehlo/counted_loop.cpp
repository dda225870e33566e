#include "stablehlo/counted_loop.h"

#include <map>

#include "control/loop.h"
#include "graph/walk.h"
#include "kernel/module.h"
#include "kernel/range.h"
#include "ops/dynamic_slice.h"
#include "ops/elementwise.h"
#include "ops/source.h"
#include "ops/support.h"

namespace cotan::stablehlo {
namespace {

using namespace ir;
using kernel::Expr;
using kernel::Exprs;

/// By ValueId, the scalar integers and bools that follow from the `known` inputs, in the planner's index algebra. An
/// integer is held as an i64, and is unknown where it might wrap.
Exprs follow_integers(kernel::Module& module, const Graph& graph, const Exprs& known) {
  Exprs values(graph.types.size());
  assign(values, graph.inputs, known);
  for (const Node& node : graph.nodes) {
    if (node.results.size() != 1) continue;
    const Type& type = graph.types[node.results[0]];
    const Exprs operands = picked(values, node.operands);
    if (type.rank() != 0 || type.dtype >= u64 || contains(operands, Expr())) continue;
    const DType held = type.dtype == boolean ? boolean : i64;
    Expr result;
    if (const auto* literal = node.op->as<Constant>())
      result = kernel::convert(module.constant(literal->value.at(0)), held);
    const auto* op = node.op->as<Elementwise>();
    using enum Opcode;
    if (op != nullptr &&
        contains(std::array{add, subtract, multiply, maximum, minimum, less, less_equal, select, convert},
                 op->opcode)) {
      result = kernel::apply(op->opcode, held, operands);
    }
    const kernel::Range room = kernel::range_of(type.dtype);
    if (result && (held == boolean || result->range.within(room.low, room.high))) values[node.results[0]] = result;
  }
  return values;
}

struct Counter {
  int carry;
  int64_t begin;
  int64_t step;
  int64_t length;
};

/// The counter, if the condition is `carry < constant` and the body adds a positive constant to that carry.
std::optional<Counter> find_counter(const Closure& condition, const Closure& body, const Values& initial) {
  constexpr int64_t kLargest = int64_t{1} << 61;
  const Graph& test = condition.graph;
  const auto* compare = test.nodes.empty() ? nullptr : test.nodes.back().op->as<Elementwise>();
  if (compare == nullptr || (compare->opcode != Opcode::less && compare->opcode != Opcode::less_equal) ||
      test.nodes.back().results != test.outputs || has_effects(test)) {
    return std::nullopt;
  }
  const std::vector<ValueId>& sides = test.nodes.back().operands;
  const auto carry = std::ranges::find(test.inputs, sides[0]) - test.inputs.begin() - std::ssize(condition.captured);
  if (carry < 0 || carry >= std::ssize(initial)) return std::nullopt;
  kernel::Module module;
  const Expr bound = follow_integers(module, test, Exprs(test.inputs.size()))[sides[1]];
  const std::optional<Scalar> first = splat_of(initial[carry]);
  if (!first || !bound || bound->dtype != i64 || !is_constant(bound) || !bound->range.within(-kLargest, kLargest) ||
      std::abs(first->to_double()) > kLargest)
    return std::nullopt;
  const int64_t begin = first->to_int();
  const int64_t span = std::max<int64_t>(bound->value + (compare->opcode == Opcode::less ? 0 : 1) - begin, 0);

  Exprs known(body.graph.inputs.size());
  const Expr counter = known[body.captured.size() + carry] = module.variable(std::max<int64_t>(span, 2)) + begin;
  const Expr next = follow_integers(module, body.graph, known)[body.graph.outputs[carry]];
  if (!next || !is_constant(next - counter) || !(next - counter)->range.within(1, kLargest)) return std::nullopt;
  const int64_t step = (next - counter)->value;
  return Counter{static_cast<int>(carry), begin, step, (span + step - 1) / step};
}

class ScanBuilder {
 public:
  ScanBuilder(const Closure& body, const Values& initial, const Counter& counter)
      : body_(body),
        graph_(body.graph),
        initial_(initial),
        counter_(counter),
        uses_(graph_.types.size()),
        places_(graph_.types.size(), -1) {
    assign(places_, graph_.inputs, range(0, graph_.inputs.size()));
    turn_ = counter.length > 1 ? module_.variable(counter.length) : module_.index(0);
    Exprs known(graph_.inputs.size());
    known[body.captured.size() + counter.carry] = turn_ * counter.step + counter.begin;
    indices_ = follow_integers(module_, graph_, known);
    for (const Node& node : graph_.nodes) {
      for (const ValueId id : node.operands) ++uses_[id];
    }
    for (const ValueId id : graph_.outputs) ++uses_[id];
    const auto walks = [&](bool reverse) {
      return std::ranges::count_if(graph_.nodes, [&](const Node& node) { return takes_slices(node, reverse); });
    };
    reverse_ = walks(true) > walks(false);
  }

  Values build() {
    Builder& outer = *initial_[0].builder;
    Loop loop(outer, counter_.length, reverse_);
    const std::map<int, const Node*> stacked = find_stacks();
    Values values(graph_.types.size());
    for (std::size_t i = 0; i < body_.captured.size(); ++i) values[graph_.inputs[i]] = loop.constant(body_.captured[i]);
    std::vector<int> carried;
    for (int i = 0; i < std::ssize(initial_); ++i) {
      if (i == counter_.carry || stacked.contains(i)) continue;
      values[input_of(i)] = loop.carry(initial_[i]);
      carried.push_back(i);
    }
    const Value position = iota(outer, {i64, {counter_.length}}, 0);
    const Value turn = reverse_ ? (counter_.length - 1) - position : position;
    values[input_of(counter_.carry)] =
        loop.slice(convert(turn * counter_.step + counter_.begin, initial_[counter_.carry].dtype()));

    for (const Node& node : graph_.nodes) {
      if (!node.operands.empty() && values[node.operands[0]].builder == nullptr) continue;  // It writes a stack.
      if (node.op->as<DynamicSlice>() != nullptr && is_captured(node.operands[0]) && takes_slices(node, reverse_)) {
        const Value whole = body_.captured[places_[node.operands[0]]];
        values[node.results[0]] = reshape(loop.slice(whole), graph_.types[node.results[0]].shape);
      } else {
        assign(values, node.results, loop.body().add(node.op, picked(values, node.operands)));
      }
    }
    Values ys;
    for (const auto& [i, write] : stacked)
      ys.push_back(reshape(values[write->operands[1]], sublist(initial_[i].shape(), 1)));
    const Loop::Results found = loop.finish(picked(values, picked(graph_.outputs, carried)), ys);

    Values results(initial_.size());
    assign(results, carried, found.carries);
    for (auto y = found.ys.begin(); const auto& entry : stacked) results[entry.first] = *y++;
    const Type& type = initial_[counter_.carry].type();
    results[counter_.carry] =
        full(outer, type, Scalar::from_int(type.dtype, counter_.begin + counter_.length * counter_.step));
    return results;
  }

 private:
  ValueId input_of(int carry) const { return graph_.inputs[body_.captured.size() + carry]; }
  bool is_captured(ValueId id) const { return places_[id] >= 0 && places_[id] < std::ssize(body_.captured); }

  /// Whether the node reads or writes one whole slice along the first axis at each step, and so all of them.
  bool takes_slices(const Node& node, bool reverse) {
    const bool writes = node.op->as<DynamicUpdateSlice>() != nullptr;
    if (!writes && node.op->as<DynamicSlice>() == nullptr) return false;
    const Shape& whole = graph_.types[node.operands[0]].shape;
    const Shape& block = graph_.types[writes ? node.operands[1] : node.results[0]].shape;
    return !whole.empty() && whole[0] == counter_.length && block == prepended(1, sublist(whole, 1)) &&
           indices_[node.operands[writes ? 2 : 1]] == (reverse ? turn_ * -1 + (counter_.length - 1) : turn_);
  }

  /// By carry, the node that writes it, for those that are only written.
  std::map<int, const Node*> find_stacks() {
    std::map<int, const Node*> stacks;
    for (const Node& node : graph_.nodes) {
      if (node.op->as<DynamicUpdateSlice>() == nullptr || !takes_slices(node, reverse_)) continue;
      const int carry = places_[node.operands[0]] - static_cast<int>(body_.captured.size());
      if (carry >= 0 && graph_.outputs[carry] == node.results[0] && uses_[node.operands[0]] == 1 &&
          uses_[node.results[0]] == 1) {
        stacks[carry] = &node;
      }
    }
    return stacks;
  }

  const Closure& body_;
  const Graph& graph_;
  const Values& initial_;
  Counter counter_;
  std::vector<int> uses_;
  std::vector<int> places_;  ///< By ValueId, which input of the body it is, or -1.
  kernel::Module module_;
  Expr turn_;
  Exprs indices_;
  bool reverse_ = false;
};

}  // namespace

std::optional<Values> as_scan(const Closure& condition, const Closure& body, const Values& initial) {
  const std::optional<Counter> counter = find_counter(condition, body, initial);
  if (!counter) return std::nullopt;
  return counter->length == 0 ? initial : ScanBuilder(body, initial, *counter).build();
}

}  // namespace cotan::stablehlo
