// Lowering builds each next carry in a buffer of its own and copies it back. This pass gives the two one
// name, which leaves the copy with nothing to do.
#include <algorithm>

#include "plan/passes.h"

namespace cotan::plan {
namespace {

/// Follows a loop's body to see that nothing reads `current` once `next` has been written, except the first writer, at
/// the very element that it writes.
class SharingCheck {
 public:
  explicit SharingCheck(Carry carry) : carry_(carry) {}

  bool passes(const Tree& body) {
    return std::ranges::all_of(body, [&](const Unit& unit) { return passes(unit); });
  }

 private:
  bool passes(const Unit& unit) {
    if (unit.role == Role::statement) return passes(unit.statement);
    if (unit.host_call) {
      // A call knows its buffers' layouts, so they keep their names.
      return std::ranges::none_of(unit.operands, [&](Expr operand) {
        return operand->buffer() == carry_.next || (written_ && operand->buffer() == carry_.current);
      });
    }
    if (unit.role == Role::branch) {
      const SharingCheck before = *this;
      return std::ranges::all_of(unit.body, [&](const Unit& arm) {
        SharingCheck taken = before;
        const bool safe = taken.passes(arm.body);
        written_ |= taken.written_;
        return safe;
      });
    }
    // A loop that writes `next` comes round to its own earlier reads.
    for_statements(
        unit, [&](const Statement& statement) { written_ |= statement.writes[0].target->buffer() == carry_.next; });
    return passes(unit.body);
  }

  bool passes(const Statement& statement) {
    const Expr target = statement.writes[0].target;
    const bool writes = target->buffer() == carry_.next;
    const bool is_pointwise = statement.form == Form::map && !statement.summed;
    const bool safe = std::ranges::all_of(loads_of(statement.operands()), [&](Expr load) {
      return load->buffer() != carry_.current ||
             (!written_ && (!writes || (is_pointwise && load->operands == target->operands)));
    });
    written_ |= writes;
    return safe;
  }

  Carry carry_;
  bool written_ = false;
};

void share_carries(const Planner& planner, Unit& loop) {
  Module& module = planner.module;
  for (const Carry& pair : loop.carries) {
    const BufferId carry = pair.current;
    const BufferId next = pair.next;
    if (!planner.choose(Choice::carry_in_place, SharingCheck(pair).passes(loop.body))) continue;
    if (module.buffers[next].innermost) module.buffers[carry].innermost = module.buffers[next].innermost;
    Rewriter rename([&](Expr load) { return load->buffer() == next ? module.load(carry, load->operands) : load; });
    for_statements(loop.body, [&](Statement& statement) { statement.rewrite(rename); });
  }
}

}  // namespace

void update_carries_in_place(const Planner& planner, Unit& unit) {
  for (Unit& inner : unit.body) update_carries_in_place(planner, inner);
  share_carries(planner, unit);
}

}  // namespace cotan::plan
