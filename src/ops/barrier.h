// Hiding from the compiler that values are ones it already has.
#pragma once

#include "graph/op.h"

namespace cotan::ir {

/// Its results are its operands. Work on them is not shared with the same work on the operands.
struct Barrier final : Primitive {
  std::string_view name() const override { return "barrier"; }
  Types infer(std::span<const Type> operands) const override { return {operands.begin(), operands.end()}; }
  Tensors evaluate(std::span<const Tensor> operands) const override { return {operands.begin(), operands.end()}; }
  Tangents jvp(Primals& /*p*/, std::span<const Tangent> tangents) const override {
    return {tangents.begin(), tangents.end()};
  }
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

Value barrier(Value x);

}  // namespace cotan::ir
