#include "numerics/tools.h"

namespace cotan::ir::numerics {
namespace {

/// `index`, after one index for each axis before `axis` that stays where it is.
Values with_leading_positions(Value index, int axis) {
  return joined(mapped(range(0, axis), [&](int leading) { return positions(index, leading); }), Values{index});
}

}  // namespace

Loop::Results repeat(int64_t count, const Values& constants, const Values& carries, const Step& step) {
  Builder& builder = *carries.front().builder;
  if (count == 1) {
    const Loop::Results once = step(zeros(builder, {i64, {}}), constants, carries);
    return {once.carries, mapped(once.ys, [](Value y) { return regrouped(y, 0, 0, {1}); })};
  }
  Loop loop(builder, count, false);
  const Value index = loop.slice(iota(builder, {i64, {count}}, 0));
  const Values fixed = mapped(constants, [&](Value x) { return loop.constant(x); });
  const Loop::Results next = step(index, fixed, mapped(carries, [&](Value x) { return loop.carry(x); }));
  return loop.finish(next.carries, next.ys);
}

Value filled(Value scalar, const Shape& shape) { return broadcast(scalar, shape, {}); }
Value extended(Value x, const Shape& shape) { return broadcast(x, shape, range(0, x.rank())); }
Value positions(Value like, int axis) { return iota(*like.builder, {i64, like.shape()}, axis); }

Value at(Value x, int axis, int64_t index) { return regrouped(slice_axis(x, axis, index, 1), axis, 1, {}); }
Value at(Value x, int axis, Value index) { return regrouped(window(x, axis, index, 1), axis, 1, {}); }

Value window(Value x, int axis, Value start, int64_t count) {
  if (count == x.shape()[axis]) return x;
  Values starts(x.rank(), full_like(start, 0));
  Shape shape = x.shape();
  starts[axis] = start;
  shape[axis] = count;
  return dynamic_slice(x, starts, shape);
}

Value flipped(Value x, int axis) {
  const int64_t n = x.shape()[axis];
  return n <= 1 ? x : slice_axis(x, axis, n - 1, n, -1);
}

Value stack(const Values& slices, int axis) {
  return concatenate(mapped(slices, [&](Value x) { return regrouped(x, axis, 0, {1}); }), axis);
}

Value regrouped(Value x, int axis, int count, const Shape& extents) {
  return reshape(x, joined(sublist(x.shape(), 0, axis), extents, sublist(x.shape(), axis + count)));
}

Value take_along(Value x, Value index, int axis) { return gather(x, with_leading_positions(index, axis), 0); }

Value inverted(Value permutation) {
  const int last = permutation.rank() - 1;
  const Value places = positions(permutation, last);
  return scatter_add(full_like(permutation, 0), places, with_leading_positions(permutation, last), 0);
}

Batches BatchedComposite::batch(std::span<const Batch> operands, int64_t size) const {
  const Values results = operands[0].value.builder->add(shared_from_this(), with_batch_axis(operands, size));
  return mapped(results, [](Value result) { return Batch{result, true}; });
}

}  // namespace cotan::ir::numerics
