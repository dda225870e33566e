// Concrete data: a typed, strided view of memory that may share in owning it.
#pragma once

#include <cstddef>
#include <memory>

#include "base/scalar.h"
#include "base/type.h"

namespace cotan {

struct Tensor {
  Type type;
  Strides strides;
  std::byte* data = nullptr;    ///< The element at index 0. A bool is one byte, 0 or 1.
  std::shared_ptr<void> owner;  ///< Null when the memory is the caller's.

  /// Uninitialised row-major storage, aligned to 64 bytes.
  static Tensor allocate(Type type);
  static Tensor of(Scalar value);

  bool is_row_major() const;
  /// This tensor if it is row-major, else a row-major copy.
  Tensor row_major() const;
  /// The element at `position` in row-major order.
  Scalar at(int64_t position) const;
  /// A row-major copy in new storage.
  Tensor copy() const;
  /// The same memory under another shape and strides, starting `offset` elements from `data`.
  Tensor view(Shape shape, Strides new_strides, int64_t offset = 0) const;
  /// The view whose axis i is this tensor's axis `permutation[i]`.
  Tensor permuted(const Axes& permutation) const;

  /// `data` as elements of the C++ type that holds `type.dtype`.
  template <class T>
  T* elements() const {
    return reinterpret_cast<T*>(data);
  }
};

/// Copies between tensors of one type that do not overlap.
void copy_elements(const Tensor& from, const Tensor& to);
/// Nested lists, with the middle of a large tensor left out.
std::string to_string(const Tensor& tensor);

}  // namespace cotan
