#include <cotan/manipulation.h>

#include <algorithm>

#include "array/axes.h"
#include "array/promotion.h"
#include "array/tracing.h"
#include "ops/ops.h"
#include "ops/support.h"

namespace cotan {

using namespace detail;
using ir::Value;

namespace {

Array part_of(const Array& x, int axis, int64_t start, int64_t stop) {
  return build([&](Value value) { return ir::slice_axis(value, axis, start, stop - start); }, x);
}

Array without_axes(const Array& x, const Axes& axes) {
  return reshape(x, picked(x.shape(), ir::other_axes(x.ndim(), axes)));
}

/// Repeats `x` along new axes: axis i of `x` becomes axis `kept[i]` of `expanded`. Then merges axes to give `merged`.
Array replicate(const Array& x, const Shape& expanded, const Axes& kept, const Shape& merged) {
  return build([&](Value value) { return ir::reshape(ir::broadcast(value, expanded, kept), merged); }, x);
}

void require_count(int64_t count, const Array& x) {
  if (count < 0) refuse("cannot repeat {} a negative number of times, {}", describe(x), count);
}

}  // namespace

Array reshape(const Operand& x, Shape shape) {
  const Call call("reshape", x);
  const Shape given = shape;
  const auto unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) *unknown = 1;
  const bool negative = std::ranges::any_of(shape, [](int64_t extent) { return extent < 0; });
  const int64_t known = negative ? -1 : located([&] { return element_count(shape); });
  const bool fits = unknown == shape.end() ? known == x.size() : known > 0 && x.size() % known == 0;
  if (!fits) refuse("cannot give the {} elements of {} the shape {}", x.size(), describe(x), to_string(given));
  if (unknown != shape.end()) *unknown = x.size() / known;
  return build([&](Value value) { return ir::reshape(value, shape); }, x);
}

Array ravel(const Operand& x) {
  const Call call("ravel", x);
  return reshape(x, {x.size()});
}

Array transpose(const Operand& x, const AxisList& permutation) {
  const Call call("transpose", x);
  Axes order = axes_of(x, permutation);
  if (!permutation.axes) std::ranges::reverse(order);
  if (std::ssize(order) != x.ndim()) refuse("{} does not list every axis of {}", to_string(order), describe(x));
  return build([&](Value value) { return ir::transpose(value, order); }, x);
}

Array swapaxes(const Operand& x, int axis1, int axis2) {
  const Call call("swapaxes", x);
  Axes order = range(0, x.ndim());
  std::swap(order[axis_of(x, axis1)], order[axis_of(x, axis2)]);
  return transpose(x, order);
}

Array moveaxis(const Operand& x, int source, int destination) {
  const Call call("moveaxis", x);
  return build([&](Value value) { return ir::move_axis(value, axis_of(x, source), axis_of(x, destination)); }, x);
}

Array expand_dims(const Operand& x, const AxisList& axes) {
  const Call call("expand_dims", x);
  if (!axes.axes) refuse("name the axes to add to {}", describe(x));
  Shape shape = x.shape();
  for (const int axis : sorted_axes_of(x, axes, static_cast<int>(axes.axes->size()))) {
    shape.insert(shape.begin() + axis, 1);
  }
  return reshape(x, shape);
}

Array squeeze(const Operand& x, const AxisList& axes) {
  const Call call("squeeze", x);
  Axes dropped;
  for (const int axis : axes_of(x, axes)) {
    if (x.shape(axis) == 1) {
      dropped.push_back(axis);
    } else if (axes.axes) {
      refuse("axis {} of {} does not have extent 1", axis, describe(x));
    }
  }
  return without_axes(x, dropped);
}

Array broadcast_to(const Operand& x, const Shape& shape) {
  const Call call("broadcast_to", x);
  if (x.shape() == shape) return x;
  if (common_shape(x.shape(), shape) != shape) refuse("cannot broadcast {} to {}", describe(x), to_string(shape));
  const Axes last = range(shape.size() - x.ndim(), shape.size());
  return build([&](Value value) { return ir::broadcast(value, shape, last); }, x);
}

Array flip(const Operand& x, const AxisList& axes) {
  const Call call("flip", x);
  Shape start(x.ndim(), 0);
  Shape step(x.ndim(), 1);
  for (const int axis : axes_of(x, axes)) {
    if (x.shape(axis) == 0) continue;
    start[axis] = x.shape(axis) - 1;
    step[axis] = -1;
  }
  return build([&](Value value) { return ir::slice(value, start, step, value.shape()); }, x);
}

Array concatenate(const Arrays& parts, int axis, Where where) {
  const Call call("concatenate", where);
  if (parts.empty()) refuse("there are no arrays to join");
  const int along = axis_of(parts.front(), axis);
  return build_from_list(promote(parts), [&](auto values) { return ir::concatenate(values, along); });
}

Array stack(const Arrays& parts, int axis, Where where) {
  const Call call("stack", where);
  Arrays slices;
  for (const Array& part : promote(parts)) {
    if (part.shape() != parts.front().shape()) {
      refuse("cannot stack {} with {}", describe(parts.front()), describe(parts[slices.size()]));
    }
    slices.push_back(expand_dims(part, axis));
  }
  return concatenate(slices, axis);
}

Arrays unstack(const Operand& x, int axis) {
  const Call call("unstack", x);
  const int along = axis_of(x, axis);
  Arrays slices;
  for (int64_t i = 0; i < x.shape(along); ++i) slices.push_back(without_axes(part_of(x, along, i, i + 1), {along}));
  return slices;
}

Arrays split(const Operand& x, int64_t sections, int axis) {
  const Call call("split", x);
  if (sections <= 0 || x.shape(axis) % sections != 0) {
    refuse("cannot cut axis {} of {} into {} equal parts", axis, describe(x), sections);
  }
  std::vector<int64_t> positions;
  for (int64_t i = 1; i < sections; ++i) positions.push_back(x.shape(axis) / sections * i);
  return split(x, positions, axis);
}

Arrays split(const Operand& x, const std::vector<int64_t>& positions, int axis) {
  const Call call("split", x);
  std::vector<Index> indices(axis_of(x, axis) + 1, slice());
  Arrays parts;
  for (std::size_t i = 0; i <= positions.size(); ++i) {
    indices.back() = slice(i == 0 ? 0 : positions[i - 1], i == positions.size() ? x.shape(axis) : positions[i]);
    parts.push_back(x[indices]);
  }
  return parts;
}

Array pad(const Operand& x, const std::vector<Padding>& widths, const Array& value) {
  const Call call("pad", x);
  if (widths.size() != 1 && std::ssize(widths) != x.ndim()) {
    refuse("{} needs one width, or one for each axis, not {}", describe(x), widths.size());
  }
  if (value.ndim() != 0) refuse("the value {} is not a scalar", describe(value));
  Shape start;
  Shape shape;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const auto [before, after] = widths[widths.size() == 1 ? 0 : axis];
    if (before < 0 || after < 0)
      refuse("the widths {} and {} around {} must not be negative", before, after, describe(x));
    if (before > INT64_MAX - x.shape(axis) - after)
      refuse("the widths {} and {} around {} make an axis too long", before, after, describe(x));
    start.push_back(before);
    shape.push_back(before + x.shape(axis) + after);
  }
  return build([&](Value inner, Value fill) { return ir::pad(inner, fill, start, Shape(shape.size(), 1), shape); }, x,
               coerce(value, x.dtype()));
}

Array tile(const Operand& x, const std::vector<int64_t>& counts) {
  const Call call("tile", x);
  const std::size_t rank = std::max(counts.size(), x.shape().size());
  Shape shape = x.shape();
  Shape copies = counts;
  shape.insert(shape.begin(), rank - shape.size(), 1);
  copies.insert(copies.begin(), rank - copies.size(), 1);
  Shape expanded;
  Shape merged;
  Axes kept;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    require_count(copies[axis], x);
    expanded.insert(expanded.end(), {copies[axis], shape[axis]});
    kept.push_back(static_cast<int>(2 * axis + 1));
    merged.push_back(located([&] { return element_count({copies[axis], shape[axis]}); }));
  }
  return replicate(reshape(x, shape), expanded, kept, merged);
}

Array repeat(const Operand& x, int64_t count, std::optional<int> axis) {
  const Call call("repeat", x);
  if (!axis) return repeat(ravel(x), count, 0);
  require_count(count, x);
  const int along = axis_of(x, *axis);
  Shape expanded = x.shape();
  expanded.insert(expanded.begin() + along + 1, count);
  Shape merged = x.shape();
  merged[along] = located([&] { return element_count({merged[along], count}); });
  return replicate(x, expanded, ir::other_axes(x.ndim() + 1, {along + 1}), merged);
}

Array roll(const Operand& x, int64_t shift, std::optional<int> axis) {
  const Call call("roll", x);
  if (!axis) return reshape(roll(ravel(x), shift, 0), x.shape());
  const int along = axis_of(x, *axis);
  const int64_t extent = x.shape(along);
  if (extent == 0 || shift % extent == 0) return x;
  const int64_t cut = (extent - shift % extent) % extent;
  return concatenate({part_of(x, along, cut, extent), part_of(x, along, 0, cut)}, along);
}

}  // namespace cotan
