#include "plan/tree.h"

#include <fmt/core.h>

#include <set>

#include "kernel/print.h"

namespace cotan::plan {
namespace {

std::string list_buffers(const Module& module, const Exprs& accesses) {
  std::set<BufferId> buffers;
  for (const Expr access : accesses) buffers.insert(access->buffer());
  std::string text;
  for (const BufferId id : buffers) text += (text.empty() ? "" : " ") + name_of(module, id);
  return text.empty() ? "nothing" : text;
}

std::string describe(Expr axis) { return fmt::format("i{}<{}", axis->value, extent_of(axis)); }

std::string describe(const Module& module, const Statement& statement) {
  std::string text = statement.form == Form::contraction ? "contract"
                     : statement.form == Form::scatter   ? "scatter"
                     : statement.summed                  ? "reduce"
                                                         : "map";
  for (const Expr axis : statement.axes) text += " " + describe(axis);
  if (statement.summed) text += " over " + describe(statement.summed);
  const Exprs operands = statement.operands();
  const auto stored = [&](Exprs accesses) {
    std::erase_if(accesses, [&](Expr access) { return !statement.is_stored(access->buffer()); });
    return list_buffers(module, accesses);
  };
  return fmt::format("{}{}: {} from {}, {} operations", text, statement.has_epilogue() ? " with an epilogue" : "",
                     stored(statement.targets()), stored(loads_of(operands)), cost_of(operands).operations);
}

std::string describe(const Module& module, const Unit& unit) {
  switch (unit.role) {
    case Role::statement: return describe(module, unit.statement);
    case Role::scan: return "scan " + describe(unit.axis);
    case Role::tiles:
      return fmt::format("tiles of {} along {}{}", unit.tile, describe(unit.axis),
                         unit.binding == Binding::serial ? ", in order" : "");
    case Role::repeat: return "while " + list_buffers(module, {unit.condition});
    case Role::branch: return "branch";
    case Role::arm: return "arm";
    case Role::launch: return "launch" + listed(unit.launch.axes, "", [](Expr axis) { return " " + describe(axis); });
    case Role::call: break;
  }
  if (!unit.library.empty()) {
    return fmt::format("{} product: {} from {}", unit.library,
                       list_buffers(module, sublist(unit.operands, unit.read_only)),
                       list_buffers(module, sublist(unit.operands, 1, unit.read_only)));
  }
  return (unit.host_call ? "call with " : "barrier on ") + list_buffers(module, unit.operands);
}

}  // namespace

Exprs Statement::all_axes() const {
  Exprs all = axes;
  if (summed) all.push_back(summed);
  return all;
}

Exprs Statement::operands() const {
  Exprs all;
  for (const Write& write : writes) {
    all.push_back(write.value);
    if (write.factor) all.push_back(write.factor);
    all.insert(all.end(), write.target->operands.begin(), write.target->operands.end());
  }
  return all;
}

Exprs Statement::targets() const {
  Exprs all;
  for (const Write& write : writes) all.push_back(write.target);
  return all;
}

bool Statement::accumulates_along(Expr axis) const {
  if (form == Form::contraction) return axis == summed;
  return form == Form::scatter && contains(axes, axis) && !contains(writes[0].target->operands, axis);
}

void Statement::rewrite(Rewriter& rewrite) {
  for (Write& write : writes) {
    write.target = rewrite(write.target);
    write.value = rewrite(write.value);
    write.factor = rewrite(write.factor);
  }
}

Shape extents_of(const Exprs& axes) { return mapped(axes, extent_of); }

Exprs without(Exprs axes, const Exprs& removed) {
  std::erase_if(axes, [&](Expr axis) { return contains(removed, axis); });
  return axes;
}

Expr with_offsets(Expr condition) {
  Module& module = *condition->module;
  return Rewriter([&](Expr load) { return module.load(load->buffer(), {module.index(0)}); })(condition);
}

Expr anywhere_in(Expr load) { return load->module->load(load->buffer(), {load->module->parameter(i64)}); }

void for_statements(Tree& tree, const std::function<void(Statement&)>& visit) {
  for (Unit& unit : tree) {
    if (unit.role == Role::statement) visit(unit.statement);
    for_statements(unit.body, visit);
  }
}

void for_units(const Unit& unit, const std::function<void(const Unit&)>& visit) {
  visit(unit);
  for (const Unit& inner : unit.body) for_units(inner, visit);
}

void for_statements(const Unit& unit, const std::function<void(const Statement&)>& visit) {
  for_units(unit, [&](const Unit& inner) {
    if (inner.role == Role::statement) visit(inner.statement);
  });
}

std::string to_string(const Module& module, const Unit& unit, const std::string& indent) {
  std::string text = indent + describe(module, unit) + (unit.note.empty() ? "" : ": " + unit.note) + "\n";
  for (const Unit& inner : unit.body) text += to_string(module, inner, indent + "  ");
  return text;
}

}  // namespace cotan::plan
