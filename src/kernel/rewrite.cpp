#include "kernel/rewrite.h"

#include <algorithm>
#include <unordered_set>

#include "kernel/module.h"

namespace cotan::kernel {
namespace {

constexpr int64_t kDivisionCost = 4;

int64_t operations_in(Expr e) {
  switch (e->kind) {
    case Kind::linear: return e->reads_memory ? std::ssize(e->operands) : 0;
    case Kind::rarely: return kDivisionCost;
    case Kind::pair_dot: return 1;
    case Kind::apply: {
      const bool slow = e->opcode == Opcode::divide || e->opcode == Opcode::remainder || e->opcode == Opcode::sqrt;
      return slow ? kDivisionCost : 1;
    }
    default: return 0;
  }
}

int64_t divisions_in(Expr index) {
  return std::ranges::count_if(nodes_of(index),
                               [](Expr e) { return e->kind == Kind::quotient || e->kind == Kind::modulo; });
}

/// `index` with each a mod b among its terms written as a - b * (a / b).
Expr expand_remainders(Expr index) {
  if (index->kind == Kind::modulo) {
    return expand_remainders(index->operands[0]) - quotient(index->operands[0], index->value) * index->value;
  }
  if (index->kind != Kind::linear) return index;
  Exprs terms = index->operands;
  std::ranges::transform(terms, terms.begin(), expand_remainders);
  return with_operands(index, std::move(terms));
}

}  // namespace

Exprs nodes_of(std::span<const Expr> roots) {
  Exprs nodes;
  std::unordered_set<Expr> seen;
  const auto reach = [&](Expr e) {
    if (seen.insert(e).second) nodes.push_back(e);
  };
  std::ranges::for_each(roots, reach);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is walked.
  for (std::size_t i = 0; i < nodes.size(); ++i) std::ranges::for_each(nodes[i]->operands, reach);
  std::ranges::sort(nodes, by_id);
  return nodes;
}

Exprs loads_of(std::span<const Expr> roots) {
  Exprs nodes = nodes_of(roots);
  std::erase_if(nodes, [](Expr e) { return e->kind != Kind::load; });
  return nodes;
}

Cost cost_of(std::span<const Expr> roots) {
  Cost cost;
  for (const Expr e : nodes_of(roots)) {
    cost.loads += e->kind == Kind::load ? 1 : 0;
    cost.operations += operations_in(e);
    ++cost.nodes;
  }
  return cost;
}

Rewriter::Rewriter(std::span<const Expr> from, std::span<const Expr> to) {
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (!is_constant(from[i])) replace(from[i], to[i]);
  }
}

Expr Rewriter::operator()(Expr e) {
  if (!e || is_constant(e)) return e;
  if (const auto found = done_.find(e); found != done_.end()) return found->second;
  if (e->kind == Kind::apply && e->opcode == Opcode::select) {
    // Leaving the untaken side alone keeps the unrolling of a concatenation linear in its pieces.
    const Expr condition = (*this)(e->operands[0]);
    if (is_constant(condition)) return done_[e] = (*this)(e->operands[condition->value != 0 ? 1 : 2]);
  }
  Exprs operands = e->operands;
  for (Expr& operand : operands) operand = (*this)(operand);
  Expr result = with_operands(e, std::move(operands));
  if (on_load_ && e->kind == Kind::load && result->kind == Kind::load) result = on_load_(result);
  return done_[e] = result;
}

Expr flat_offset(Module& module, std::span<const Expr> index, const Strides& strides) {
  const Expr offset = linear(module, 0, index, strides);
  const Expr expanded = expand_remainders(offset);
  return expanded == offset || divisions_in(expanded) + 1 < divisions_in(offset) ? expanded : offset;
}

}  // namespace cotan::kernel
