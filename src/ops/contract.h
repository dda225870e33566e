// The general contraction: every matrix product, dot product and outer product.
#pragma once

#include "graph/op.h"

namespace cotan::ir {

/// The result's axes are the batch axes, the free axes of lhs, then those of rhs. The operands have one numeric type.
/// Summed axes flatten in the order listed; docs/numerics.md defines the order of the sum.
struct Contract final : Primitive {
  Axes lhs_batch;
  Axes rhs_batch;
  Axes lhs_summed;
  Axes rhs_summed;
  DType accumulator;
  DType result;

  Contract(Axes lhs_batch, Axes rhs_batch, Axes lhs_summed, Axes rhs_summed, DType accumulator, DType result)
      : lhs_batch(std::move(lhs_batch)),
        rhs_batch(std::move(rhs_batch)),
        lhs_summed(std::move(lhs_summed)),
        rhs_summed(std::move(rhs_summed)),
        accumulator(accumulator),
        result(result) {}
  std::string_view name() const override { return "contract"; }
  Formula formula() const override { return Formula::contraction; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

/// The op itself, or the real one whose axes a complex contraction has; null for any other op.
const Contract* contraction_in(const Op& op);

}  // namespace cotan::ir
