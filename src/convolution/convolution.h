// Convolution, in the sense of neural networks: the kernel is not reversed.
#pragma once

#include "convolution/window.h"

namespace cotan::ir {

/// Of (x [batch, spatial..., groups * in], kernel [window..., in, groups * out]), giving [batch, positions...,
/// groups * out]. Each result is a contraction over (window..., in), in which padding is zeros.
struct Convolution final : Composite {
  Window window;  ///< Its sizes are the kernel's.
  int64_t groups;

  /// The operands are [in, spatial..., batch] and [in, window..., out] instead, and the sum is over (in, window...).
  /// That is how the gradient of a kernel finds them, with a batch as its features. It has one group.
  bool features_first;

  Convolution(Window window, int64_t groups, bool features_first = false)
      : window(std::move(window)), groups(groups), features_first(features_first) {}
  std::string_view name() const override { return "convolution"; }
  Formula formula() const override { return Formula::convolution; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Values expand(std::span<const Value> operands) const override;
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

/// The window takes its sizes from the kernel.
Value convolution(Value x, Value kernel, Window window, int64_t groups);
Value convolution_of_features_first(Value x, Value kernel, Window window);
/// [groups * n, ..., c] as [n, ..., groups * c].
Value groups_to_features(Value x, int64_t groups);

}  // namespace cotan::ir
