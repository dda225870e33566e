// Loops, branches, barriers and printing. A region uses the values around it, so it takes only its carries.
#include "control/cond.h"
#include "control/print.h"
#include "control/scan.h"
#include "control/while.h"
#include "ops/barrier.h"
#include "ops/support.h"
#include "stablehlo/exporter.h"

namespace cotan::stablehlo {

using namespace ir;

namespace {

/// Where slice `position` of a stack begins.
Values starts_at(Value position, Value stack) {
  return prepended(position, Values(stack.rank() - 1, full_like(position, 0)));
}

}  // namespace

Exporter::Written Exporter::write_control(const Op& op, const Names& x, const Types& results) {
  if (const auto* loop = op.as<Scan>()) return write_scan(*loop, x, results);
  if (const auto* loop = op.as<While>()) return write_while(*loop, x, results);
  if (const auto* choice = op.as<Cond>()) return write_cond(*choice, x, results);
  if (const auto* print = op.as<Print>()) return write_print(*print, x);
  if (op.as<Barrier>() != nullptr) return out.operation("stablehlo.optimization_barrier", x, results);
  return std::nullopt;
}

/// A counted loop, which carries the step, the scan's own carries and its stacks.
Names Exporter::write_scan(const Scan& op, const Names& x, const Types& results) {
  const Names stacks = through({}, [&](Builder& builder, const Values& /*none*/) {
    return mapped(sublist(results, op.carries), [&](const Type& type) { return zeros(builder, type); });
  });
  Names initial = joined(sublist(x, op.constants, op.constants + op.carries), stacks);
  if (op.length == 0) return initial;
  const Types state = prepended(Type{i64, {}}, results);
  const auto goes_on = [&](const Names& now) {
    return through({now[0]},
                   [&](Builder& /*builder*/, const Values& turn) { return Values{less(turn[0], op.length)}; });
  };
  const auto step = [&](Builder& builder, const Values& all) {
    const Values given = sublist(all, state.size());
    const Value position = op.reverse ? (op.length - 1) - all[0] : all[0];
    const Values slices = mapped(sublist(given, op.constants + op.carries), [&](Value xs) {
      const Shape shape = sublist(xs.shape(), 1);
      return reshape(dynamic_slice(xs, starts_at(position, xs), prepended(1, shape)), shape);
    });
    Values next = builder.inline_graph(
        *op.body, joined(sublist(given, 0, op.constants), sublist(all, 1, 1 + op.carries), slices));
    for (std::size_t i = op.carries; i < next.size(); ++i) {
      next[i] = dynamic_update_slice(all[1 + i], reshape(next[i], prepended(1, next[i].shape())),
                                     starts_at(position, all[1 + i]));
    }
    return prepended(all[0] + 1, next);
  };
  return sublist(
      out.operation("stablehlo.while", prepended(scalar(i64, 0), initial), state, {},
                    {{state, goes_on}, {state, [&](const Names& now) { return through(joined(now, x), step); }}}),
      1);
}

Names Exporter::write_while(const While& op, const Names& x, const Types& results) {
  const auto running = [&](const GraphPtr& region) {
    return ModuleWriter::Block{results, [&, region](const Names& carries) {
                                 return run(*region, joined(sublist(x, 0, op.constants), carries));
                               }};
  };
  return out.operation("stablehlo.while", sublist(x, op.constants), results, {},
                       {running(op.condition), running(op.body)});
}

Names Exporter::write_cond(const Cond& op, const Names& x, const Types& results) {
  // StableHLO takes the last branch for a negative index too.
  const Names index =
      through({x[0]}, [](Builder& /*builder*/, const Values& given) { return Values{maximum(given[0], 0)}; });
  return out.operation("stablehlo.case", index, results, {}, mapped(op.branches, [&](const GraphPtr& branch) {
                         return ModuleWriter::Block{
                             {}, [&, branch](const Names& /*none*/) { return run(*branch, sublist(x, 1)); }};
                       }));
}

/// Elsewhere it does nothing.
Names Exporter::write_print(const Print& op, const Names& x) {
  const Tensor bytes = Tensor::allocate({u8, {std::ssize(op.format)}});
  std::ranges::copy(op.format, bytes.elements<char>());
  return composite(
      "cotan.debug_print", x, {}, [](const Names& /*parameters*/) { return Names(); }, "format = " + literal_of(bytes));
}

}  // namespace cotan::stablehlo
