#include "ops/dynamic_slice.h"

#include "ops/gather.h"
#include "ops/scatter.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

void require_block(const Op& op, const Type& x, const Shape& block, std::span<const Type> starts) {
  if (!std::ranges::equal(block, x.shape, std::less_equal{})) {
    fail("{}: a block of shape {} does not fit in {}", op.name(), to_string(block), to_string(x));
  }
  const auto is_index = [](const Type& start) { return is_integer(start.dtype) && start.rank() == 0; };
  if (std::ssize(starts) != x.rank() || !std::ranges::all_of(starts, is_index)) {
    fail("{}: {} needs one integer scalar per axis, not ({})", op.name(), to_string(x), to_string(starts));
  }
}

Tensor block_of(const Tensor& x, const Shape& block, std::span<const Tensor> starts) {
  int64_t offset = 0;
  for (std::size_t axis = 0; axis < block.size(); ++axis) {
    offset += clamp_index(starts[axis].at(0), x.type.shape[axis] - block[axis]) * x.strides[axis];
  }
  return x.view(block, x.strides, offset);
}

/// Starts that all lanes share, after one for the batch axis.
Values with_zero_start(Builder& builder, std::span<const Batch> starts) {
  return prepended(zeros(builder, {i64, {}}), values_of(starts));
}

/// The axes from the first to the last along which a block can move. Along the others its start is always 0.
Axes movable_axes(const Shape& block, const Shape& whole) {
  std::size_t begin = 0;
  std::size_t end = block.size();
  while (begin < end && block[begin] == whole[begin]) ++begin;
  while (begin < end && block[end - 1] == whole[end - 1]) --end;
  return range(begin, end);
}

/// Each lane's clamped start as i64, repeated to `shape`, whose first axis is the batch.
Value lane_starts(Batch start, int64_t highest, const Shape& shape) {
  const Value index = start.value.dtype() == u64 ? minimum(start.value, highest) : start.value;
  const Value clamped = minimum(maximum(convert(index, i64), 0), highest);
  return broadcast(clamped, shape, start.batched ? Axes{0} : Axes{});
}

/// For each movable axis, the index of each element of each lane's block.
Batches lane_indices(Builder& builder, std::span<const Batch> starts, const Shape& block, const Shape& whole,
                     int64_t size) {
  const Axes axes = movable_axes(block, whole);
  const Type grid{i64, prepended(size, picked(block, axes))};
  return mapped(axes, [&](int axis) {
    const Value start = lane_starts(starts[axis], whole[axis] - block[axis], grid.shape);
    return Batch{block[axis] == 1 ? start : start + iota(builder, grid, 1 + axis - axes[0]), true};
  });
}

Shape lane_shape(Batch x) { return sublist(x.value.shape(), x.batched ? 1 : 0); }

}  // namespace

// DynamicSlice

std::string DynamicSlice::attributes() const { return "shape=" + to_string(shape); }

Types DynamicSlice::infer(std::span<const Type> operands) const {
  require_at_least(*this, operands, 1);
  require_block(*this, operands[0], shape, operands.subspan(1));
  return {{operands[0].dtype, shape}};
}

Tensors DynamicSlice::evaluate(std::span<const Tensor> operands) const {
  return {block_of(operands[0], shape, operands.subspan(1))};
}

void DynamicSlice::transpose(Transposition& t) const {
  t.add_in_place(0, [block = t.cotangent(), starts = known_operands(t, 1)](Value running) {
    return add_to_window(running, block, starts);
  });
}

Value add_to_window(Value x, Value block, std::span<const Value> starts) {
  return dynamic_update_slice(x, dynamic_slice(x, starts, block.shape()) + block, starts);
}

Batches DynamicSlice::batch(std::span<const Batch> operands, int64_t size) const {
  const Batch x = operands[0];
  const std::span starts = operands.subspan(1);
  Builder& builder = *x.value.builder;
  if (!any_batched(starts)) {
    return {{dynamic_slice(x.value, with_zero_start(builder, starts), prepended(size, shape)), true}};
  }
  const Shape whole = lane_shape(x);
  const Axes axes = movable_axes(shape, whole);
  if (axes.empty()) return {x};
  return Gather(axes[0]).batch(prepended(x, lane_indices(builder, starts, shape, whole, size)), size);
}

Value dynamic_slice(Value x, std::span<const Value> starts, Shape shape) {
  return emit<DynamicSlice>(prepended(x, starts), std::move(shape));
}

// DynamicUpdateSlice

Types DynamicUpdateSlice::infer(std::span<const Type> operands) const {
  require_at_least(*this, operands, 2);
  const Type& x = operands[0];
  if (operands[1].dtype != x.dtype) fail("{}: cannot put {} in {}", name(), to_string(operands[1]), to_string(x));
  require_block(*this, x, operands[1].shape, operands.subspan(2));
  return {x};
}

Tensors DynamicUpdateSlice::evaluate(std::span<const Tensor> operands) const {
  const Tensors fresh = prepended(operands[0].copy(), operands.subspan(1));
  update(fresh);
  return {fresh[0]};
}

bool DynamicUpdateSlice::update(std::span<const Tensor> operands) const {
  copy_elements(operands[1], block_of(operands[0], operands[1].type.shape, operands.subspan(2)));
  return true;
}

void DynamicUpdateSlice::transpose(Transposition& t) const {
  const Values starts = known_operands(t, 2);
  const Value block = dynamic_slice(t.cotangent(), starts, t.type(1).shape);
  t.add(1, block);
  t.add(0, dynamic_update_slice(t.cotangent(), full_like(block, 0), starts));
}

Batches DynamicUpdateSlice::batch(std::span<const Batch> operands, int64_t size) const {
  const Value x = with_batch_axis(operands[0], size);
  const Batch update = operands[1];
  const std::span starts = operands.subspan(2);
  Builder& builder = *x.builder;
  if (!any_batched(starts)) {
    const Value updates = with_batch_axis(update, size);
    return {{dynamic_update_slice(x, updates, with_zero_start(builder, starts)), true}};
  }
  const Shape whole = sublist(x.shape(), 1);
  const Shape block = lane_shape(update);
  const Axes axes = movable_axes(block, whole);
  if (axes.empty()) return {update};
  if (element_count(block) == 0) return {operands[0]};

  const Batches lanes = lane_indices(builder, starts, block, whole, size);
  return Scatter(std::nullopt, axes[0], true).batch(joined(Batches{operands[0], update}, lanes), size);
}

Value dynamic_update_slice(Value x, Value update, std::span<const Value> starts) {
  return emit<DynamicUpdateSlice>(joined(Values{x, update}, starts));
}

}  // namespace cotan::ir
