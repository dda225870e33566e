// Batch normalisation: (x - mean) / sqrt(variance + epsilon) * scale + offset, with one of each for every feature.
#pragma once

#include "graph/op.h"

namespace cotan::ir {

/// Of (x, scale, offset, mean, variance), giving the normalised x. In training it takes only the first three, and also
/// gives the mean and the biased variance over all axes but `axis`.
struct BatchNorm final : Composite {
  int axis;
  double epsilon;
  bool is_training;

  BatchNorm(int axis, double epsilon, bool is_training) : axis(axis), epsilon(epsilon), is_training(is_training) {}
  std::string_view name() const override { return is_training ? "batch_norm_training" : "batch_norm_inference"; }
  Formula formula() const override {
    return is_training ? Formula::batch_norm_training : Formula::batch_norm_inference;
  }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Values expand(std::span<const Value> operands) const override;
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
};

/// In training if it is given three operands.
Values batch_norm(std::span<const Value> operands, int axis, double epsilon);

}  // namespace cotan::ir
