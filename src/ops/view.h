// The primitives that re-index one operand.
#pragma once

#include "ops/linear.h"

namespace cotan::ir {

/// Operand axis i becomes result axis `axes[i]`, whose extent it has unless its own is 1. `axes` increases.
struct Broadcast final : LinearPrimitive {
  Shape shape;
  Axes axes;

  Broadcast(Shape shape, Axes axes) : shape(std::move(shape)), axes(std::move(axes)) {}
  std::string_view name() const override { return "broadcast"; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

/// The same elements in row-major order.
struct Reshape final : LinearPrimitive {
  Shape shape;

  explicit Reshape(Shape shape) : shape(std::move(shape)) {}
  std::string_view name() const override { return "reshape"; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

/// Result axis i is operand axis `permutation[i]`.
struct Transpose final : LinearPrimitive {
  Axes permutation;

  explicit Transpose(Axes permutation) : permutation(std::move(permutation)) {}
  std::string_view name() const override { return "transpose"; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

/// result[i] = x[start + step * i]. A step is not zero, and a negative one reverses.
struct Slice final : LinearPrimitive {
  Shape start;
  Shape step;
  Shape shape;

  Slice(Shape start, Shape step, Shape shape)
      : start(std::move(start)), step(std::move(step)), shape(std::move(shape)) {}
  std::string_view name() const override { return "slice"; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

/// Whether the elements start + step * i, for each i in `window`, all lie inside `whole`, and no step is zero.
bool window_fits(const Shape& start, const Shape& step, const Shape& window, const Shape& whole);
/// Those elements of `x`, as a view.
Tensor window_of(const Tensor& x, const Shape& start, const Shape& step, const Shape& window);

}  // namespace cotan::ir
