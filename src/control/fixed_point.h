// Iterating to a fixed point, which is differentiated by the implicit function theorem rather than step by step.
#pragma once

#include "graph/op.h"

namespace cotan::ir {

/// When an iteration has converged.
enum class Criterion : std::uint8_t {
  /// No element changes by more than atol + rtol |element|, or the changes have stalled at the largest's rounding.
  each_element,
  /// No element changes by more than rtol times the largest magnitude.
  largest_element,
  /// The last unknown is the body's own verdict on the others as it got them, and is at most 0.
  verdict,
};

struct Convergence {
  Criterion criterion = Criterion::each_element;
  double rtol;
  double atol;
  int64_t max_steps;
  int lane_axes = 0;  ///< The leading axes that number independent problems, each of which converges on its own.
};

/// Operands: (constants..., a guess at each unknown...), which `body` maps to better guesses. Results: the unknowns x
/// with x = body(constants, x), or NaN if the iteration does not converge.
///
/// The tangent dx = A dx + B dconstants is such a fixed point too, and so is the cotangent.
struct FixedPoint final : Composite {
  GraphPtr body;
  int constants;
  Convergence convergence;

  FixedPoint(GraphPtr body, int constants, Convergence convergence)
      : body(std::move(body)), constants(constants), convergence(convergence) {}
  std::string_view name() const override { return "fixed_point"; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Values expand(std::span<const Value> operands) const override;
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
  std::vector<GraphPtr> regions() const override { return {body}; }
  OpPtr with_regions(std::span<const GraphPtr> regions) const override;
};

}  // namespace cotan::ir
