#include "plan/device/survey.h"

#include <algorithm>

namespace cotan::plan {

Survey::Survey(const Unit& unit) {
  std::vector<Touch> touches;
  for_units(unit, [&](const Unit& inner) {
    if (inner.role == Role::scan) steps.push_back(inner.axis);
    has_loop |= inner.role == Role::scan || inner.role == Role::repeat;
    calls_host |= inner.host_call.has_value();
    if (inner.role != Role::statement) return;
    const Statement& statement = *statements.emplace_back(&inner.statement);
    std::ranges::move(footprint_of(inner), std::back_inserter(touches));
    has_product |= statement.form == Form::contraction;
    work += static_cast<double>(point_count(statement.all_axes())) *
            static_cast<double>(cost_of(statement.operands()).total() + std::ssize(statement.writes));
  });
  footprint = by_buffer(std::move(touches));
}

void Survey::include(const Survey& other) {
  statements = joined(statements, other.statements);
  footprint = by_buffer(joined(footprint, other.footprint));
  steps = joined(steps, other.steps);
  work += other.work;
  has_loop |= other.has_loop;
  has_product |= other.has_product;
  calls_host |= other.calls_host;
}

Exprs Survey::independent_axes() const {
  Exprs axes = statements.empty() ? Exprs() : statements[0]->axes;
  std::erase_if(axes, [&](Expr axis) {
    const auto keeps = [&](const Statement* s) { return contains(s->axes, axis) && !s->accumulates_along(axis); };
    const auto is_owned = [&](const Touch& touch) { return !touch.writes || touch.dimension_of(axis) >= 0; };
    return !std::ranges::all_of(statements, keeps) || !std::ranges::all_of(footprint, is_owned);
  });
  return axes;
}

bool Survey::cuts_rows(Expr axis, const Exprs& split) const {
  const Exprs outside = joined(split, steps);
  const auto is_walked = [&](const Span& span) { return point_count(without(span.variables, outside)) > kShortAxis; };
  const auto bytes = [&](const Touch& touch) { return axis->module->buffers[touch.buffer].bytes(); };
  const int64_t largest = bytes(std::ranges::max(footprint, {}, bytes));
  return std::ranges::any_of(footprint, [&](const Touch& touch) {
    return 4 * bytes(touch) >= largest && !touch.spans.empty() && touch.spans.back().index == axis &&
           std::ranges::any_of(touch.spans, is_walked);
  });
}

bool Survey::is_quick(const Gpu& gpu, const Exprs& split) const {
  const int64_t blocks = std::min(point_count(split), gpu.processors);
  return work / static_cast<double>(blocks) <= gpu.launch_work * static_cast<double>(statements.size());
}

Unit copy_of(Module& module, BufferId from, BufferId to, const Exprs& axes) {
  const Shape shape = module.buffers[from].shape;
  Statement copy;
  Exprs index;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    const Expr known = axes.empty() ? Expr() : axes[d];
    index.push_back(known || shape[d] > 1 ? copy.axes.emplace_back(known ? known : module.variable(shape[d]))
                                          : module.index(0));
  }
  copy.writes = {{module.load(to, index), module.load(from, index)}};
  return {.statement = std::move(copy)};
}

void rename_buffers(Module& module, Tree& tree, const std::unordered_map<BufferId, BufferId>& names) {
  Rewriter rename([&](Expr load) {
    const auto found = names.find(load->buffer());
    return found == names.end() ? load : module.load(found->second, load->operands);
  });
  const std::function<void(Tree&)> visit = [&](Tree& units) {
    for (Unit& unit : units) {
      unit.statement.rewrite(rename);
      unit.condition = rename(unit.condition);
      visit(unit.body);
    }
  };
  visit(tree);
}

}  // namespace cotan::plan
