// Lowering builds each next carry in a buffer of its own and copies it back. This pass removes the copy.
#include <algorithm>

#include "plan/passes.h"

namespace cotan::plan {
namespace {

bool copies_onto_itself(const Unit& unit) {
  if (unit.role != Role::statement || unit.statement.form != Form::map || unit.statement.summed) return false;
  return unit.statement.writes[0].value == unit.statement.writes[0].target;
}

/// Whether nothing reads `carry` once `next` has been written, except the first writer, at the very element it writes.
bool can_share(const Tree& body, BufferId carry, BufferId next) {
  bool written = false;
  bool safe = true;
  for (const Unit& unit : body) {
    // A loop that writes `next` comes round to its own earlier reads.
    bool loop_writes = false;
    for_statements(unit, [&](const Statement& s) { loop_writes |= s.writes[0].target->buffer() == next; });
    written |= loop_writes && unit.role != Role::statement;
    for_statements(unit, [&](const Statement& statement) {
      const Expr target = statement.writes[0].target;
      const bool writes = target->buffer() == next;
      const bool is_pointwise = statement.form == Form::map && !statement.summed;
      for (const Expr load : loads_of(statement.operands())) {
        if (load->buffer() != carry) continue;
        safe &= !written && (!writes || (is_pointwise && load->operands == target->operands));
      }
      written |= writes;
    });
  }
  return safe;
}

void share_carries(const Planner& planner, Unit& scan) {
  Module& module = planner.module;
  for (const Carry& pair : scan.carries) {
    const BufferId carry = pair.current;
    const BufferId next = pair.next;
    if (!planner.choose(Choice::carry_in_place, can_share(scan.body, carry, next))) continue;
    if (module.buffers[next].innermost) module.buffers[carry].innermost = module.buffers[next].innermost;
    Rewriter rename([&](Expr load) { return load->buffer() == next ? module.load(carry, load->operands) : load; });
    for_statements(scan.body, [&](Statement& statement) { statement.rewrite(rename); });
  }
  std::erase_if(scan.body, copies_onto_itself);
}

}  // namespace

void update_carries_in_place(const Planner& planner, Tree& tree) {
  for (Unit& unit : tree) {
    if (unit.role != Role::scan) continue;
    update_carries_in_place(planner, unit.body);
    share_carries(planner, unit);
  }
}

}  // namespace cotan::plan
