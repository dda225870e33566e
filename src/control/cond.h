// The choice of one among several branches.
#pragma once

#include "graph/op.h"
#include "transform/split.h"

namespace cotan::ir {

/// Operands: (an i32 scalar index, arguments...). Results: those of the branch at that index, which is clamped.
/// Every branch takes the arguments, and all give the same types.
struct Cond final : Primitive {
  std::vector<GraphPtr> branches;

  explicit Cond(std::vector<GraphPtr> branches) : branches(std::move(branches)) {}
  std::string_view name() const override { return "cond"; }
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
  std::vector<GraphPtr> regions() const override { return branches; }
  OpPtr with_regions(std::span<const GraphPtr> regions) const override;
  std::optional<Stages> separate(std::span<const Staged> operands, const Mask& transient) const override;
  std::optional<Pruned> prune(const Mask& used) const override;
};

Values cond(Value index, std::vector<GraphPtr> branches, std::span<const Value> arguments);
/// One step of a loop's `body` on (constants..., carries...) if `active`, and otherwise the carries as they are.
Values step_if(Value active, const GraphPtr& body, std::span<const Value> inputs);

}  // namespace cotan::ir
