#include <cotan/elementwise.h>
#include <cotan/manipulation.h>
#include <cotan/reduction.h>

#include <algorithm>
#include <limits>

#include "array/axes.h"
#include "array/promotion.h"
#include "array/tracing.h"
#include "numerics/cumulative.h"
#include "ops/ops.h"

namespace cotan {

using namespace detail;
using ir::Reduction;
using ir::Value;

namespace {

/// `reduced`, with the axes that it lost put back if they are to be kept.
Array finish(const Array& reduced, const Axes& axes, KeepDims keep) {
  return keep == keepdims ? expand_dims(reduced, axes) : reduced;
}

Array reduce(Reduction kind, const Array& x, const AxisList& axes, KeepDims keep) {
  const Axes sorted = sorted_axes_of(x, axes);
  return finish(build([&](Value value) { return ir::reduce(kind, value, sorted); }, x), sorted, keep);
}

/// `reduced`, repeated along the axes that it lost from `x`.
Array spread(const Array& reduced, const Array& x, const AxisList& axes) {
  return build([&](Value value) { return ir::unreduce(value, x.shape(), sorted_axes_of(x, axes)); }, reduced);
}

int64_t term_count(const Array& x, const AxisList& axes) { return element_count(picked(x.shape(), axes_of(x, axes))); }

/// For an extreme, which also needs an order.
void require_terms(const Array& x, const AxisList& axes) {
  require_real({x});
  if (term_count(x, axes) == 0) refuse("{} has no elements along axes {}", describe(x), to_string(axes_of(x, axes)));
}

Array widened(const Array& x) {
  if (is_inexact(x.dtype())) return x;
  return astype(x, is_unsigned(x.dtype()) ? u64 : i64);
}

Array position_of_extreme(Value (*find)(Value, int), const Array& x, std::optional<int> axis, KeepDims keep) {
  const AxisList axes = axis ? AxisList(*axis) : AxisList();
  require_terms(x, axes);
  const Array numbers = x.dtype() == boolean ? astype(x, u8) : x;
  const int along = axis ? axis_of(x, *axis) : 0;
  const Array position = build([&](Value value) { return find(value, along); }, axis ? numbers : ravel(numbers));
  return finish(position, axes_of(x, axes), keep);
}

Array accumulate(Reduction kind, const Array& x, std::optional<int> axis, Reversed direction) {
  const int along = axis ? axis_of(x, *axis) : 0;
  return build([&](Value value) { return ir::cumulative(kind, value, along, direction == reversed); },
               axis ? x : ravel(x));
}

/// The largest term. Subtracting it changes no derivative, so it is spared its own.
Array peak_of(const Array& x, const AxisList& axes) {
  require_real({x});
  return reduce(Reduction::maximum, stop_gradient(x), axes, {});
}

Array squared_magnitude(const Array& x) {
  if (!is_complex(x.dtype())) return square(x);
  const Array first = square(real(x));
  return first + square(imag(x));
}

/// f(x), but `at_zero` with derivative 0 where x is 0. `f` never sees that 0, so its infinite slope cannot leak.
Array away_from_zero(Array (*f)(const Operand&), const Array& x, double at_zero) {
  const Array zero = x == 0;
  return where(zero, at_zero, f(where(zero, 1, x)));
}

/// `f` of `x` as floats. A function of many steps rounds to a half type once, at its end.
template <class F>
Array on_floats(const Array& x, const F& f) {
  const Array floats = to_float(x);
  return is_half(floats.dtype()) ? astype(f(astype(floats, f32)), floats.dtype()) : f(floats);
}

}  // namespace

Array sum(const Operand& x, const AxisList& axes, KeepDims keep) {
  const Call call("sum", x);
  return reduce(Reduction::sum, widened(x), axes_of(x, axes), keep);
}

Array prod(const Operand& x, const AxisList& axes, KeepDims keep) {
  const Call call("prod", x);
  return reduce(Reduction::product, widened(x), axes_of(x, axes), keep);
}

Array mean(const Operand& x, const AxisList& axes, KeepDims keep) {
  const Call call("mean", x);
  const int64_t count = term_count(x, axes);
  return on_floats(x, [&](const Array& terms) { return sum(terms, axes, keep) / count; });
}

Array var(const Operand& x, const AxisList& axes, KeepDims keep, double ddof) {
  const Call call("var", x);
  const double freedom = std::max(static_cast<double>(term_count(x, axes)) - ddof, 0.0);
  return on_floats(x, [&](const Array& terms) {
    return sum(squared_magnitude(terms - spread(mean(terms, axes), x, axes)), axes, keep) / freedom;
  });
}

Array stddev(const Operand& x, const AxisList& axes, KeepDims keep, double ddof) {
  const Call call("stddev", x);
  return on_floats(x, [&](const Array& terms) { return sqrt(var(terms, axes, keep, ddof)); });
}

Array max(const Operand& x, const AxisList& axes, KeepDims keep) {
  const Call call("max", x);
  require_terms(x, axes);
  return reduce(x.dtype() == boolean ? Reduction::any : Reduction::maximum, x, axes, keep);
}

Array min(const Operand& x, const AxisList& axes, KeepDims keep) {
  const Call call("min", x);
  require_terms(x, axes);
  return reduce(x.dtype() == boolean ? Reduction::all : Reduction::minimum, x, axes, keep);
}

Array argmax(const Operand& x, std::optional<int> axis, KeepDims keep) {
  const Call call("argmax", x);
  return position_of_extreme(ir::argmax, x, axis, keep);
}

Array argmin(const Operand& x, std::optional<int> axis, KeepDims keep) {
  const Call call("argmin", x);
  return position_of_extreme(ir::argmin, x, axis, keep);
}

Array all(const Operand& x, const AxisList& axes, KeepDims keep) {
  const Call call("all", x);
  return reduce(Reduction::all, astype(x, boolean), axes_of(x, axes), keep);
}

Array any(const Operand& x, const AxisList& axes, KeepDims keep) {
  const Call call("any", x);
  return reduce(Reduction::any, astype(x, boolean), axes_of(x, axes), keep);
}

Array cumsum(const Operand& x, std::optional<int> axis, Reversed direction) {
  const Call call("cumsum", x);
  if (axis) axis_of(x, *axis);  // So that an error shows the operand before it is widened.
  return accumulate(Reduction::sum, widened(x), axis, direction);
}

Array cumprod(const Operand& x, std::optional<int> axis, Reversed direction) {
  const Call call("cumprod", x);
  if (axis) axis_of(x, *axis);
  return accumulate(Reduction::product, widened(x), axis, direction);
}

Array cummax(const Operand& x, std::optional<int> axis, Reversed direction) {
  const Call call("cummax", x);
  require_real({x});
  return accumulate(x.dtype() == boolean ? Reduction::any : Reduction::maximum, x, axis, direction);
}

Array cummin(const Operand& x, std::optional<int> axis, Reversed direction) {
  const Call call("cummin", x);
  require_real({x});
  return accumulate(x.dtype() == boolean ? Reduction::all : Reduction::minimum, x, axis, direction);
}

Array norm(const Operand& x, const AxisList& axes, KeepDims keep) {
  const Call call("norm", x);
  return on_floats(x, [&](const Array& terms) {
    return away_from_zero(sqrt, sum(squared_magnitude(terms), axes_of(x, axes), keep), 0);
  });
}

Array logsumexp(const Operand& x, const AxisList& axes, KeepDims keep) {
  const Call call("logsumexp", x);
  const Axes summed = axes_of(x, axes);
  return on_floats(x, [&](const Array& terms) {
    const Array peak = peak_of(terms, summed);
    const Array shift = where(isfinite(peak), peak, 0);
    const Array total = sum(exp(terms - spread(shift, x, summed)), summed);
    return finish(away_from_zero(log, total, -std::numeric_limits<double>::infinity()) + shift, summed, keep);
  });
}

Array softmax(const Operand& x, const AxisList& axes) {
  const Call call("softmax", x);
  return on_floats(x, [&](const Array& terms) {
    const Array weights = exp(terms - spread(peak_of(terms, axes), x, axes));
    return weights / spread(sum(weights, axes), x, axes);
  });
}

Array log_softmax(const Operand& x, const AxisList& axes) {
  const Call call("log_softmax", x);
  return on_floats(x, [&](const Array& terms) {
    const Array shifted = terms - spread(peak_of(terms, axes), x, axes);
    return shifted - spread(log(sum(exp(shifted), axes)), x, axes);
  });
}

}  // namespace cotan
