// Rearranging, joining and splitting arrays. In a compiled program these are index arithmetic, not copies.
#pragma once

#include <cotan/array.h>

namespace cotan {

/// The same elements in row-major order. One extent may be -1, to be inferred.
Array reshape(const Operand& x, Shape shape);
Array ravel(const Operand& x);
/// Axis i of the result is axis `permutation[i]` of `x`. By default the axes are reversed.
Array transpose(const Operand& x, const AxisList& permutation = {});
Array swapaxes(const Operand& x, int axis1, int axis2);
Array moveaxis(const Operand& x, int source, int destination);
/// Inserts axes of extent 1, at these positions of the result.
Array expand_dims(const Operand& x, const AxisList& axes);
/// Drops axes of extent 1: by default, all of them.
Array squeeze(const Operand& x, const AxisList& axes = {});
Array broadcast_to(const Operand& x, const Shape& shape);
Array flip(const Operand& x, const AxisList& axes = {});

/// Joins arrays along an axis that they have (concatenate) or a new one (stack).
Array concatenate(const Arrays& parts, int axis = 0, Where where = Where::current());
Array stack(const Arrays& parts, int axis = 0, Where where = Where::current());
/// The slices along `axis`, each without that axis.
Arrays unstack(const Operand& x, int axis = 0);
/// Cuts `x` into `sections` equal parts.
Arrays split(const Operand& x, std::int64_t sections, int axis = 0);
/// Cuts `x` before each of `positions`.
Arrays split(const Operand& x, const std::vector<std::int64_t>& positions, int axis = 0);
inline Arrays split(const Operand& x, std::initializer_list<std::int64_t> positions, int axis = 0) {
  return split(x, std::vector(positions), axis);
}

struct Padding {
  std::int64_t before, after;
};
/// Surrounds `x` with the scalar `value`. There is one width for each axis, or one for all.
Array pad(const Operand& x, const std::vector<Padding>& widths, const Array& value = 0);
/// Copies of the whole of `x`, `counts[i]` along each of the last axes.
Array tile(const Operand& x, const std::vector<std::int64_t>& counts);

// Without an axis, these two act on the flattened array.

/// Each slice along `axis`, `count` times over.
Array repeat(const Operand& x, std::int64_t count, std::optional<int> axis = none);
/// Moves the slices along `axis` forward by `shift`, wrapping around.
Array roll(const Operand& x, std::int64_t shift, std::optional<int> axis = none);

}  // namespace cotan
