#include "numerics/sorting.h"

#include <cotan/manipulation.h>
#include <cotan/sorting.h>

#include "array/axes.h"
#include "array/promotion.h"
#include "array/tracing.h"

namespace cotan {

using namespace detail;
using ir::Value;
using ir::Values;

namespace {

/// Result 0 of the sort is the values, and result 1 the positions.
Array sorted(const Array& x, std::optional<int> axis, SortOrder order, int result) {
  require_real({x});
  const int along = axis ? axis_of(x, *axis) : 0;
  return build([&](Value value) { return ir::sort(value, along, order == descending)[result]; }, axis ? x : ravel(x));
}

}  // namespace

Array sort(const Operand& x, std::optional<int> axis, SortOrder order) {
  const Call call("sort", x);
  return sorted(x, axis, order, 0);
}

Array argsort(const Operand& x, std::optional<int> axis, SortOrder order) {
  const Call call("argsort", x);
  return sorted(x, axis, order, 1);
}

std::pair<Array, Array> top_k(const Operand& x, int64_t k, int axis) {
  const Call call("top_k", x);
  require_real({x});
  const int along = axis_of(x, axis);
  const Arrays found = build_all(
      Arrays{x}, [&](ir::Builder& /*builder*/, const Values& values) { return ir::top_k(values[0], k, along); });
  return {found[0], found[1]};
}

Array searchsorted(const Operand& sorted, const Array& values, Side side) {
  const Call call("searchsorted", sorted);
  require_real({sorted, values});
  if (sorted.ndim() != 1) refuse("searches a vector, not {}", describe(sorted));
  const Arrays both = promote({sorted, values});
  return build([&](Value x, Value y) { return ir::search_sorted(x, y, side == Side::right); }, both[0], both[1]);
}

}  // namespace cotan
