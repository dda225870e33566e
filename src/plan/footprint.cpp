#include "plan/footprint.h"

#include <algorithm>

namespace cotan::plan {
namespace {

Touch touch_of(Expr access) {
  Touch touch{.buffer = access->buffer()};
  for (const Expr index : access->operands) {
    touch.spans.push_back({index, index->range, index->variables, index->reads_memory});
  }
  return touch;
}

Footprint footprint_of(const Statement& statement) {
  std::vector<Touch> touches;
  for (const Expr load : loads_of(statement.operands())) touches.emplace_back(touch_of(load)).reads = true;
  for (const Write& write : statement.writes) {
    Touch& touch = touches.emplace_back(touch_of(write.target));
    touch.writes = true;
    touch.sums = statement.form != Form::map || write.reduction;
  }
  std::erase_if(touches, [&](const Touch& touch) { return !statement.is_stored(touch.buffer); });
  Footprint footprint = by_buffer(std::move(touches));
  for (Touch& touch : footprint) touch.statements = 1;
  return footprint;
}

}  // namespace

void Touch::include(const Touch& other) {
  statements += other.statements;
  reads |= other.reads;
  writes |= other.writes;
  sums |= other.sums;
  for (std::size_t d = 0; d < spans.size(); ++d) {
    Span& span = spans[d];
    const Span& more = other.spans[d];
    if (span.index != more.index) span.index = {};
    span.range = {std::min(span.range.low, more.range.low), std::max(span.range.high, more.range.high)};
    span.reads_memory |= more.reads_memory;
    for (const Expr variable : more.variables) {
      if (!contains(span.variables, variable)) span.variables.push_back(variable);
    }
  }
}

bool Touch::conflicts_with(const Touch& other) const {
  const auto overlap = [](const Span& a, const Span& b) { return a.range.overlaps(b.range); };
  return (writes || other.writes) && std::ranges::equal(spans, other.spans, overlap);
}

int Touch::dimension_of(Expr axis) const {
  const auto found = std::ranges::find(spans, axis, &Span::index);
  return found == spans.end() ? -1 : static_cast<int>(found - spans.begin());
}

bool Touch::is_aligned_with(const Touch& other, Expr axis) const {
  const int dimension = dimension_of(axis);
  return dimension >= 0 && other.spans[dimension].index == axis;
}

bool Touch::depends_on(Expr axis) const {
  return std::ranges::any_of(spans, [&](const Span& span) { return contains(span.variables, axis); });
}

Footprint footprint_of(const Unit& unit) {
  std::vector<Touch> touches;
  for_units(unit, [&](const Unit& inner) {
    std::ranges::move(footprint_of(inner.statement), std::back_inserter(touches));
    for (const Expr load : inner.condition ? loads_of({&inner.condition, 1}) : Exprs())
      touches.emplace_back(touch_of(load)).reads = true;
    for (std::size_t i = 0; i < inner.operands.size(); ++i) {
      const Expr operand = inner.operands[i];
      touches.push_back({.buffer = operand->buffer(),
                         .reads = inner.read_only == 0 || i < inner.read_only,
                         .writes = i >= inner.read_only,
                         .spans = std::vector<Span>(operand->operands.size())});
    }
  });
  return by_buffer(std::move(touches));
}

std::vector<Footprint> footprints_of(const Tree& block) {
  return mapped(block, [](const Unit& unit) { return footprint_of(unit); });
}

Footprint by_buffer(std::vector<Touch> touches) {
  std::ranges::stable_sort(touches, {}, &Touch::buffer);
  Footprint footprint;
  for (Touch& touch : touches) {
    if (footprint.empty() || footprint.back().buffer != touch.buffer) {
      footprint.push_back(std::move(touch));
    } else {
      footprint.back().include(touch);
    }
  }
  return footprint;
}

StatementCounts::StatementCounts(const Module& module, const Tree& program) : module_(module) {
  for (const Unit& unit : program) {
    for (const Touch& touch : footprint_of(unit)) statements_[touch.buffer] += touch.statements;
  }
}

bool StatementCounts::is_local(BufferId buffer, int statements) const {
  return module_.buffers[buffer].is_temporary() && statements == statements_.at(buffer);
}

std::vector<History::Entry> History::add(int unit, const Touch& touch) {
  std::vector<Entry> found;
  const auto conflicts = [&](const Entry& earlier) { return earlier.touch->conflicts_with(touch); };
  std::ranges::copy_if(writers_[touch.buffer], std::back_inserter(found), conflicts);
  if (touch.writes) std::ranges::copy_if(readers_[touch.buffer], std::back_inserter(found), conflicts);
  (touch.writes ? writers_ : readers_)[touch.buffer].push_back({unit, &touch});
  return found;
}

}  // namespace cotan::plan
