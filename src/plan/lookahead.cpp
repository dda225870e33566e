#include "plan/lookahead.h"

#include <algorithm>

#include "plan/panel.h"

namespace cotan::plan {

std::optional<Lookahead> Lookahead::of(Expr access, const Tiles& box, Expr summed, int64_t work) {
  Module& module = *access->module;
  Exprs loops;
  Rewriter at;
  for (const Expr axis : without(access->variables, {summed})) {
    if (box.contains(axis)) at.replace(axis, box.at(axis).start + new_loop(module, box.at(axis).length, loops));
  }
  if (summed) at.replace(summed, Runs(access, summed, box.at(summed)).loop_over(loops).index);
  Expr offset = at(access->operands[0]);

  std::vector<Digit> digits;
  for (const Expr loop : loops) {
    const int64_t stride = coefficient_of(offset, loop);
    offset = substitute(offset, {loop}, {module.index(stride < 0 ? extent_of(loop) - 1 : 0)});
    if (stride != 0) digits.push_back({std::abs(stride), extent_of(loop)});
  }
  if (offset->reads_memory) return std::nullopt;
  std::ranges::stable_sort(digits, {}, &Digit::stride);
  // The nearest elements form one stretch, and its last line is the one that the box before did not bring.
  const int64_t line = kCacheLine / size_of(access->dtype);
  int64_t stretch = 1;
  for (; !digits.empty() && digits[0].stride < stretch + line; digits.erase(digits.begin()))
    stretch += digits[0].stride * (digits[0].extent - 1);

  Lookahead ahead;
  ahead.buffer_ = access->buffer();
  ahead.first_ = offset + (stretch - 1) % line;
  ahead.digits_ = prepended(Digit{line, ceil_divide(stretch, line)}, digits);
  int64_t lines = 1;
  for (const Digit& digit : ahead.digits_) lines *= digit.extent;
  ahead.work_per_line_ = std::max<int64_t>(work / lines, 1);
  return ahead;
}

Exprs Lookahead::places(Expr done, int64_t amount) const {
  Exprs lines;
  for (int64_t i = 0; i < count_for(amount); ++i) {
    Expr number = quotient(done, work_per_line_) + i;
    // Each digit adds what its stride has beyond the sweep of the one below, which spares the remainders.
    Expr offset = first_;
    int64_t sweep = 0;
    for (const Digit& digit : digits_) {
      offset = offset + number * (digit.stride - sweep);
      sweep = digit.stride * digit.extent;
      number = quotient(number, digit.extent);
    }
    // A constant at a known place is no load.
    if (const Expr line = offset->module->load(buffer_, {offset}); line->kind == Kind::load) lines.push_back(line);
  }
  return lines;
}

}  // namespace cotan::plan
