#include "control/window.h"

#include "control/regions.h"
#include "control/while.h"
#include "graph/walk.h"
#include "ops/source.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

Values slot_starts(Value buffer, Value slot) { return prepended(slot, Values(buffer.rank() - 1, full_like(slot, 0))); }

}  // namespace

Values buffers_for(std::span<const Value> values, int64_t slots) {
  return mapped(values, [&](Value x) { return uninitialized(*x.builder, stacked(x.type(), slots)); });
}

Value read_slot(Value buffer, Value slot) {
  const Shape shape = sublist(buffer.shape(), 1);
  return reshape(dynamic_slice(buffer, slot_starts(buffer, slot), prepended(1, shape)), shape);
}

Value write_slot(Value buffer, Value slot, Value x) {
  return dynamic_update_slice(buffer, reshape(x, prepended(1, x.shape())), slot_starts(buffer, slot));
}

int64_t slots_in(int64_t bytes, std::span<const Type> step) {
  int64_t step_bytes = 0;
  for (const Type& type : step) step_bytes += type.bytes();
  return bytes / std::max<int64_t>(step_bytes, 1);
}

Values sweep_once(const Sweeps::Pass& pass, bool forward, const Values& constants, const Interval& interval,
                  std::vector<std::optional<Value>>& windows) {
  WhileLoop loop(*interval.count.builder);
  const Values carries = loop.carries(picked(interval.carries, pass.own));
  const Value slot = loop.carry(forward ? full_like(interval.count, 0) : interval.count - 1);
  std::vector<int> stored;
  Values written;
  for (std::size_t i = 0; i < carries.size(); ++i) {
    if (!windows[pass.own[i]]) continue;
    stored.push_back(pass.own[i]);
    written.push_back(write_slot(loop.carry(*windows[pass.own[i]]), slot, carries[i]));
  }
  const Values reads = mapped(pass.reads, [&](int carry) { return read_slot(loop.constant(*windows[carry]), slot); });
  const Values next = loop.body().inline_graph(*pass.step, joined(loop.constants(constants), reads, carries));
  const Value inside = forward ? less(slot, loop.constant(interval.count)) : less_equal(0, slot);
  const Values results = loop.finish(inside, joined(next, Values{slot + (forward ? 1 : -1)}, written));
  assign(windows, stored, sublist(results, next.size() + 1));
  return sublist(results, 0, next.size());
}

}  // namespace cotan::ir
