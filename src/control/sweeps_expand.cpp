// A Sweeps as while loops in static memory.
//
// An interval of steps that fits the window is swept directly: each pass stores its carries there for the later ones.
// A longer interval is halved. Running the earlier passes up to the middle gives the carries with which they enter each
// half; the last pass goes on with one half, and the other waits on a stack. With p passes over n steps, that is
// O(n log^(p-1) n) work.
#include <bit>

#include "control/regions.h"
#include "control/sweeps.h"
#include "control/while.h"
#include "control/window.h"
#include "graph/walk.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

/// Expands the passes up to a `last` one, and gives that one's final carries.
class Expansion {
 public:
  Expansion(const std::vector<Sweeps::Pass>& passes, int last, const Types& carries, int64_t window_bytes)
      : passes_(passes), last_(last), types_(carries), window_bytes_(window_bytes), stored_(carries.size()) {
    for (int pass = 0; pass <= last; ++pass) {
      for (const int carry : passes[pass].reads) stored_[carry] = true;
      if (pass < last) earlier_ = joined(earlier_, passes[pass].own);
    }
    window_ = std::max<int64_t>(slots_in(window_bytes, filtered(carries, stored_)), 1);
  }

  Values run(const Values& constants, const Interval& all) const {
    return contains(stored_, true) ? divide(constants, all) : sweep(constants, all);
  }

 private:
  const std::vector<int>& own() const { return passes_[last_].own; }

  /// Of an interval that fits the window.
  Values sweep(const Values& constants, const Interval& interval) const {
    std::vector<std::optional<Value>> windows(stored_.size());
    assign(windows, filtered(range(0, stored_.size()), stored_),
           buffers_for(filtered(interval.carries, stored_), window_));
    Values results;
    for (int pass = 0; pass <= last_; ++pass)
      results = sweep_once(passes_[pass], pass % 2 == 0, constants, interval, windows);
    return results;
  }

  /// The first `count` / 2 steps of `whole`, and the rest of those `count`.
  std::array<Interval, 2> halves(const Values& constants, const Interval& whole, Value count) const {
    const Value half = count >> 1;
    std::array<Interval, 2> parts{{{half, whole.carries}, {count - half, whole.carries}}};
    for (int pass = 0; pass < last_; ++pass) {
      const int first = pass % 2;
      assign(parts[1 - first].carries, passes_[pass].own,
             Expansion(passes_, pass, types_, window_bytes_).run(constants, parts[first]));
    }
    return parts;
  }

  /// What the stack holds of an interval.
  Values checkpoint(const Interval& interval) const {
    return prepended(interval.count, picked(interval.carries, earlier_));
  }

  /// Each turn sweeps the current interval and pops the next, or halves it and pushes one half. The part that does not
  /// apply runs for no steps, so that no buffer has to pass through a branch.
  Values divide(const Values& outer_constants, const Interval& all) const {
    const int depth = 65 - std::bit_width(static_cast<uint64_t>(window_));
    WhileLoop loop(*all.count.builder);
    const Values constants = loop.constants(outer_constants);
    Interval current{.carries = Values(all.carries.size())};
    assign(current.carries, own(), loop.carries(picked(all.carries, own())));
    const Values resumed = loop.carries(checkpoint(all));
    current.count = resumed[0];
    assign(current.carries, earlier_, sublist(resumed, 1));
    Values stack = loop.carries(buffers_for(checkpoint(all), depth));
    const Value top = loop.carry(full_like(all.count, 0));

    const Value fits = less_equal(current.count, window_);
    const Values swept = sweep(constants, {select(fits, current.count, 0), current.carries});
    const std::array<Interval, 2> parts = halves(constants, current, select(fits, 0, current.count));
    const Values waiting = checkpoint(parts[1 - last_ % 2]);
    Values next = checkpoint(parts[last_ % 2]);
    for (std::size_t i = 0; i < next.size(); ++i) {
      stack[i] = write_slot(stack[i], top, waiting[i]);
      next[i] = select_lanes(fits, read_slot(stack[i], top - 1), next[i]);
    }
    const Values results =
        loop.finish(less_equal(0, top), joined(swept, next, stack, Values{select(fits, top - 1, top + 1)}));
    return sublist(results, 0, swept.size());
  }

  const std::vector<Sweeps::Pass>& passes_;
  int last_;
  const Types& types_;
  int64_t window_bytes_;
  Mask stored_;               ///< By carry, whether a later pass reads it.
  std::vector<int> earlier_;  ///< The carries of the passes before the last.
  int64_t window_;            ///< In steps.
};

}  // namespace

Values Sweeps::expand_within(int64_t window_bytes, std::span<const Value> operands) const {
  const std::vector<Pass> all = split_passes();
  const Interval whole{operands[0], sublist(operands, constants)};
  const Types types = types_of(whole.carries);
  Values results(types.size());
  // Seldom are the results of any but the last pass used, and the loops for the rest are then dead.
  for (const int pass : range(0, all.size())) {
    const Expansion expansion(all, pass, types, window_bytes);
    assign(results, all[pass].own, expansion.run(sublist(operands, 0, constants), whole));
  }
  return results;
}

}  // namespace cotan::ir
