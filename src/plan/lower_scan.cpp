// A scan as a serial loop: each carry has a buffer, and xs and ys are indexed by the step.
#include <algorithm>

#include "control/scan.h"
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
  const auto node = std::ranges::find_if(graph_.nodes, [&](const Node& n) { return n.results[0] == output; });
  const auto* reduce = node == graph_.nodes.end() ? nullptr : node->op->as<ir::Reduce>();
  const int64_t blocks = reduce == nullptr ? 0 : ceil_divide(shape(node->operands[0])[reduce->axes[0]], ir::kSumBlock);
  return {blocks > 1 ? reduce : nullptr, blocks};
}

Exprs Lowering::scan_arguments(const Node& node, const ir::Scan& op, Expr position) {
  Exprs arguments;
  for (int i = 0; i < std::ssize(node.operands); ++i) {
    const Id id = node.operands[i];
    if (i >= op.constants && i < op.constants + op.carries) {
      arguments.push_back(carry_place(node.results[i - op.constants]));
      continue;
    }
    store_unless_free(id);
    arguments.push_back(i < op.constants ? values_[id] : slice_at(indices_, values_[id], shape(id), position));
  }
  return arguments;
}

void Lowering::lower_scan(const Node& node, const ir::Scan& op) {
  for (int i = 0; i < op.carries; ++i) copy(node.operands[op.constants + i], carry_place(node.results[i]));
  if (op.length == 0) {
    for (const Id id : node.results) define(id, carry_place(id));
    return;
  }
  const Expr step = module_.variable(op.length);
  const Expr position = op.reverse ? step * -1 + (op.length - 1) : step;
  const Exprs arguments = scan_arguments(node, op, position);

  // A y that is a long sum leaves the loop as block results, so that the loop can be tiled along the summed axis.
  struct Unfinished {
    ir::Reduction kind;
    Expr blocks;
    Shape shape;
  };
  std::unordered_map<Id, Unfinished> unfinished;
  Lowering body(planner_, indices_, *op.body);
  Exprs places(node.results.size());
  for (int i = 0; i < std::ssize(places); ++i) {
    const Id result = node.results[i];
    const Id output = op.body->outputs[i];
    if (i < op.carries) {
      if (output != op.body->inputs[op.constants + i]) places[i] = new_place(graph_.types[result]);
      continue;
    }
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
  body.run(arguments, places);
  std::vector<Carry> carries;
  for (int i = 0; i < op.carries; ++i) {
    if (!places[i]) continue;
    const Expr carry = arguments[op.constants + i];
    body.emit(Form::map, shape(node.results[i]), {}, {carry, places[i]});
    carries.push_back({carry->buffer(), places[i]->buffer()});
  }
  tree.push_back({.role = Role::scan, .axis = step, .body = std::move(body.tree), .carries = std::move(carries)});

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
