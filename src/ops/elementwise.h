// The elementwise primitives. Operands have one shape, and one type unless stated.
#pragma once

#include "graph/op.h"
#include "ops/function.h"

namespace cotan::ir {

enum class Opcode : std::uint8_t {
  add,  ///< Integers wrap, here and below.
  subtract,
  multiply,
  divide,     ///< Integers truncate; x / 0 has all bits set, and MIN / -1 is MIN.
  remainder,  ///< Integers only, with the dividend's sign; x % 0 is x, and MIN % -1 is 0.
  negate,
  abs,
  maximum,  ///< NaN wins, and +0 is above -0.
  minimum,
  fma,  ///< Floats only, as are the next four.
  sqrt,
  floor,
  ceil,
  rint,   ///< To the nearest integer, ties to even.
  equal,  ///< Comparisons give bool. With a NaN, only not_equal holds.
  not_equal,
  less,
  less_equal,
  bit_and,  ///< Bool and integers.
  bit_or,
  bit_xor,
  bit_not,
  shift_left,   ///< The count is read as unsigned; from the type's width up, every bit is shifted out.
  shift_right,  ///< Arithmetic if the type is signed.
  select,       ///< (bool condition, if true, if false)
  convert,      ///< Float to integer truncates and saturates, NaN giving 0; integers wrap; to bool is != 0.
  bitcast,      ///< Between types of one size, bool excepted.
};

std::string_view name_of(Opcode opcode);

/// Of the arithmetic opcodes, bool has none: it takes comparisons, bit_and to bit_not, select and convert.
struct Elementwise final : Primitive {
  Opcode opcode;
  DType target;  ///< The result's type for convert and bitcast; the other opcodes ignore it.

  explicit Elementwise(Opcode opcode, DType target = f32) : opcode(opcode), target(target) {}
  std::string_view name() const override { return name_of(opcode); }
  bool equals(const Op& other) const override;
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

/// The reference evaluation on one element.
Scalar evaluate(Opcode opcode, DType result, std::span<const Scalar> operands);

/// `rarely(condition, usual, x)` is `select(condition, fallback(x), usual)`, with the promise that the condition seldom
/// holds, so that a backend keeps `fallback` out of line. All of `usual`, `x` and the result have one type.
struct Rarely final : ElementwiseComposite {
  std::string_view fallback_name;
  Value (*fallback)(Value x);

  Rarely(std::string_view fallback_name, Value (*fallback)(Value)) : fallback_name(fallback_name), fallback(fallback) {}
  std::string_view name() const override { return "rarely"; }
  std::string attributes() const override { return std::string(fallback_name); }
  bool equals(const Op& other) const override;
  Types infer(std::span<const Type> operands) const override;
  Values expand(std::span<const Value> operands) const override;
};

}  // namespace cotan::ir
