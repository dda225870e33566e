// Functions whose derivatives are given rather than derived.
#pragma once

#include "graph/op.h"

namespace cotan::ir {

/// Operands: (constants..., arguments...), which `body` maps to the results. The arguments and results are floats.
/// `rule` maps (operands..., results..., the arguments' tangents...) to the results' tangents.
struct CustomJvp final : Composite {
  GraphPtr body;
  GraphPtr rule;
  int constants;

  CustomJvp(GraphPtr body, GraphPtr rule, int constants)
      : body(std::move(body)), rule(std::move(rule)), constants(constants) {}
  std::string_view name() const override { return "custom_jvp"; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Values expand(std::span<const Value> operands) const override;
  /// Throws Error if the results depend on a constant that has a tangent.
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
  std::vector<GraphPtr> regions() const override { return {body, rule}; }
  OpPtr with_regions(std::span<const GraphPtr> regions) const override;
  bool has_effects() const override { return ir::has_effects(*body); }
};

/// The linear map that is given by its transpose. Operands: (constants..., tangents...).
/// `pullback` maps (constants..., the results' cotangents...) to the tangents' cotangents.
struct CustomTranspose final : Composite {
  GraphPtr pullback;
  int constants;

  CustomTranspose(GraphPtr pullback, int constants) : pullback(std::move(pullback)), constants(constants) {}
  std::string_view name() const override { return "custom_transpose"; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  /// The transpose of the pullback's derivative at zero, which for a linear pullback is its transpose.
  Values expand(std::span<const Value> operands) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
  std::vector<GraphPtr> regions() const override { return {pullback}; }
  OpPtr with_regions(std::span<const GraphPtr> regions) const override;
  /// The pullback's effects take place where it is transposed.
  bool has_effects() const override { return false; }
};

}  // namespace cotan::ir
