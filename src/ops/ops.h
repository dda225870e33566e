// Arithmetic on graph values: one function per op. They are strict, with no implicit broadcasting or promotion, and
// throw Error on a mismatch. Views and conversions that would change nothing add no node.
#pragma once

#include <concepts>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "base/tensor.h"
#include "graph/builder.h"

namespace cotan::ir {

enum class Opcode : std::uint8_t;
enum class Reduction : std::uint8_t { sum, product, maximum, minimum, all, any };

// Sources.

/// Shares the tensor's storage if it is row-major and owned, so that storage must not change afterwards.
Value constant(Builder& builder, Tensor value);
Value full(Builder& builder, Type type, Scalar value);
Value full_like(Value like, double value);
Value zeros(Builder& builder, Type type);
/// Each element is its own index along `axis`.
Value iota(Builder& builder, Type type, int axis);
/// The element of `x`, if `x` is one constant repeated.
std::optional<Scalar> splat_of(Value x);

// Elementwise ops: see ops/elementwise.h.

/// A value, or a C++ number that takes the type of the value beside it.
class Operand {
 public:
  Operand(Value value) : content_(value) {}
  Operand(std::floating_point auto number) : content_(static_cast<double>(number)) {}
  Operand(std::integral auto number) : content_(static_cast<int64_t>(number)) {}

  const Value* value() const { return std::get_if<Value>(&content_); }
  /// The value, or the number filling the type of `other`.
  Value like(Value other) const;

 private:
  std::variant<Value, double, int64_t> content_;
};

/// Any opcode but convert and bitcast.
Value elementwise(Opcode opcode, std::span<const Value> operands);

Value operator+(Operand a, Operand b);
Value operator-(Operand a, Operand b);
Value operator*(Operand a, Operand b);
Value operator/(Operand a, Operand b);
Value operator&(Operand a, Operand b);
Value operator|(Operand a, Operand b);
Value operator^(Operand a, Operand b);
Value operator<<(Operand a, Operand b);
Value operator>>(Operand a, Operand b);
Value operator-(Value x);
Value operator~(Value x);

Value remainder(Operand a, Operand b);
Value maximum(Operand a, Operand b);
Value minimum(Operand a, Operand b);
Value fma(Operand a, Operand b, Operand c);
Value sqrt(Value x);
Value abs(Value x);
Value floor(Value x);
Value ceil(Value x);
Value rint(Value x);

Value equal(Operand a, Operand b);
Value not_equal(Operand a, Operand b);
Value less(Operand a, Operand b);
Value less_equal(Operand a, Operand b);
/// At least one of the branches is a Value.
Value select(Value condition, Operand if_true, Operand if_false);

Value convert(Value x, DType dtype);
Value bitcast(Value x, DType dtype);
/// `name` must outlive the graph.
Value rarely(Value condition, Value usual, Value x, std::string_view name, Value (*fallback)(Value x));

// Elementwise composites for derivative rules. They take floats, and their derivatives keep the same guards.

/// `x`, with a zero derivative.
Value stop_gradient(Value x);
/// a * b, but 0 wherever either is 0, even against an infinity or a NaN.
Value multiply_zero_wins(Value a, Value b);
/// The same where only a zero in `a` wins, which saves a comparison.
Value multiply_left_zero_wins(Value a, Value b);
/// a / b, but 0 wherever `a` is 0, even against a zero or a NaN.
Value divide_zero_wins(Value a, Value b);

// Views: see ops/view.h and ops/join.h.

Value broadcast(Value x, Shape shape, Axes axes);
/// The operands of the `broadcast` that gave `x`, if one did.
struct Repeated {
  Value source;
  Axes axes;
};
std::optional<Repeated> as_repeated(Value x);
Value reshape(Value x, Shape shape);
Value transpose(Value x, Axes permutation);
/// Axis `from` becomes axis `to`; the others keep their order.
Value move_axis(Value x, int from, int to);
Value slice(Value x, Shape start, Shape step, Shape shape);
/// The `count` elements start, start + step, ... along one axis.
Value slice_axis(Value x, int axis, int64_t start, int64_t count, int64_t step = 1);
Value pad(Value x, Value fill, Shape start, Shape step, Shape shape);
Value concatenate(std::span<const Value> parts, int axis);

// Sums: see ops/reduce.h and ops/contract.h.

Value reduce(Reduction kind, Value x, Axes axes);
/// Repeats `x`, the result of a reduction over `axes`, back to `shape`.
Value unreduce(Value x, const Shape& shape, const Axes& axes);
/// The i64 index of the first NaN along `axis`, or else of the first smallest element. The axis must not be empty.
Value argmin(Value x, int axis);
Value argmax(Value x, int axis);
/// Returns the operands' type, and accumulates in it, or in f32 if it is narrower.
Value contract(Value a, Value b, Axes lhs_batch, Axes rhs_batch, Axes lhs_summed, Axes rhs_summed);

// Indexing: see ops/gather.h, ops/scatter.h and ops/dynamic_slice.h.

Value gather(Value x, std::span<const Value> indices, int axis);
Value scatter_add(Value x, Value updates, std::span<const Value> indices, int axis);
Value dynamic_slice(Value x, std::span<const Value> starts, Shape shape);
Value dynamic_update_slice(Value x, Value update, std::span<const Value> starts);

}  // namespace cotan::ir
