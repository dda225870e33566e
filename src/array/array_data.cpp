#include "array/array_data.h"

#include "array/call.h"
#include "backend/gpu/mirror.h"

namespace cotan::detail {

Array Access::wrap(ArrayData data) {
  Array result;
  result.data_ = std::make_shared<const ArrayData>(std::move(data));
  return result;
}

Array concrete(Tensor tensor, bool writable) {
  const Shape& shape = tensor.type.shape;
  const Strides dense = row_major_strides(shape);
  const bool empty = tensor.type.size() == 0;
  int64_t first = 0;
  int64_t last = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    // A stride that is never stepped must not tell two layouts apart.
    if (empty || shape[axis] == 1) tensor.strides[axis] = dense[axis];
    (tensor.strides[axis] < 0 ? first : last) += tensor.strides[axis] * (shape[axis] - 1);
  }
  ArrayData data{.row_major = tensor.strides == dense, .writable = writable, .mirror = gpu::Mirror::of(tensor)};
  if (!empty) {
    const auto origin = reinterpret_cast<std::uintptr_t>(tensor.data);
    data.begin = origin + first * size_of(tensor.type.dtype);
    data.end = origin + (last + 1) * size_of(tensor.type.dtype);
  }
  data.tensor = std::move(tensor);
  return Access::wrap(std::move(data));
}

Array weakened(const Array& x) {
  ArrayData data = data_of(x);
  data.weak = true;
  return Access::wrap(std::move(data));
}

const ArrayData& data_of(const Array& x) {
  if (!x.has_value()) refuse("the array is default-constructed or moved from, and holds nothing");
  return *Access::data(x);
}

std::vector<Type> types_of(std::span<const Array> arrays) {
  std::vector<Type> types;
  for (const Array& x : arrays) types.push_back(type_of(x));
  return types;
}

std::string describe(std::span<const Array> arrays) {
  std::string text;
  for (const Array& x : arrays) text += (text.empty() ? "" : ", ") + describe(x);
  return text;
}

const Tensor& layout_of(const Array& x) {
  if (x.is_symbolic()) {
    refuse(
        "this {} is symbolic: under jit or a transform an array has no values to read. Choose between values with "
        "`where` or `cond`, show it with `debug_print`, pass a Static argument, or return it and read it afterwards",
        describe(x));
  }
  return data_of(x).tensor;
}

const Tensor& tensor_of(const Array& x) {
  const Tensor& tensor = layout_of(x);
  if (gpu::Mirror* const mirror = data_of(x).mirror) located([&] { mirror->to_host(); });
  return tensor;
}

std::optional<Scalar> scalar_of(const Array& x) {
  if (x.is_symbolic() || type_of(x).rank() != 0 || is_complex(type_of(x).dtype)) return std::nullopt;
  return tensor_of(x).at(0);
}

std::pair<Arrays, Arrays> split_at(const Arrays& arrays, std::size_t count) {
  return {sublist(arrays, 0, count), sublist(arrays, count)};
}

}  // namespace cotan::detail
