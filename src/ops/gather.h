// Reading at indices computed at run time.
#pragma once

#include "ops/linear.h"

namespace cotan::ir {

/// Of (x, i_0 .. i_{k-1}). The k >= 1 integer arrays have one shape J and index axes [axis, axis + k) of x, which J
/// replaces in the result. Each index clamps to [0, extent - 1].
struct Gather final : LinearPrimitive {
  int axis;

  explicit Gather(int axis) : axis(axis) {}
  std::string_view name() const override { return "gather"; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

/// The integer `index`, clamped to [0, highest] by its mathematical value.
int64_t clamp_index(Scalar index, int64_t highest);

}  // namespace cotan::ir
