#include <algorithm>
#include <unordered_set>

#include "plan/passes.h"

namespace cotan::plan {
namespace {

/// The buffers that an output, a condition or a call depends on.
std::vector<bool> find_live_buffers(const Module& module, Tree& tree) {
  std::vector<Exprs> sources(module.buffers.size());
  for_statements(tree, [&](const Statement& statement) {
    for (const Write& write : statement.writes) {
      const Exprs operands = Statement{.writes = {write}}.operands();
      Exprs& list = sources[write.target->buffer()];
      list.insert(list.end(), operands.begin(), operands.end());
    }
  });
  std::vector<bool> live(module.buffers.size());
  std::vector<BufferId> pending;
  for (BufferId id = 0; id < std::ssize(module.buffers); ++id) {
    if (module.buffers[id].storage == Storage::output) pending.push_back(id);
  }
  for (const Unit& top : tree) {
    for_units(top, [&](const Unit& unit) {
      const Exprs needed = unit.condition ? Exprs{unit.condition} : unit.host_call ? unit.operands : Exprs();
      for (const Expr load : loads_of(needed)) pending.push_back(load->buffer());
    });
  }
  // The writes of a merged statement share most of their nodes, so each is visited once for all.
  std::unordered_set<Expr> seen;
  while (!pending.empty()) {
    const BufferId id = pending.back();
    pending.pop_back();
    if (live[id]) continue;
    live[id] = true;
    for (Exprs open = std::move(sources[id]); !open.empty();) {
      const Expr e = open.back();
      open.pop_back();
      if (!seen.insert(e).second) continue;
      if (e->kind == Kind::load) pending.push_back(e->buffer());
      open.insert(open.end(), e->operands.begin(), e->operands.end());
    }
  }
  return live;
}

void sweep(Tree& tree, const std::vector<bool>& live) {
  for (Unit& unit : tree) {
    sweep(unit.body, live);
    Statement& statement = unit.statement;
    std::erase_if(statement.writes, [&](const Write& write) {
      const bool changes_nothing = statement.form == Form::map && !write.reduction && write.value == write.target;
      return changes_nothing || !live[write.target->buffer()];
    });
    const auto reduces = [](const Write& write) { return write.reduction.has_value(); };
    if (statement.form == Form::map && statement.summed && std::ranges::none_of(statement.writes, reduces)) {
      statement.axes.push_back(std::exchange(statement.summed, {}));
    }
  }
  std::erase_if(tree, [](const Unit& unit) {
    return unit.role == Role::statement ? unit.statement.writes.empty()
                                        : (unit.role == Role::scan || unit.role == Role::launch) && unit.body.empty();
  });
}

}  // namespace

void remove_dead_writes(const Planner& planner, Tree& tree) { sweep(tree, find_live_buffers(planner.module, tree)); }

}  // namespace cotan::plan
