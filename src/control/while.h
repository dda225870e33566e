// The loop that runs until a condition fails.
#pragma once

#include "graph/op.h"

namespace cotan::ir {

/// For each carry, which it was of the loop that reverse mode divided into a While and a Sweeps. It tells
/// control/tapes.h that two carries are equal at every step, and has no bearing on results. It may be empty.
using Origins = std::vector<int>;
constexpr int kNoOrigin = -1;

/// Operands: (constants..., initial carries...). Results: the final carries.
/// Both regions take (constants..., carries...). The condition gives one bool scalar, and the body the next carries.
struct While final : Primitive {
  GraphPtr condition;
  GraphPtr body;
  int constants;
  Origins origins;  ///< The last carry has none if it counts the steps for that Sweeps.

  While(GraphPtr condition, GraphPtr body, int constants, Origins origins = {})
      : condition(std::move(condition)), body(std::move(body)), constants(constants), origins(std::move(origins)) {}
  std::string_view name() const override { return "while"; }
  Formula formula() const override { return Formula::scan; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
  /// `separate` leaves the linear part to a Sweeps.
  void transpose(Transposition& /*t*/) const override { not_linear(); }
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
  std::vector<GraphPtr> regions() const override { return {condition, body}; }
  OpPtr with_regions(std::span<const GraphPtr> regions) const override;
  std::optional<Stages> separate(std::span<const Staged> operands, const Mask& transient) const override;
  std::optional<Pruned> prune(const Mask& used) const override;
};

OpPtr make_while(GraphPtr condition, GraphPtr body, int constants, Origins origins = {});
/// The origins of the carries that are `kept`.
Origins kept_origins(const Origins& origins, const Mask& kept);

using Advance = std::function<Values(const Values& carries, const Values& extra)>;
/// `loop` with `extra` carries after its own, whose next values `advance` gives.
OpPtr with_carries(const While& loop, const Types& extra, const Advance& advance, Origins origins = {});

/// Builds a While along with its regions, so that nobody has to count operands.
class WhileLoop {
 public:
  explicit WhileLoop(Builder& outer) : outer_(outer) {}

  /// Where both the condition and the next carries are built. The effects belong to the latter.
  Builder& body() { return body_; }

  // Each takes values outside the loop and returns what the body sees of them. They may be called in any order.
  Value constant(Value value) { return enter(value, false); }
  Value carry(Value initial) { return enter(initial, true); }
  Values constants(std::span<const Value> values);
  Values carries(std::span<const Value> initial);

  /// Appends the loop, given the next value of each carry in the order they were made, and returns the final ones.
  Values finish(Value condition, std::span<const Value> next);

 private:
  Value enter(Value value, bool carried);

  Builder& outer_;
  Builder body_;
  Values operands_;
  Mask carried_;
};

}  // namespace cotan::ir
