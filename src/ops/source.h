// The primitives without operands.
#pragma once

#include "graph/op.h"

namespace cotan::ir {

/// With no operand to differentiate or batch, a source never meets those rules.
class Source : public Primitive {
 public:
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const final;
  void transpose(Transposition& /*t*/) const final { not_linear(); }
  Batches batch(std::span<const Batch> operands, int64_t size) const final;
};

/// A splat is the broadcast of a rank-0 constant.
struct Constant final : Source {
  Tensor value;  ///< Row-major.

  explicit Constant(Tensor value) : value(std::move(value)) {}
  std::string_view name() const override { return "constant"; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  bool equals(const Op& other) const override;
};

/// Each element is its index along `axis`, converted to the element type.
struct Iota final : Source {
  Type type;
  int axis;

  Iota(Type type, int axis) : type(std::move(type)), axis(axis) {}
  std::string_view name() const override { return "iota"; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
};

/// Storage whose every element is written before it is read, so that compiled code need not fill it. The interpreter
/// gives zeros. It should stay beside its one use: sharing it, or hoisting it out of a loop, would force a copy.
struct Uninitialized final : Source {
  Type type;

  explicit Uninitialized(Type type) : type(std::move(type)) {}
  std::string_view name() const override { return "uninitialized"; }
  bool equals(const Op& /*other*/) const override { return false; }
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
};

Value uninitialized(Builder& builder, Type type);

}  // namespace cotan::ir
