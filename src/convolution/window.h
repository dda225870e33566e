// A window that slides along some axes, as convolution and pooling have it.
#pragma once

#include "graph/op.h"

namespace cotan::ir {

/// How a window moves along one axis. The input is first spread out by `input_dilation`, then padded at its ends, where
/// a negative amount cuts.
struct Slide {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t low = 0;
  int64_t high = 0;
  int64_t dilation = 1;  ///< The distance between the window's elements.
  int64_t input_dilation = 1;

  /// From the window's first element to its last.
  int64_t span() const { return spread_extent(size, dilation); }
  int64_t padded_extent(int64_t extent) const { return spread_extent(extent, input_dilation) + low + high; }
  /// The places that the window takes along an axis of `extent`.
  int64_t positions(int64_t extent) const;
  bool operator==(const Slide&) const = default;

  static int64_t spread_extent(int64_t extent, int64_t by) { return extent == 0 ? 0 : (extent - 1) * by + 1; }
};
using Window = std::vector<Slide>;

std::string to_string(const Window& window);
/// `shape` with the window's positions along the axes from `first`. Throws Error, naming `op`, for a senseless window.
Shape slid_shape(std::string_view op, const Shape& shape, int first, const Window& window);

/// `x`, spread out and padded with the scalar `fill` along the axes from `first`.
Value pad_for(const Window& window, Value x, Value fill, int first);
/// The same, with those axes replaced by the window's positions and then its elements. Nothing is copied for it.
Value windows_of(const Window& window, Value x, Value fill, int first);

}  // namespace cotan::ir
