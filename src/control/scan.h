// The loop of known length.
#pragma once

#include "graph/op.h"
#include "transform/split.h"

namespace cotan::ir {

/// Operands: (constants..., initial carries..., xs...). Results: (final carries..., ys...).
/// The body maps (constants..., carries..., a slice of each x...) to (carries..., a slice of each y...), along axis 0.
/// A reversed scan starts at the last slice, and its ys still line up with its xs.
struct Scan final : Primitive {
  GraphPtr body;
  int64_t length;
  int constants;
  int carries;
  bool reverse;

  Scan(GraphPtr body, int64_t length, int constants, int carries, bool reverse)
      : body(std::move(body)), length(length), constants(constants), carries(carries), reverse(reverse) {}
  std::string_view name() const override { return "scan"; }
  Formula formula() const override { return Formula::scan; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
  std::vector<GraphPtr> regions() const override { return {body}; }
  OpPtr with_regions(std::span<const GraphPtr> regions) const override;
  std::optional<Stages> separate(std::span<const Staged> operands, const Mask& transient) const override;
  std::optional<Pruned> prune(const Mask& used) const override;
};

OpPtr make_scan(GraphPtr body, int64_t length, int constants, int carries, bool reverse);

}  // namespace cotan::ir
