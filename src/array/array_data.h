// What an Array holds, and the library's way in to the public types.
#pragma once

#include <cotan/array.h>

#include "base/lists.h"
#include "base/tensor.h"
#include "graph/graph.h"

namespace cotan::gpu {
class Mirror;
}  // namespace cotan::gpu

namespace cotan::detail {

/// Identifies a trace. Its arrays keep it alive, so that no later trace can be taken for theirs.
using TraceToken = std::shared_ptr<const void>;

struct ArrayData {
  Tensor tensor;     ///< Of a symbolic array, only the type.
  TraceToken trace;  ///< Null for a concrete array.
  ir::ValueId value = -1;
  bool weak = false;  ///< Whether it stems from C++ scalars alone.

  // Worked out once, so that a call of an executable checks each buffer in a few comparisons.
  bool row_major = true;
  bool writable = false;
  std::uintptr_t begin = 0, end = 0;  ///< The span of addresses that it touches.
  gpu::Mirror* mirror = nullptr;      ///< Null unless it is on a device. The host's elements may then be stale.
};

struct Access {
  template <class Handle>
  static const auto& data(const Handle& handle) {
    return handle.data_;
  }
  static Array wrap(ArrayData data);
};

Array concrete(Tensor tensor, bool writable = true);
Array weakened(const Array& x);

// Each of these throws Error if the array holds nothing.

const ArrayData& data_of(const Array& x);
inline const Type& type_of(const Array& x) { return data_of(x).tensor.type; }
inline bool is_weak(const Array& x) { return data_of(x).weak; }
std::vector<Type> types_of(std::span<const Array> arrays);
/// "f32[2,3]"
inline std::string describe(const Array& x) { return to_string(type_of(x)); }
/// "f32[2,3], i32[]"
std::string describe(std::span<const Array> arrays);
/// Also throws if the array is symbolic. It is for the type, strides and address, and not for reading elements.
const Tensor& layout_of(const Array& x);
/// The same, with the elements fetched from any device.
const Tensor& tensor_of(const Array& x);
/// The value of a concrete, real array of rank 0.
std::optional<Scalar> scalar_of(const Array& x);

/// The first `count` arrays, and the rest.
std::pair<Arrays, Arrays> split_at(const Arrays& arrays, std::size_t count);

}  // namespace cotan::detail
