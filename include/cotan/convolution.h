// Convolution, pooling and batch normalisation. Arrays are [batch, spatial..., features], with any number of spatial
// axes.
#pragma once

#include <cotan/manipulation.h>
#include <cotan/tree.h>

namespace cotan {

/// How a window moves. Each list has one entry for each spatial axis, one for all, or none for its default.
struct WindowOptions {
  Shape strides = {};                 ///< By default 1 for a convolution, and the window itself for a pool.
  std::vector<Padding> padding = {};  ///< It may be negative, which cuts.
  Shape dilation = {};                ///< The distance between the window's elements.
  Shape input_dilation = {};          ///< The same for the input's, as in a transposed convolution.
};

/// result[n, p..., o] = the sum of x[n, p * stride + k * dilation..., i] * kernel[k..., i, o], so the kernel is not
/// reversed. With `groups`, each part of the features feeds only its part of the outputs, and `i` counts within it.
Array conv(const Operand& x, const Array& kernel, const WindowOptions& options = {}, std::int64_t groups = 1);

/// The largest element, or the mean, of each window of shape `window`. Padding counts for neither.
Array max_pool(const Operand& x, const Shape& window, const WindowOptions& options = {});
Array avg_pool(const Operand& x, const Shape& window, const WindowOptions& options = {});

struct BatchNormOptions {
  int axis = -1;  ///< Of the features. The other arguments are vectors along it.
  double epsilon = 1e-5;
};

/// (x - mean) / sqrt(variance + epsilon) * scale + offset.
Array batch_norm(const Operand& x, const Array& scale, const Array& offset, const Array& mean, const Array& variance,
                 const BatchNormOptions& options = {});

struct BatchNormResult {
  Array result, mean, variance;
};
COTAN_TREE(BatchNormResult, result, mean, variance)
/// The same by the mean and the biased variance of `x` itself, over all its other axes.
BatchNormResult batch_norm_training(const Operand& x, const Array& scale, const Array& offset,
                                    const BatchNormOptions& options = {});

}  // namespace cotan
