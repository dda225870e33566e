// Reading and replacing a block whose position is computed at run time.
#pragma once

#include "ops/linear.h"

namespace cotan::ir {

/// Of (x, one rank-0 integer start per axis). Each start clamps so that the block lies inside x.
struct DynamicSlice final : LinearPrimitive {
  Shape shape;

  explicit DynamicSlice(Shape shape) : shape(std::move(shape)) {}
  std::string_view name() const override { return "dynamic_slice"; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

/// Of (x, update, one rank-0 integer start per axis): x with that block replaced. Starts clamp in the same way.
struct DynamicUpdateSlice final : LinearPrimitive {
  std::string_view name() const override { return "dynamic_update_slice"; }
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  bool update(std::span<const Tensor> operands) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

/// `x` with `block` added to the window at `starts`.
Value add_to_window(Value x, Value block, std::span<const Value> starts);

}  // namespace cotan::ir
