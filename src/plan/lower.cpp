// The walk over a graph: which values are stored, and where.
#include <algorithm>

#include "base/check.h"
#include "control/cond.h"
#include "control/print.h"
#include "control/scan.h"
#include "control/while.h"
#include "ops/barrier.h"
#include "ops/contract.h"
#include "ops/dynamic_slice.h"
#include "ops/elementwise.h"

#include "ops/reduce.h"
#include "ops/scatter.h"
#include "ops/source.h"
#include "plan/lowering.h"
#include "plan/offered_product.h"
#include "plan/passes.h"
#include "plan/updates.h"

namespace cotan::plan {
namespace {

/// Bounds the work of each substitution and the depth of its recursion. Merging puts the pieces together again.
constexpr int64_t kLargestExpression = 256;
constexpr int64_t kLargestView = 48;

/// Whether computing it again at each use beats storing it. The bound also stops chains of shared values from doubling.
bool is_cheap(const Cost& cost) { return cost.loads <= 2 && cost.operations <= (cost.loads == 0 ? 6 : 2); }

bool is_elementwise(const ir::Op& op) {
  return op.as<ir::Elementwise>() != nullptr || op.as<ir::Composite>() != nullptr;
}

/// An elementwise op reads an operand once, however often it names it.
std::vector<ir::ValueId> reads_of(const ir::Node& node) {
  std::vector<ir::ValueId> reads = node.operands;
  if (!is_elementwise(*node.op)) return reads;
  std::ranges::sort(reads);
  reads.erase(std::unique(reads.begin(), reads.end()), reads.end());
  return reads;
}

}  // namespace

Exprs Indices::of(const Shape& shape) {
  Exprs index;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    Expr& variable = variables_[{d, shape[d]}];
    if (!variable) variable = shape[d] > 1 ? module_.variable(shape[d]) : module_.index(0);
    index.push_back(variable);
  }
  return index;
}

Lowering::Lowering(const Planner& planner, Indices& indices, const ir::Graph& graph)
    : planner_(planner),
      module_(planner.module),
      indices_(indices),
      graph_(graph),
      values_(graph.types.size()),
      places_(graph.types.size()),
      uses_(graph.types.size()),
      filled_(graph.types.size()),
      is_uninitialized_(graph.types.size()) {
  for (const Node& node : graph.nodes) {
    for (const Id id : reads_of(node)) ++uses_[id];
  }
  for (const Id id : graph.outputs) ++uses_[id];
}

void Lowering::run(const Exprs& inputs, const Exprs& output_places) {
  assign_places(output_places);
  for (std::size_t i = 0; i < inputs.size(); ++i) values_[graph_.inputs[i]] = inputs[i];
  defined_ = graph_.inputs;
  for (const Node& node : graph_.nodes) {
    lower_node(node);
    for (const Id id : reads_of(node)) --uses_[id];
  }
  for (std::size_t i = 0; i < output_places.size(); ++i) {
    if (output_places[i]) copy(graph_.outputs[i], output_places[i]);
  }
}

/// From the outputs backwards, so that a value is computed where it is wanted instead of being copied there.
void Lowering::assign_places(const Exprs& output_places) {
  for (std::size_t i = 0; i < output_places.size(); ++i) {
    if (!places_[graph_.outputs[i]]) places_[graph_.outputs[i]] = output_places[i];
  }
  for (const Id id : graph_.inputs) places_[id] = {};
  std::vector<bool> is_used_later(graph_.types.size());
  for (const Id id : graph_.outputs) is_used_later[id] = true;
  for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
    pass_place_to_operands(*node, is_used_later);
    for (const Id id : node->operands) is_used_later[id] = true;
  }
}

void Lowering::pass_place_to_operands(const Node& node, const std::vector<bool>& is_used_later) {
  const auto is_last_use = [&](int i) {
    return !is_used_later[node.operands[i]] && std::ranges::count(node.operands, node.operands[i]) == 1;
  };
  bool overwrites = false;
  Exprs wanted(node.operands.size());
  const auto* scan = node.op->as<ir::Scan>();
  const auto* repeat = node.op->as<ir::While>();
  const bool is_loop = scan != nullptr || repeat != nullptr;
  if (is_loop) {
    const int constants = scan != nullptr ? scan->constants : repeat->constants;
    const int64_t carries = scan != nullptr ? scan->carries : std::ssize(node.results);
    for (int i = 0; i < carries; ++i) wanted[constants + i] = carry_place(node.results[i]);
  } else if (const auto* cond = node.op->as<ir::Cond>()) {
    overwrites = true;
    for (int i = 0; i < std::ssize(node.results); ++i) {
      const std::optional<int> operand = updated_operand(*cond, i);
      if (operand && is_last_use(*operand) && graph_.types[node.results[i]].size() > 1)
        wanted[*operand] = place_for(node.results[i]);
    }
  } else if (node.results.size() != 1 || graph_.types[node.results[0]].size() == 0) {
    return;
  } else if (node.op->as<ir::Scatter>() != nullptr || node.op->as<ir::DynamicUpdateSlice>() != nullptr) {
    wanted[0] = place_for(node.results[0]);
    overwrites = is_last_use(0);
  } else {
    wanted = operand_places(node);
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Id id = node.operands[i];
    if (!wanted[i] || (uses_[id] != 1 && !overwrites) || contains(graph_.inputs, id)) continue;
    places_[id] = wanted[i];
    filled_[node.results[0]] = node.operands.size() == 1 && !is_loop;
  }
}

void Lowering::lower_node(const Node& node) {
  if (const auto* scan = node.op->as<ir::Scan>()) return lower_scan(node, *scan);
  if (const auto* repeat = node.op->as<ir::While>()) return lower_while(node, *repeat);
  if (const auto* cond = node.op->as<ir::Cond>()) return lower_cond(node, *cond);
  if (node.op->as<ir::Print>() != nullptr) return lower_print(node);
  if (node.op->as<ir::Barrier>() != nullptr) return lower_barrier(node);
  if (const auto* product = node.op->as<OfferedProduct>()) return lower_offered(node, *product);
  const Id result = node.results[0];
  if (graph_.types[result].size() == 0) {
    values_[result] = module_.constant({graph_.types[result].dtype, 0});
  } else {
    define(result, filled_[result] ? places_[result] : compute(node));
  }
}

Expr Lowering::compute(const Node& node) {
  const ir::Op& op = *node.op;
  const Id result = node.results[0];
  const DType dtype = graph_.types[result].dtype;
  if (is_elementwise(op)) {
    Exprs operands;
    for (const Id id : node.operands) operands.push_back(values_[id]);
    return lower_elementwise(module_, op, dtype, std::move(operands));
  }
  if (const auto* constant = op.as<ir::Constant>()) {
    if (constant->value.type.size() == 1) return module_.constant(constant->value.at(0));
    const Buffer buffer{.storage = Storage::constant, .dtype = dtype, .shape = shape(result), .data = constant->value};
    return module_.load(module_.add(buffer), index_of(result));
  }
  if (op.as<ir::Uninitialized>() != nullptr) {
    is_uninitialized_[result] = true;
    return module_.constant({dtype, 0});
  }
  if (const auto* iota = op.as<ir::Iota>()) return convert(index_of(result)[iota->axis], dtype);
  if (const auto* reduce = op.as<ir::Reduce>()) return lower_reduce(node, *reduce);
  if (const auto* contract = op.as<ir::Contract>()) return lower_contract(node, *contract);
  if (const Expr view = lower_view(node)) return view;
  if (const Expr indexed = lower_indexing(node)) return indexed;
  bug(fmt::format("the primitive {} has no lowering", op.name()));
}

void Lowering::define(Id id, Expr value) {
  values_[id] = value;
  defined_.push_back(id);
  if (places_[id]) {
    copy(id, places_[id]);
    values_[id] = places_[id];
    return;
  }
  const Cost cost = cost_of(value);
  // Many readers of two large arrays read less from one that combines them.
  const auto is_large = [&](Expr load) { return module_.buffer_of(load).bytes() > planner_.target.long_wait(); };
  const bool is_heavy = uses_[id] > 2 && cost.loads == 2 && std::ranges::all_of(loads_of({&value, 1}), is_large);
  if (planner_.choose(Choice::cut_large_expression, cost.nodes > kLargestExpression) ||
      (uses_[id] > 1 && !is_free(id) &&
       !planner_.choose(Choice::recompute_shared_value, is_cheap(cost) && !is_heavy))) {
    store(id);
  }
}

Expr Lowering::new_place(const Type& type) {
  return module_.load(module_.temporary(type.dtype, type.shape), indices_.of(type.shape));
}

Expr Lowering::place_for(Id id) {
  if (!places_[id]) places_[id] = new_place(graph_.types[id]);
  return places_[id];
}

void Lowering::emit(Form form, const Shape& shape, Expr summed, Write write) {
  if (element_count(shape) == 0) return;
  Statement statement{.form = form, .summed = summed, .writes = {write}};
  Rewriter own_axes;
  for (const Expr index : indices_.of(shape)) {
    if (!is_constant(index)) own_axes.replace(index, statement.axes.emplace_back(module_.variable(extent_of(index))));
  }
  statement.rewrite(own_axes);
  tree.push_back({.statement = std::move(statement)});
}

void Lowering::copy(Id id, Expr place) {
  if (values_[id] == place || graph_.types[id].size() == 0) return;
  if (!is_uninitialized_[id]) return emit(Form::map, shape(id), {}, {place, values_[id]});
  // One element is written, so that the buffer's life starts here and not inside the loop that fills it.
  emit(Form::map, {}, {}, {indices_.read(place, shape(id), Exprs(shape(id).size(), module_.index(0))), values_[id]});
}

void Lowering::store(Id id) {
  const Expr place = new_place(graph_.types[id]);
  copy(id, place);
  values_[id] = place;
}

void Lowering::store_unless_free(Id id) {
  if (!is_free(id)) store(id);
}

bool Lowering::is_free(Id id) {
  const Expr value = values_[id];
  const Cost cost = cost_of(value);
  if (cost.nodes > kLargestView) return false;
  if (value->kind != Kind::load) return cost.loads == 0 && cost.operations <= 2;
  // A start that was read from memory is the same for every element, but a gather's index is not.
  const Exprs own = index_of(id);
  return std::ranges::none_of(loads_of(value->operands), [&](Expr load) {
    return std::ranges::any_of(own, [&](Expr axis) { return depends_on(load, axis); });
  });
}

Unit Lowering::run_program(Exprs inputs, const Exprs& outputs, std::span<const int> donors) {
  Exprs places = outputs;
  for (std::size_t i = 0; i < donors.size(); ++i) {
    if (donors[i] < 0) continue;
    inputs[donors[i]] = outputs[i];
    places[i] = new_place(graph_.types[graph_.outputs[i]]);
  }
  run(inputs, places);
  std::vector<Carry> carries;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (places[i] == outputs[i]) continue;
    emit(Form::map, shape(graph_.outputs[i]), {}, {outputs[i], places[i]});
    carries.push_back({outputs[i]->buffer(), places[i]->buffer()});
  }
  return {.body = std::move(tree), .carries = std::move(carries)};
}

Unit lower(const Planner& planner, const ir::Graph& graph, std::span<const Strides> strides,
           std::span<const int> donors) {
  Indices indices(planner.module);
  int64_t position = 0;
  const auto bind = [&](const std::vector<ir::ValueId>& ids, Storage storage) {
    Exprs places;
    for (const ir::ValueId id : ids) {
      const Type& type = graph.types[id];
      Buffer buffer{.storage = storage, .dtype = type.dtype, .shape = type.shape, .position = position};
      buffer.given_strides = strides[position++];
      places.push_back(planner.module.load(planner.module.add(std::move(buffer)), indices.of(type.shape)));
    }
    return places;
  };
  const Exprs inputs = bind(graph.inputs, Storage::input);
  return Lowering(planner, indices, graph).run_program(inputs, bind(graph.outputs, Storage::output), donors);
}

}  // namespace cotan::plan
