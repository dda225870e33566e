#include "control/loop.h"

#include <unordered_map>

#include "control/scan.h"
#include "ops/support.h"
#include "ops/view.h"
#include "transform/split.h"

namespace cotan::ir {

Value Loop::Group::add(Value outside, Value inside) {
  outer.push_back(outside);
  return inner.emplace_back(inside);
}

Value Loop::constant(Value value) { return constants_.add(value, body_.input(value.type())); }
Value Loop::carry(Value initial) { return carries_.add(initial, body_.input(initial.type())); }

Value Loop::slice(Value xs) {
  if (xs.rank() == 0 || xs.shape()[0] != length_)
    fail("scan: cannot take {} slices of {}", length_, to_string(xs.type()));
  const Shape shape = sublist(xs.shape(), 1);
  const Node* producer = outer_.producer(xs);
  const auto* repeat = producer != nullptr ? producer->op->as<Broadcast>() : nullptr;
  if (repeat == nullptr || contains(repeat->axes, 0)) return slices_.add(xs, body_.input({xs.dtype(), shape}));
  // Every slice is the same.
  const Axes axes = mapped(repeat->axes, [](int axis) { return axis - 1; });
  return broadcast(constant({&outer_, producer->operands[0]}), shape, axes);
}

Loop::Results Loop::finish(std::span<const Value> next, std::span<const Value> ys) {
  ensure(next.size() == carries_.inner.size(), "a loop needs the next value of each carry");
  const Mask changes = mapped(range(0, next.size()), [&](int i) { return next[i] != carries_.inner[i]; });
  for (std::size_t i = 0; i < next.size(); ++i) {
    if (!changes[i]) constants_.add(carries_.outer[i], carries_.inner[i]);
  }

  std::unordered_map<ValueId, Value> stacks;
  for (std::size_t i = 0; i < slices_.inner.size(); ++i) stacks.emplace(slices_.inner[i].id, slices_.outer[i]);
  Values stored;
  for (const Value y : ys) {
    if (stacks.emplace(y.id, Value{}).second) stored.push_back(y);
  }

  const Group changing{filtered(carries_.outer, changes), filtered(carries_.inner, changes)};
  const Values results = emit(changing, filtered(next, changes), stored);
  auto result = results.begin();
  Values carries = mapped(range(0, next.size()), [&](int i) { return changes[i] ? *result++ : carries_.outer[i]; });
  for (const Value y : stored) stacks[y.id] = *result++;
  return {std::move(carries), mapped(ys, [&](Value y) { return stacks[y.id]; })};
}

/// Appends the invariant work, then a scan of the rest. Returns the final carries and the stacked ys.
Values Loop::emit(const Group& carries, const Values& next, const Values& ys) {
  Graph whole = body_.finish(joined(next, ys));
  // The body's inputs are numbered in the order they were made, so sorting pairs them with the graph's.
  const auto inner = mapped(joined(constants_.inner, carries.inner, slices_.inner), [](Value v) { return v.id; });
  auto made = inner;
  std::ranges::sort(made);
  whole.inputs =
      mapped(inner, [&](ValueId id) { return whole.inputs[std::ranges::lower_bound(made, id) - made.begin()]; });

  const std::size_t constants = constants_.inner.size();
  const auto scan_of = [&](Graph body, const Values& invariants) {
    const OpPtr scan = make_scan(to_region(std::move(body)), length_, static_cast<int>(invariants.size()),
                                 static_cast<int>(next.size()), reverse_);
    return outer_.add(scan, joined(invariants, carries.outer, slices_.outer));
  };
  // Before a loop of no steps, hoisted work would be wasted, and might not even end.
  if (length_ == 0 || has_effects(whole)) return scan_of(std::move(whole), constants_.outer);

  const Mask varying_inputs = joined(Mask(constants, false), Mask(inner.size() - constants, true));
  const Mask varying = joined(Mask(next.size(), true), sublist(dependent_outputs(whole, varying_inputs), next.size()));
  Split parts = split(whole, varying_inputs, varying);

  const Values before = outer_.inline_graph(parts.known, constants_.outer);
  const Values results = scan_of(std::move(parts.unknown), sublist(before, before.size() - parts.residuals));

  auto invariant = before.begin();
  auto result = results.begin();
  return mapped(varying, [&](bool varies) { return varies ? *result++ : with_batch_axis({*invariant++}, length_); });
}

}  // namespace cotan::ir
