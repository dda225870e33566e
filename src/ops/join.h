// The primitives that lay several operands out in one result.
#pragma once

#include "ops/linear.h"

namespace cotan::ir {

/// Of (x, rank-0 fill): result[start + step * i] = x[i], and the fill elsewhere. Steps are positive, and x lies wholly
/// inside the result.
struct Pad final : LinearPrimitive {
  Shape start;
  Shape step;
  Shape shape;

  Pad(Shape start, Shape step, Shape shape) : start(std::move(start)), step(std::move(step)), shape(std::move(shape)) {}
  std::string_view name() const override { return "pad"; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

/// One or more operands, end to end along `axis`.
struct Concatenate final : LinearPrimitive {
  int axis;

  explicit Concatenate(int axis) : axis(axis) {}
  std::string_view name() const override { return "concatenate"; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

}  // namespace cotan::ir
