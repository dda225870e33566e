// Reading and updating arrays at positions known only at run time.
//
// In an index array, here and between brackets, a negative entry counts from the end. An entry that is still out of
// range clamps to the nearer end, and derivatives go to the element that was read.
#pragma once

#include <cotan/array.h>

namespace cotan {

/// The slices of `x` at `indices`, whose axes replace `axis`. Without an axis, `x` is flattened first.
Array take(const Operand& x, const Array& indices, std::optional<int> axis = none);
/// result[i, j, k] = x[i, indices[i, j, k], k] for axis 1. The other axes of `x` and `indices` broadcast.
Array take_along_axis(const Operand& x, const Array& indices, int axis);
/// `x` with `updates` added at `indices`, in order; repeated indices accumulate. `updates` broadcasts to the shape of
/// `take(x, indices, axis)`.
Array scatter_add(const Operand& x, const Array& indices, const Array& updates, int axis = 0);

// These take one integer scalar per axis. Each clamps so that the block lies inside `x`; a negative start becomes 0.

/// The block of shape `shape` that begins at `starts`.
Array dynamic_slice(const Operand& x, const Arrays& starts, const Shape& shape);
/// `x` with the block that begins at `starts` replaced by `update`.
Array dynamic_update_slice(const Operand& x, const Array& update, const Arrays& starts);

}  // namespace cotan
