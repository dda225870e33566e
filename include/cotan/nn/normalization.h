// Normalising layers. Each has a "weight" [features], at first 1, and gives the type of its input.
#pragma once

#include <cotan/nn/scope.h>

namespace cotan::nn {

/// (x - mean) / sqrt(variance + epsilon) * weight + bias, by the mean and the biased variance along the last axis.
struct LayerNorm {
  double epsilon = 1e-5;
  bool affine = true;  ///< Whether it has parameters at all.
  bool bias = true;

  Array operator()(const Scope& scope, const Operand& x) const;
};

/// x / sqrt(mean(x * x) + epsilon) * weight, along the last axis.
struct RmsNorm {
  double epsilon = 1e-6;
  bool affine = true;

  Array operator()(const Scope& scope, const Operand& x) const;
};

/// Normalises each feature over all the other axes. Inference uses the buffers "running_mean" and "running_var".
/// Training uses the batch's own statistics, and moves the buffers towards its mean and its unbiased variance.
struct BatchNorm {
  double momentum = 0.1;  ///< The weight of the new batch.
  double epsilon = 1e-5;
  bool affine = true;

  Array operator()(const Scope& scope, const Operand& x) const;
};

}  // namespace cotan::nn
