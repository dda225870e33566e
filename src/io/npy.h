// NumPy's format for one array, wherever its bytes come from.
#pragma once

#include <functional>
#include <string>

#include "base/tensor.h"

namespace cotan::io {

/// Copies the next `count` bytes to `destination`, or throws.
using ReadBytes = std::function<void(void* destination, int64_t count)>;

/// The array in a stream of `size` bytes. Its memory is allocated only once the header agrees with that size.
Tensor read_npy(int64_t size, const ReadBytes& read);
/// Everything that goes before the row-major elements.
std::string npy_preamble(const Type& type);

}  // namespace cotan::io
