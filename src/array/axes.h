// NumPy's rules for naming axes and for broadcasting shapes.
#pragma once

#include "array/array_data.h"

namespace cotan::detail {

// These count a negative axis from the end, and throw Error, naming `x`, if an axis is out of range or repeated.
// `added` is the number of axes that the result has beyond those of `x`.

int axis_of(const Array& x, int axis, int added = 0);
/// In the order given.
Axes axes_of(const Array& x, const AxisList& axes, int added = 0);
Axes sorted_axes_of(const Array& x, const AxisList& axes, int added = 0);

/// The shape that both broadcast to, if there is one.
std::optional<Shape> common_shape(const Shape& a, const Shape& b);
/// The same for arrays. Throws Error if there is none.
Shape broadcast_shape(const Arrays& arrays);
/// Each array, broadcast to the shape of them all.
Arrays broadcast_together(Arrays arrays);

}  // namespace cotan::detail
