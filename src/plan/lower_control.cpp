// Branches, printing and barriers.
#include "control/cond.h"
#include "control/print.h"
#include "plan/lowering.h"

namespace cotan::plan {

void Lowering::lower_cond(const Node& node, const ir::Cond& op) {
  const Id index = node.operands[0];
  store(index);
  const Exprs places = mapped(node.results, [&](Id id) { return place_for(id); });
  // An operand in a result's place is updated there, so what is still to be read from it is read now.
  for (const Id updated : node.operands) {
    if (!contains(places, values_[updated])) continue;
    const auto reads_it = [&](Expr load) { return load->buffer() == values_[updated]->buffer(); };
    for (const Id id : defined_) {
      if (id == updated || uses_[id] == 0 || values_[id] == places_[id]) continue;
      if (std::ranges::any_of(loads_of({&values_[id], 1}), reads_it)) store(id);
    }
  }
  Exprs arguments;
  for (const Id id : sublist(node.operands, 1)) {
    store_unless_free(id);
    arguments.push_back(values_[id]);
  }
  Unit branch{.role = Role::branch};
  for (const ir::GraphPtr& region : op.branches) {
    Lowering arm(planner_, indices_, *region);
    arm.run(arguments, places);
    // The arms are tried in turn, which clamps the index.
    const Expr last_index = module_.constant(Scalar::from_int(i32, std::ssize(branch.body)));
    const Expr taken = apply(Opcode::less_equal, values_[index], last_index);
    branch.body.push_back({.role = Role::arm, .body = std::move(arm.tree), .condition = taken});
  }
  tree.push_back(std::move(branch));
  for (const Id id : node.results) define(id, places_[id]);
}

void Lowering::lower_print(const Node& node) {
  // Every call touches one buffer, which keeps the calls in order.
  Unit call{.role = Role::call, .operands = {module_.effects()}, .host_call = std::ssize(module_.host_calls)};
  for (const Id id : node.operands) {
    const Expr place = call.operands.emplace_back(new_place(graph_.types[id]));
    if (!shape(id).empty()) module_.buffer_of(place).innermost = static_cast<int>(shape(id).size()) - 1;
    copy(id, place);
  }
  module_.host_calls.emplace_back([op = node.op, types = ir::types_of(graph_, node.operands)](void* const* buffers) {
    ir::Tensors operands;
    for (const Type& type : types) {
      operands.push_back({type, row_major_strides(type.shape), static_cast<std::byte*>(*++buffers)});
    }
    op->as<ir::Print>()->print(operands);
  });
  tree.push_back(std::move(call));
}

/// A call of nothing that claims to write the operands, so that no later reader joins an earlier one.
void Lowering::lower_barrier(const Node& node) {
  Unit fence{.role = Role::call};
  for (const Id id : node.operands) {
    store_unless_free(id);
    if (values_[id]->kind == Kind::load) fence.operands.push_back(values_[id]);
  }
  tree.push_back(std::move(fence));
  for (std::size_t i = 0; i < node.results.size(); ++i) define(node.results[i], values_[node.operands[i]]);
}

}  // namespace cotan::plan
