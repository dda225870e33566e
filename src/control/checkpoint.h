// Trading time for memory in reverse mode.
#pragma once

#include "graph/op.h"

namespace cotan::ir {

/// Its body, applied to its operands. Reverse mode keeps only those, and runs the body again behind a barrier.
struct Checkpoint final : Composite {
  GraphPtr body;

  explicit Checkpoint(GraphPtr body) : body(std::move(body)) {}
  std::string_view name() const override { return "checkpoint"; }
  Types infer(std::span<const Type> operands) const override;
  Values expand(std::span<const Value> operands) const override;
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
  std::vector<GraphPtr> regions() const override { return {body}; }
  OpPtr with_regions(std::span<const GraphPtr> regions) const override;
  std::optional<Stages> separate(std::span<const Staged> operands, const Mask& transient) const override;
  std::optional<Pruned> prune(const Mask& used) const override;
};

/// Appends `body` as a checkpoint. Without operands there is nothing to differentiate, and it is appended as it is.
Values checkpoint(Builder& builder, const GraphPtr& body, std::span<const Value> operands);

}  // namespace cotan::ir
