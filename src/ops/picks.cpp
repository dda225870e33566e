#include "ops/picks.h"

#include <utility>

#include "ops/gather.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

template <Integer T>
int64_t clamped(T index, int64_t highest) {
  return std::cmp_greater(index, highest) ? highest : std::max<int64_t>(static_cast<int64_t>(index), 0);
}

}  // namespace

int64_t clamp_index(Scalar index, int64_t highest) {
  return is_unsigned(index.dtype) ? clamped(index.bits, highest) : clamped(index.to_int(), highest);
}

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

Values with_lane_index(std::span<const Batch> indices, int64_t size) {
  const Values batched = with_batch_axis(indices, size);
  return prepended(iota(*batched[0].builder, {i64, batched[0].shape()}, 0), batched);
}

}  // namespace cotan::ir
