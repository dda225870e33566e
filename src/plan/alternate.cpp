// A large carry that cannot change in place is still not copied at each step: even and odd steps swap two halves of one
// buffer.
#include <algorithm>

#include "plan/footprint.h"
#include "plan/passes.h"

namespace cotan::plan {
namespace {

/// Fewer steps would not repay the copies into and out of the halves.
constexpr int64_t kFewestSteps = 3;

bool touches(const Unit& unit, const Carry& carry) {
  return std::ranges::any_of(footprint_of(unit), [&](const Touch& touch) {
    return touch.buffer == carry.current || touch.buffer == carry.next;
  });
}

/// Takes out of the loop the copy that hands `carry` on, if it has survived fusion as a copy of the whole.
std::optional<Statement> take_copy(Unit& loop, const Carry& carry) {
  const auto last =
      std::find_if(loop.body.rbegin(), loop.body.rend(), [&](const Unit& u) { return touches(u, carry); });
  if (last == loop.body.rend() || last->statement.summed) return std::nullopt;
  int writes = 0;
  for_statements(loop, [&](const Statement& statement) {
    for (const Write& write : statement.writes) writes += write.target->buffer() == carry.current ? 1 : 0;
  });
  const auto is_copy = [&](const Write& write) {
    return write.target->buffer() == carry.current && write.value->kind == Kind::load &&
           write.value->buffer() == carry.next && write.value->operands == write.target->operands;
  };
  std::vector<Write>& all = last->statement.writes;
  const auto copy = std::ranges::find_if(all, is_copy);
  if (writes != 1 || copy == all.end()) return std::nullopt;
  Statement taken{.axes = last->statement.axes, .writes = {*copy}};
  all.erase(copy);
  return taken;
}

/// A condition or a call names a buffer outside any statement.
bool is_named_by_control(const Unit& loop, const Carry& carry) {
  bool named = false;
  for_units(loop, [&](const Unit& unit) {
    for (const Expr load : loads_of(unit.condition ? Exprs{unit.condition} : unit.operands)) {
      named |= load->buffer() == carry.current || load->buffer() == carry.next;
    }
  });
  return named;
}

/// Adds the copies that the loop then needs to `before` and `after`.
void alternate(const Planner& planner, Unit& loop, const Carry& carry, Tree& before, Tree& after) {
  Module& module = planner.module;
  if (module.buffers[carry.next].bytes() <= planner.target.l1_bytes / 16 || is_named_by_control(loop, carry)) return;
  const std::optional<Statement> copy = take_copy(loop, carry);
  if (!planner.choose(Choice::alternate_carry, copy.has_value()) || !copy) return;

  Buffer both = module.buffers[carry.next];
  both.shape = prepended(2, both.shape);
  if (!both.window.empty()) both.window = prepended(Expr(), both.window);
  both.innermost = static_cast<int>(both.shape.size()) - 1;
  const BufferId halves = module.add(std::move(both));
  const auto at_step = [&](Expr step, Expr load) {
    return module.load(halves, prepended(modulo(step, 2), load->operands));
  };
  Rewriter rename([&](Expr load) {
    if (load->buffer() == carry.current) return at_step(loop.axis, load);
    return load->buffer() == carry.next ? at_step(loop.axis + 1, load) : load;
  });
  for_statements(loop.body, [&](Statement& statement) { statement.rewrite(rename); });

  const Expr place = copy->writes[0].target;
  const Expr end = module.index(extent_of(loop.axis));
  before.push_back({.statement = {.axes = copy->axes, .writes = {{at_step(module.index(0), place), place}}}});
  after.push_back({.statement = {.axes = copy->axes, .writes = {{place, at_step(end, place)}}}});
}

}  // namespace

void alternate_carries(const Planner& planner, Tree& tree) {
  Tree result;
  for (Unit& unit : tree) {
    alternate_carries(planner, unit.body);
    Tree after;
    if (unit.role == Role::scan && extent_of(unit.axis) >= kFewestSteps) {
      for (const Carry& carry : unit.carries) alternate(planner, unit, carry, result, after);
    }
    result.push_back(std::move(unit));
    std::ranges::move(after, std::back_inserter(result));
  }
  tree = std::move(result);
}

}  // namespace cotan::plan
