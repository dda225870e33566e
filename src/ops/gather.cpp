#include "ops/gather.h"

#include "base/complex.h"
#include "ops/opcodes.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

using Offsets = std::vector<int64_t>;

template <Integer T>
int64_t clamped(T index, int64_t highest) {
  return std::cmp_greater(index, highest) ? highest : std::max<int64_t>(static_cast<int64_t>(index), 0);
}

/// The shape of what `indices` pick from `x`.
Shape picked_shape(const Type& x, int axis, const Shape& index_shape, std::size_t count) {
  return joined(sublist(x.shape, 0, axis), index_shape, sublist(x.shape, axis + count));
}

Type picked_type(const Op& op, const Type& x, std::span<const Type> indices, int axis) {
  if (axis < 0 || axis + std::ssize(indices) > x.rank()) {
    fail("{}: {} has no {} axes from axis {}", op.name(), to_string(x), indices.size(), axis);
  }
  for (const Type& index : indices) {
    if (!is_integer(index.dtype) || index.shape != indices[0].shape) {
      fail("{}: indices must be integers of one shape, not {}", op.name(), to_string(indices));
    }
  }
  Type result{x.dtype, picked_shape(x, axis, indices[0].shape, indices.size())};
  if (x.size() == 0 && result.size() > 0) fail("{}: cannot index an empty axis of {}", op.name(), to_string(x));
  return result;
}

/// Of each element along axes [begin, end) of `x`, in row-major order.
Offsets axis_offsets(const Tensor& x, std::size_t begin, std::size_t end) {
  Offsets offsets{0};
  for (std::size_t axis = begin; axis < end; ++axis) {
    Offsets finer;
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < x.type.shape[axis]; ++i) finer.push_back(offset + i * x.strides[axis]);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

Offsets index_offsets(const Tensor& x, std::span<const Tensor> indices, int axis) {
  Offsets offsets(indices[0].type.size(), 0);
  for (const Tensor& strided : indices) {
    const Tensor index = strided.row_major();
    dispatch(index.type.dtype, [&]<class T>(T) {
      if constexpr (Integer<T>) {
        for (std::size_t j = 0; j < offsets.size(); ++j) {
          offsets[j] += clamped(index.elements<T>()[j], x.type.shape[axis] - 1) * x.strides[axis];
        }
      }
    });
    ++axis;
  }
  return offsets;
}

/// Calls `visit(element of x, element of picks)` for each element of the row-major `picks`, in order.
template <class Visit>
void for_each_pick(const Tensor& x, std::span<const Tensor> indices, int axis, const Tensor& picks, Visit visit) {
  if (picks.type.size() == 0) return;
  if (is_complex(x.type.dtype)) return for_each_pick(as_pairs(x), indices, axis, as_pairs(picks), visit);
  const Offsets before = axis_offsets(x, 0, axis);
  const Offsets indexed = index_offsets(x, indices, axis);
  const Offsets after = axis_offsets(x, axis + indices.size(), x.type.rank());
  dispatch(x.type.dtype, [&]<class T>(T) {
    T* pick = picks.elements<T>();
    for (const int64_t i : before) {
      for (const int64_t j : indexed) {
        for (const int64_t k : after) visit(x.elements<T>()[i + j + k], *pick++);
      }
    }
  });
}

/// The indices of each lane, after one more that picks the lane itself.
Values with_lane_index(std::span<const Batch> indices, int64_t size) {
  const Values batched = with_batch_axis(indices, size);
  return prepended(iota(*batched[0].builder, {i64, batched[0].shape()}, 0), batched);
}

}  // namespace

int64_t clamp_index(Scalar index, int64_t highest) {
  return is_unsigned(index.dtype) ? clamped(index.bits, highest) : clamped(index.to_int(), highest);
}

// Gather

std::string Gather::attributes() const { return fmt::format("axis={}", axis); }

Types Gather::infer(std::span<const Type> operands) const {
  require_at_least(*this, operands, 2);
  return {picked_type(*this, operands[0], operands.subspan(1), axis)};
}

Tensors Gather::evaluate(std::span<const Tensor> operands) const {
  const Tensor& x = operands[0];
  const std::span indices = operands.subspan(1);
  const Tensor result =
      Tensor::allocate({x.type.dtype, picked_shape(x.type, axis, indices[0].type.shape, indices.size())});
  for_each_pick(x, indices, axis, result, [](auto element, auto& pick) { pick = element; });
  return {result};
}

void Gather::transpose(Transposition& t) const {
  t.add_in_place(0, [updates = t.cotangent(), indices = known_operands(t, 1), axis = axis](Value running) {
    return scatter_add(running, updates, indices, axis);
  });
}

Batches Gather::batch(std::span<const Batch> operands, int64_t size) const {
  const Batch x = operands[0];
  const std::span indices = operands.subspan(1);
  if (!any_batched(indices)) return {{gather(x.value, values_of(indices), axis + 1), true}};
  if (!x.batched) return {{move_axis(gather(x.value, with_batch_axis(indices, size), axis), axis, 0), true}};
  const Value lanes_at_axis = move_axis(x.value, 0, axis);
  return {{move_axis(gather(lanes_at_axis, with_lane_index(indices, size), axis), axis, 0), true}};
}

Value gather(Value x, std::span<const Value> indices, int axis) { return emit<Gather>(prepended(x, indices), axis); }

// ScatterAdd

std::string ScatterAdd::attributes() const { return fmt::format("axis={}", axis); }

Types ScatterAdd::infer(std::span<const Type> operands) const {
  require_at_least(*this, operands, 3);
  const Type& x = operands[0];
  if (x.dtype == boolean) fail("scatter_add: is not defined for {}", to_string(x));
  const Type wanted = picked_type(*this, x, operands.subspan(2), axis);
  if (operands[1] != wanted) {
    fail("scatter_add: updates to {} must be {}, not {}", to_string(x), to_string(wanted), to_string(operands[1]));
  }
  return {x};
}

Tensors ScatterAdd::evaluate(std::span<const Tensor> operands) const {
  const Tensors fresh = prepended(operands[0].copy(), operands.subspan(1));
  update(fresh);
  return {fresh[0]};
}

bool ScatterAdd::update(std::span<const Tensor> operands) const {
  for_each_pick(operands[0], operands.subspan(2), axis, operands[1].row_major(), []<class T>(T& element, T addend) {
    if constexpr (Number<T>) element = opcodes::Add::evaluate(element, addend);
  });
  return true;
}

void ScatterAdd::transpose(Transposition& t) const {
  t.add(1, gather(t.cotangent(), known_operands(t, 2), axis));
  t.add(0, t.cotangent());
}

Batches ScatterAdd::batch(std::span<const Batch> operands, int64_t size) const {
  const Value x = with_batch_axis(operands[0], size);
  const Value updates = with_batch_axis(operands[1], size);
  const std::span indices = operands.subspan(2);
  if (!any_batched(indices)) return {{scatter_add(x, updates, values_of(indices), axis + 1), true}};
  const Values indices_and_lane = with_lane_index(indices, size);
  const Value sum = scatter_add(move_axis(x, 0, axis), move_axis(updates, 0, axis), indices_and_lane, axis);
  return {{move_axis(sum, axis, 0), true}};
}

Value scatter_add(Value x, Value updates, std::span<const Value> indices, int axis) {
  return emit<ScatterAdd>(joined(Values{x, updates}, indices), axis);
}

}  // namespace cotan::ir
