// What the algorithms of this folder are written with: counted loops, and indexing along one axis.
#pragma once

#include <bit>
#include <functional>

#include "control/loop.h"
#include "ops/support.h"

namespace cotan::ir::numerics {

/// Gives the next carries and the values to stack. It may use no value from outside but those that it is handed.
using Step = std::function<Loop::Results(Value index, const Values& constants, const Values& carries)>;
/// `step` for each i64 index below `count`. There is at least one carry.
Loop::Results repeat(int64_t count, const Values& constants, const Values& carries, const Step& step);

/// How many halvings take `n` to zero.
inline int64_t bit_count(int64_t n) { return static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(n))); }

/// A scalar, repeated to `shape`.
Value filled(Value scalar, const Shape& shape);
/// `x`, whose axes are the first ones of `shape`, repeated along the others.
Value extended(Value x, const Shape& shape);
/// The i64 position along `axis` of each element of `like`.
Value positions(Value like, int axis);

/// The slice at `index`, without `axis`.
Value at(Value x, int axis, int64_t index);
Value at(Value x, int axis, Value index);
/// The `count` slices from `start` on.
Value window(Value x, int axis, Value start, int64_t count);
Value flipped(Value x, int axis);
/// Along a new `axis`.
Value stack(const Values& slices, int axis);
/// `x` with `count` axes, from `axis` on, reshaped to `extents`.
Value regrouped(Value x, int axis, int count, const Shape& extents);

/// The slices of `x` along `axis` at `index`. Both have the same axes before that one, and the other axes of `index`
/// take its place.
Value take_along(Value x, Value index, int axis);
/// The inverse of each permutation along the last axis.
Value inverted(Value permutation);

/// A composite that treats the leading axes of all its operands as a batch.
struct BatchedComposite : Composite {
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

}  // namespace cotan::ir::numerics
