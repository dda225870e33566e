// Buffers that hold a carry for each of a limited number of steps, and the loop that fills and reads them.
#pragma once

#include "control/sweeps.h"

namespace cotan::ir {

/// For each value, room for `slots` like it.
Values buffers_for(std::span<const Value> values, int64_t slots);
/// The i64 scalar `slot` clamps.
Value read_slot(Value buffer, Value slot);
Value write_slot(Value buffer, Value slot, Value x);
/// How many steps' worth of these types fit in `bytes`.
int64_t slots_in(int64_t bytes, std::span<const Type> step);

/// Consecutive steps of a Sweeps, and by position the carries with which each pass enters them from its own end.
struct Interval {
  Value count;
  Values carries;
};

/// Appends one pass over an interval, and returns its final carries. `windows` has, by carry, a buffer for each that
/// the pass reads. Those of its own carries that have one are stored there.
Values sweep_once(const Sweeps::Pass& pass, bool forward, const Values& constants, const Interval& interval,
                  std::vector<std::optional<Value>>& windows);

}  // namespace cotan::ir
