// Updating an array at indices computed at run time.
#pragma once

#include "graph/op.h"
#include "ops/ops.h"

namespace cotan::ir {

/// How an update joins the element that is there. Without one, it takes its place.
using Combiner = std::optional<Reduction>;

/// Of (x, updates, i_0 .. i_{k-1}), where the updates have the type that Gather would give. They are applied to x one
/// at a time, in row-major order of the indices, which clamp. The sum is the transpose of Gather.
struct Scatter final : Primitive {
  Combiner combiner;
  int axis;
  bool is_distinct;  ///< A promise that no two indices are the same, which spares derivatives finding the last.

  Scatter(Combiner combiner, int axis, bool is_distinct = false)
      : combiner(combiner), axis(axis), is_distinct(is_distinct) {}
  std::string_view name() const override;
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  bool update(std::span<const Tensor> operands) const override;
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

Value scatter(const Scatter& op, Value x, Value updates, std::span<const Value> indices);
/// The position of each element of `shape` in row-major order.
Value flat_iota(Builder& builder, const Shape& shape);

}  // namespace cotan::ir
