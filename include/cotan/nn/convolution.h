// Convolution and pooling layers, on [batch, spatial..., features] with any number of spatial axes.
#pragma once

#include <cotan/manipulation.h>
#include <cotan/nn/scope.h>

namespace cotan::nn {

/// One number for all the spatial axes, or one for each: `3` or `{3, 5}`.
struct Extents {
  Extents() = default;
  Extents(std::int64_t all) : values{all} {}
  Extents(std::initializer_list<std::int64_t> each) : values(each) {}
  Extents(Shape each) : values(std::move(each)) {}

  Shape values;
};

/// The padding that gives ceil(extent / stride) positions. An odd element goes at the end.
struct Same {};
inline constexpr Same same;

/// The zeros around a convolution's input: `1`, `{1, 2}` for two axes, `{Padding{2, 0}}` for unequal ends, or `same`.
struct ConvPadding {
  ConvPadding(std::int64_t all) : widths{{all, all}} {}
  ConvPadding(std::initializer_list<std::int64_t> each);
  ConvPadding(std::initializer_list<Padding> each) : widths(each) {}
  ConvPadding(std::vector<Padding> each) : widths(std::move(each)) {}
  ConvPadding(Same /*tag*/) : is_same(true) {}

  std::vector<Padding> widths;
  bool is_same = false;
};

/// `conv` with "weight" [kernel..., inputs / groups, features], plus "bias" [features].
struct Conv {
  std::int64_t features = 0;
  Extents kernel = {};
  Extents stride = 1;
  ConvPadding padding = 0;
  Extents dilation = 1;
  std::int64_t groups = 1;
  bool bias = true;
  Initializer weight_init = {}, bias_init = {};

  Array operator()(const Scope& scope, const Operand& x) const;
};

// A pool's stride defaults to its window, and its padding is at most half the window. In ceil mode a last window may
// hang over the padded end, if it starts before the input's own end.

/// The largest element of each window. Equal ones share the gradient.
struct MaxPool {
  Extents window = {};
  Extents stride = {};
  Extents padding = 0;
  Extents dilation = 1;
  bool ceil_mode = false;

  Array operator()(const Operand& x) const;
};

/// The mean of each window. What hangs over the padded end never counts.
struct AvgPool {
  Extents window = {};
  Extents stride = {};
  Extents padding = 0;
  bool ceil_mode = false;
  bool count_include_pad = true;  ///< Whether the padding counts, as zeros.

  Array operator()(const Operand& x) const;
};

/// The mean over the spatial axes: [batch, features].
Array global_avg_pool(const Operand& x);

}  // namespace cotan::nn
