#include "base/tensor.h"

#include <cstdlib>

#include "base/element.h"
#include "base/lists.h"
#include "base/rows.h"

namespace cotan {
namespace {

constexpr std::size_t kAlignment = 64;

template <class T>
void copy_row(Row row) {
  for (int64_t i = 0; i < row.length; ++i) store(row.address(0, i), load<T>(row.address(1, i)));
}

}  // namespace

Tensor Tensor::allocate(Type type) {
  // Aligning by hand is several times quicker than aligned_alloc, which counts when most tensors are scalars.
  const auto bytes = static_cast<std::size_t>(type.bytes());
  std::size_t space = bytes + kAlignment;
  void* memory = std::malloc(space);
  if (memory == nullptr) fail("out of memory: cannot allocate the {} bytes of {}", bytes, to_string(type));
  std::shared_ptr<void> owner(memory, std::free);
  auto* data = static_cast<std::byte*>(std::align(kAlignment, bytes, memory, space));
  Strides strides = row_major_strides(type.shape);
  return {std::move(type), std::move(strides), data, std::move(owner)};
}

Tensor Tensor::of(Scalar value) {
  Tensor tensor = allocate({value.dtype, {}});
  std::memcpy(tensor.data, &value.bits, size_of(value.dtype));
  return tensor;
}

bool Tensor::is_row_major() const {
  if (type.size() == 0) return true;
  int64_t expected = 1;
  for (int axis = type.rank(); axis-- > 0; expected *= type.shape[axis]) {
    if (type.shape[axis] != 1 && strides[axis] != expected) return false;
  }
  return true;
}

Tensor Tensor::row_major() const { return is_row_major() ? *this : copy(); }

Scalar Tensor::at(int64_t position) const {
  ensure(position >= 0 && position < type.size(), "a position lies outside its tensor");
  int64_t offset = 0;
  for (int axis = type.rank(); axis-- > 0; position /= type.shape[axis]) {
    offset += position % type.shape[axis] * strides[axis];
  }
  return dispatch(type.dtype, [&]<class T>(T) { return scalar_of(type.dtype, elements<T>()[offset]); });
}

Tensor Tensor::copy() const {
  Tensor result = allocate(type);
  copy_elements(*this, result);
  return result;
}

Tensor Tensor::view(Shape shape, Strides new_strides, int64_t offset) const {
  // An empty view reads nothing, and its offset may point anywhere.
  std::byte* first = contains(shape, 0) ? data : data + offset * size_of(type.dtype);
  return {{type.dtype, std::move(shape)}, std::move(new_strides), first, owner};
}

Tensor Tensor::permuted(const Axes& permutation) const {
  return view(picked(type.shape, permutation), picked(strides, permutation));
}

void copy_elements(const Tensor& from, const Tensor& to) {
  ensure(from.type == to.type, "a copy between different types");
  if (from.type.dtype == c64) return for_each_row(std::array{&to, &from}, copy_row<std::array<float, 2>>);
  if (from.type.dtype == c128) return for_each_row(std::array{&to, &from}, copy_row<std::array<double, 2>>);
  for_each_row(std::array{&to, &from}, dispatch(from.type.dtype, []<class T>(T) -> RowKernel { return copy_row<T>; }));
}

}  // namespace cotan
