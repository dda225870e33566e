#include "array/axes.h"

#include <cotan/manipulation.h>

#include <algorithm>

#include "array/call.h"

namespace cotan::detail {

int axis_of(const Array& x, int axis, int added) {
  const int rank = type_of(x).rank() + added;
  if (axis < -rank || axis >= rank) refuse("axis {} is out of range for {}", axis, describe(x));
  return axis < 0 ? axis + rank : axis;
}

Axes axes_of(const Array& x, const AxisList& axes, int added) {
  if (!axes.axes) return range(0, type_of(x).rank());
  Axes result;
  for (const int given : *axes.axes) {
    const int axis = axis_of(x, given, added);
    if (std::ranges::count(result, axis) != 0) refuse("axis {} of {} is named twice", axis, describe(x));
    result.push_back(axis);
  }
  return result;
}

Axes sorted_axes_of(const Array& x, const AxisList& axes, int added) {
  Axes result = axes_of(x, axes, added);
  std::ranges::sort(result);
  return result;
}

std::optional<Shape> common_shape(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return common_shape(b, a);
  Shape result = a;
  for (std::size_t axis = 0; axis < b.size(); ++axis) {
    int64_t& extent = result[a.size() - b.size() + axis];
    if (extent == 1) extent = b[axis];
    if (b[axis] != 1 && b[axis] != extent) return std::nullopt;
  }
  return result;
}

Shape broadcast_shape(const Arrays& arrays) {
  Shape shape;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const std::optional<Shape> common = common_shape(shape, type_of(arrays[i]).shape);
    if (!common) refuse("cannot broadcast {} with {}", describe(std::span(arrays).first(i)), describe(arrays[i]));
    shape = *common;
  }
  return shape;
}

Arrays broadcast_together(Arrays arrays) {
  const Shape shape = broadcast_shape(arrays);
  for (Array& x : arrays) x = broadcast_to(x, shape);
  return arrays;
}

}  // namespace cotan::detail
