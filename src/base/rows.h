// Walking strided tensors in step, so that the work on elements is a plain loop over one row.
#pragma once

#include <array>
#include <span>

#include "base/tensor.h"

namespace cotan {

/// A run of elements from each of up to four tensors.
struct Row {
  static constexpr std::size_t kMaxTensors = 4;

  int64_t length = 1;
  std::array<std::byte*, kMaxTensors> first{};
  std::array<int64_t, kMaxTensors> step{};  ///< In bytes.

  std::byte* address(std::size_t tensor, int64_t i) const { return first[tensor] + i * step[tensor]; }
};
using RowKernel = void (*)(Row row);

/// Calls `kernel` on rows that cover `tensors`, which have one shape, in row-major order.
void for_each_row(std::span<const Tensor* const> tensors, RowKernel kernel);

}  // namespace cotan
