// Printing from inside a program.
#pragma once

#include "graph/op.h"

namespace cotan::ir {

/// Writes a line to standard error: `format`, with an operand in place of each "{}". It has no results.
struct Print final : Primitive {
  std::string format;
  Mask paired;  ///< The operands that stand for complex arrays, as floats with a last axis of 2. It may be empty.

  explicit Print(std::string format, Mask paired = {}) : format(std::move(format)), paired(std::move(paired)) {}
  std::string_view name() const override { return "debug_print"; }
  std::string attributes() const override { return '"' + format + '"'; }
  bool has_effects() const override { return true; }
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  Tangents jvp(Primals& /*p*/, std::span<const Tangent> /*tangents*/) const override { return {}; }
  void transpose(Transposition& /*t*/) const override { not_linear(); }
  Batches batch(std::span<const Batch> operands, int64_t size) const override;

  /// The operands may have any strides. Lines from several threads do not mix.
  void print(std::span<const Tensor> operands) const;
};

}  // namespace cotan::ir
