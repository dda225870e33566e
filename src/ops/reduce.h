// Reductions over axes, in the order that docs/numerics.md defines.
#pragma once

#include "graph/op.h"
#include "ops/elementwise.h"
#include "ops/ops.h"

namespace cotan::ir {

/// The element that changes nothing: -0 for a float sum, -infinity or the lowest integer for a maximum.
Scalar identity(Reduction kind, DType dtype);
/// The op that combines two elements.
Opcode opcode_of(Reduction kind);

/// `all` and `any` take bool, and the others numbers. Reducing nothing gives the identity, but +0 for a sum.
struct Reduce final : Primitive {
  Reduction kind;
  Axes axes;  ///< Increasing; dropped from the result.

  Reduce(Reduction kind, Axes axes) : kind(kind), axes(std::move(axes)) {}
  std::string_view name() const override;
  Formula formula() const override { return Formula::reduction; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

}  // namespace cotan::ir
