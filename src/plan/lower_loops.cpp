// Loops. Each carry has a buffer, and a scan's xs and ys are indexed by its step.
#include <algorithm>

#include "control/scan.h"
#include "control/while.h"
#include "ops/order.h"
#include "ops/reduce.h"
#include "plan/lowering.h"

namespace cotan::plan {
namespace {

/// One slice along the first axis of `stacked`, which has `shape`.
Expr slice_at(Indices& indices, Expr stacked, const Shape& shape, Expr position) {
  Exprs index = indices.of(Shape(shape.begin() + 1, shape.end()));
  index.insert(index.begin(), position);
  return indices.read(stacked, shape, index);
}

}  // namespace

/// A carry needs a whole temporary, which may be the one that its final value is wanted in.
Expr Lowering::carry_place(Id result) {
  if (values_[result]) return values_[result];
  const Expr wanted = places_[result];
  const bool is_whole = wanted && module_.buffer_of(wanted).is_temporary() &&
                        module_.buffer_of(wanted).shape == shape(result) && wanted->operands == index_of(result);
  return values_[result] = is_whole ? wanted : new_place(graph_.types[result]);
}

/// The reduction that gives `output` and its number of blocks, if it has several and nothing else uses it.
std::pair<const ir::Reduce*, int64_t> Lowering::long_sum_behind(Id output) const {
  if (uses_[output] != 1 || graph_.types[output].size() == 0) return {};
  const auto node = std::ranges::find_if(graph_.nodes, [&](const Node& n) { return contains(n.results, output); });
  const auto* reduce = node == graph_.nodes.end() ? nullptr : node->op->as<ir::Reduce>();
  const int64_t blocks = reduce == nullptr ? 0 : ceil_divide(shape(node->operands[0])[reduce->axes[0]], ir::kSumBlock);
  return {blocks > 1 ? reduce : nullptr, blocks};
}

/// Sets the carries, and returns what the body sees of them and of the constants.
Exprs Lowering::begin_loop(const Node& node, int constants, int carries) {
  Exprs arguments;
  for (int i = 0; i < constants; ++i) {
    store_unless_free(node.operands[i]);
    arguments.push_back(values_[node.operands[i]]);
  }
  for (int i = 0; i < carries; ++i)
    copy(node.operands[constants + i], arguments.emplace_back(carry_place(node.results[i])));
  return arguments;
}

Unit Lowering::finish_loop(Lowering& body, const Exprs& arguments, int constants, const Exprs& y_places) {
  const ir::Graph& region = body.graph_;
  Exprs next(region.outputs.size() - y_places.size());
  for (std::size_t i = 0; i < next.size(); ++i) {
    if (region.outputs[i] != region.inputs[constants + i]) next[i] = new_place(region.types[region.outputs[i]]);
  }
  body.run(arguments, joined(next, y_places));
  std::vector<Carry> carries;
  for (std::size_t i = 0; i < next.size(); ++i) {
    if (!next[i]) continue;
    const Expr carry = arguments[constants + i];
    body.emit(Form::map, body.shape(region.outputs[i]), {}, {carry, next[i]});
    carries.push_back({carry->buffer(), next[i]->buffer()});
  }
  return {.body = std::move(body.tree), .carries = std::move(carries)};
}

/// Simplifying has made the condition one of the carries.
void Lowering::lower_while(const Node& node, const ir::While& op) {
  const Exprs arguments = begin_loop(node, op.constants, static_cast<int>(node.results.size()));
  Lowering body(planner_, indices_, *op.body);
  Unit& loop = tree.emplace_back(finish_loop(body, arguments, op.constants, {}));
  loop.role = Role::repeat;
  loop.condition =
      arguments[std::ranges::find(op.condition->inputs, op.condition->outputs[0]) - op.condition->inputs.begin()];
  for (const Id id : node.results) define(id, carry_place(id));
}

void Lowering::lower_scan(const Node& node, const ir::Scan& op) {
  Exprs arguments = begin_loop(node, op.constants, op.carries);
  if (op.length == 0) {
    for (const Id id : node.results) define(id, carry_place(id));
    return;
  }
  const Expr step = module_.variable(op.length);
  const Expr position = op.reverse ? step * -1 + (op.length - 1) : step;
  for (const Id id : sublist(node.operands, arguments.size())) {
    store_unless_free(id);
    arguments.push_back(slice_at(indices_, values_[id], shape(id), position));
  }

  // A y that is a long sum leaves the loop as block results, so that the loop can be tiled along the summed axis.
  struct Unfinished {
    ir::Reduction kind;
    Expr blocks;
    Shape shape;
  };
  std::unordered_map<Id, Unfinished> unfinished;
  Lowering body(planner_, indices_, *op.body);
  Exprs places(node.results.size());
  for (int i = op.carries; i < std::ssize(places); ++i) {
    const Id result = node.results[i];
    const Id output = op.body->outputs[i];
    if (const auto [reduce, blocks] = body.long_sum_behind(output); reduce != nullptr) {
      Type partial = graph_.types[result];
      partial.shape.push_back(blocks);
      if (planner_.choose(Choice::finish_sum_after_scan, partial.bytes() <= planner_.target.streaming_bytes / 4)) {
        const Expr place = unfinished.emplace(result, Unfinished{reduce->kind, new_place(partial), partial.shape})
                               .first->second.blocks;
        body.block_places_[output] = slice_at(indices_, place, partial.shape, position);
        continue;
      }
    }
    places[i] = slice_at(indices_, place_for(result), shape(result), position);
  }
  Unit& loop = tree.emplace_back(finish_loop(body, arguments, op.constants, sublist(places, op.carries)));
  loop.role = Role::scan;
  loop.axis = step;

  for (int i = 0; i < std::ssize(places); ++i) {
    const Id result = node.results[i];
    const auto sum = unfinished.find(result);
    if (sum == unfinished.end()) {
      define(result, i < op.carries ? carry_place(result) : places_[result]);
      continue;
    }
    const auto& [kind, blocks, with_blocks] = sum->second;
    Exprs index = index_of(result);
    index.push_back(module_.variable(with_blocks.back()));
    define(result, reduce(kind, result, indices_.read(blocks, with_blocks, index), index.back()));
  }
}

}  // namespace cotan::plan
