// Array's own members, but for indexing, and the checks behind trees.
#include <cotan/elementwise.h>
#include <cotan/tree.h>

#include <cstring>

#include "array/axes.h"
#include "array/call.h"
#include "array/promotion.h"

namespace cotan {

using namespace detail;

Array::Array(DType dtype, const void* scalar) {
  const Tensor tensor = Tensor::allocate({dtype, {}});
  std::memcpy(tensor.data, scalar, size_of(dtype));
  *this = weakened(concrete(tensor));
}

bool Array::is_symbolic() const { return has_value() && data_->trace != nullptr; }

DType Array::dtype(Where where) const {
  const Call call("dtype", where);
  return type_of(*this).dtype;
}

const Shape& Array::shape(Where where) const {
  const Call call("shape", where);
  return type_of(*this).shape;
}

int64_t Array::shape(int axis, Where where) const {
  const Call call("shape", where);
  return shape()[axis_of(*this, axis)];
}

int64_t Array::size(Where where) const { return element_count(shape(where)); }

const Strides& Array::strides(Where where) const {
  const Call call("strides", where);
  return layout_of(*this).strides;
}

void Array::read(DType dtype, void* destination, Where where) const {
  const Call call("to_vector", where);
  require_kept_whole(*this, dtype);
  // Not astype, which a trace in progress would record.
  const Tensor source = converted(tensor_of(*this), dtype);
  copy_elements(source, {source.type, row_major_strides(source.type.shape), static_cast<std::byte*>(destination)});
}

void Array::read_item(DType dtype, void* destination, Where where) const {
  const Call call("item", where);
  if (size() != 1) refuse("{} has {} elements, not one", describe(*this), size());
  read(dtype, destination, where);
}

Array::operator bool() const {
  const Call call("conversion to bool", Where());
  return item<bool>();
}

const void* Array::address(DType dtype, Where where) const {
  const Call call("data", where);
  const Tensor& tensor = tensor_of(*this);
  if (tensor.type.dtype != dtype) refuse("cannot view {} as {}; to_vector converts", describe(*this), name_of(dtype));
  if (!data_->row_major) {
    refuse("{} has strides {}, which are not row-major; copy it first", describe(*this), to_string(tensor.strides));
  }
  return tensor.data;
}

void detail::check_leaf_count(std::size_t wanted, std::size_t given, Where where) {
  const Call call("with_leaves", where);
  if (wanted != given) refuse("the tree has {} leaves, but {} were given", wanted, given);
}

void detail::check_structure(bool same, std::string_view op, std::string_view what, Where where) {
  const Call call(op, where);
  if (!same) refuse("{} differ in a size, key or static value", what);
}

}  // namespace cotan
