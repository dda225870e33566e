// A reduction over each position of a window.
#pragma once

#include "convolution/window.h"
#include "ops/ops.h"

namespace cotan::ir {

/// The window slides along the axes from `first`. Its elements are reduced in row-major order, and padding is the
/// reduction's identity.
struct Pool final : Composite {
  Reduction kind;
  Window window;
  int first;

  Pool(Reduction kind, Window window, int first) : kind(kind), window(std::move(window)), first(first) {}
  std::string_view name() const override { return "pool"; }
  Formula formula() const override { return Formula::pooling; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Values expand(std::span<const Value> operands) const override;
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

Value pool(Reduction kind, Value x, Window window, int first);

}  // namespace cotan::ir
