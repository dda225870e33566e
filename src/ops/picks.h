// What gather and scatter share: the elements that index arrays pick.
#pragma once

#include "base/complex.h"
#include "base/element.h"
#include "graph/op.h"

namespace cotan::ir {

using Offsets = std::vector<int64_t>;

/// The shape of what `count` index arrays pick from `x`.
Shape picked_shape(const Type& x, int axis, const Shape& index_shape, std::size_t count);
/// The same as a type rule. Throws Error, naming `op`.
Type picked_type(const Op& op, const Type& x, std::span<const Type> indices, int axis);

/// Of each element along axes [begin, end) of `x`, in row-major order.
Offsets axis_offsets(const Tensor& x, std::size_t begin, std::size_t end);
Offsets index_offsets(const Tensor& x, std::span<const Tensor> indices, int axis);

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
Values with_lane_index(std::span<const Batch> indices, int64_t size);

}  // namespace cotan::ir
