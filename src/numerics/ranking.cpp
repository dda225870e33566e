// What rests on the usual order of numbers: the sort by value, the largest few, and binary search.
#include <cmath>

#include "control/regions.h"
#include "numerics/sorting.h"
#include "numerics/tools.h"
#include "ops/reduce.h"

namespace cotan::ir {
namespace numerics {
namespace {

/// About how many passes of `largest_in_turn` over `n` elements cost as much as sorting them.
int64_t passes_per_sort(int64_t n) { return 4 * bit_count(n / 32); }

/// Ascending, with NaN above everything.
Value is_below(Value a, Value b) {
  if (!is_float(a.dtype())) return less(a, b);
  const Value is_number = equal(a, a);
  return is_number & ~less_equal(b, a);
}

Values sort_by(Value x, int axis, Value (*precedes)(Value, Value)) {
  const auto compare = [&](Builder& /*builder*/, const Values& pair) { return Values{precedes(pair[0], pair[1])}; };
  return sort(std::array{x}, axis, make_region(Types(2, {x.dtype(), {}}), compare));
}

/// The positions of the `k` largest along the last axis. Each pass finds the best of what ranks after the last one
/// found.
Value largest_in_turn(Value x, int64_t k) {
  const int axis = x.rank() - 1;
  const auto step = [&](Value /*index*/, const Values& fixed, const Values& found) {
    const Value all = fixed[0];
    const Value position = positions(all, axis);
    const Value bound = extended(found[0], all.shape());
    const Value is_later = less(extended(found[1], all.shape()), position);
    const Value is_lower = is_below(all, bound);
    const Value remains = is_lower | (is_later & ~is_below(bound, all));
    const Value lowest = full(*all.builder, all.type(), identity(Reduction::maximum, all.dtype()));
    const Value best = reduce(Reduction::maximum, select(remains, all, lowest), {axis});
    const Value is_best = remains & ~is_below(all, extended(best, all.shape()));
    const Value first = reduce(Reduction::minimum, select(is_best, position, all.shape().back()), {axis});
    return Loop::Results{{best, first}, {first}};
  };
  const Shape rows = sublist(x.shape(), 0, axis);
  const Scalar top =
      is_float(x.dtype()) ? Scalar::from_double(x.dtype(), NAN) : identity(Reduction::minimum, x.dtype());
  const Values before{full(*x.builder, {x.dtype(), rows}, top),
                      full(*x.builder, {i64, rows}, Scalar::from_int(i64, -1))};
  return move_axis(repeat(k, {x}, before, step).ys[0], 0, axis);
}

}  // namespace
}  // namespace numerics

using namespace numerics;  // NOLINT(google-build-using-namespace): this folder's own helpers.

Values sort(Value x, int axis, bool descending) {
  if (!descending) return sort_by(x, axis, is_below);
  return sort_by(x, axis, [](Value a, Value b) { return is_float(a.dtype()) ? is_below(-a, -b) : less(b, a); });
}

Values top_k(Value x, int64_t k, int axis) {
  const int last = x.rank() - 1;
  const Value rows = move_axis(x, axis, last);
  const int64_t n = rows.shape().back();
  if (k < 0 || k > n)
    fail("top_k: cannot take {} of the {} elements along axis {} of {}", k, n, axis, to_string(x.type()));
  const Value keys = x.dtype() == boolean ? convert(rows, u8) : stop_gradient(rows);
  const bool is_few = k > 0 && k <= passes_per_sort(n);
  const Value order =
      is_few ? largest_in_turn(keys, k)
             : slice_axis(sort_by(keys, last, [](Value a, Value b) { return is_below(b, a); })[1], last, 0, k);
  return {move_axis(take_along(rows, order, last), last, axis), move_axis(order, last, axis)};
}

Value search_sorted(Value sorted, Value values, bool after_ties) {
  if (sorted.rank() != 1 || sorted.dtype() != values.dtype()) {
    fail("searchsorted: cannot look for {} in {}", to_string(values.type()), to_string(sorted.type()));
  }
  const int64_t n = sorted.shape()[0];
  const Value none = zeros(*values.builder, {i64, values.shape()});
  if (n == 0) return none;
  // The count is found one bit at a time, from the highest.
  const int64_t bits = bit_count(n);
  const auto step = [&](Value index, const Values& fixed, const Values& count) {
    const Value more = count[0] + filled(1 << (bits - 1 - index), values.shape());
    const Value probe = gather(fixed[0], std::array{more - 1}, 0);
    const Value is_before = after_ties ? ~is_below(fixed[1], probe) : is_below(probe, fixed[1]);
    return Loop::Results{{select(is_before & less_equal(more, n), more, count[0])}, {}};
  };
  return repeat(bits, {stop_gradient(sorted), stop_gradient(values)}, {none}, step).carries[0];
}

}  // namespace cotan::ir
