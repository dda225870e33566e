#include "ops/join.h"

#include "ops/support.h"
#include "ops/view.h"

namespace cotan::ir {
namespace {

/// The mask of the result's elements that a pad takes from its operand.
Value inside(const Pad& op, Builder& builder, const Shape& operand) {
  const Value yes = full(builder, {boolean, operand}, Scalar::from_int(boolean, 1));
  return pad(yes, zeros(builder, {boolean, {}}), op.start, op.step, op.shape);
}

}  // namespace

// Pad

std::string Pad::attributes() const {
  return fmt::format("start={} step={} shape={}", to_string(start), to_string(step), to_string(shape));
}

Types Pad::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 2);
  const Type& x = operands[0];
  if (operands[1] != Type{x.dtype, {}}) fail("pad: cannot pad {} with {}", to_string(x), to_string(operands[1]));
  if (!window_fits(start, step, x.shape, shape) || std::ranges::any_of(step, [](int64_t s) { return s < 0; })) {
    fail("pad: {} does not fit at {}", to_string(x), attributes());
  }
  return {{x.dtype, shape}};
}

Tensors Pad::evaluate(std::span<const Tensor> operands) const {
  const Tensor result = operands[1].view(shape, Strides(shape.size(), 0)).copy();
  copy_elements(operands[0], window_of(result, start, step, operands[0].type.shape));
  return {result};
}

void Pad::transpose(Transposition& t) const {
  const Value cotangent = t.cotangent();
  t.add(0, slice(cotangent, start, step, t.type(0).shape));
  if (!t.is_linear(1)) return;
  const Value border = select(inside(*this, *cotangent.builder, t.type(0).shape), 0, cotangent);
  t.add(1, reduce(Reduction::sum, border, range(0, shape.size())));
}

Batches Pad::batch(std::span<const Batch> operands, int64_t size) const {
  const Value x = with_batch_axis(operands[0], size);
  const Batch fill = operands[1];
  const Shape whole = prepended(size, shape);
  const auto padded = [&](Value with) { return pad(x, with, prepended(0, start), prepended(1, step), whole); };
  if (!fill.batched) return {{padded(fill.value), true}};

  const Value from_x = with_batch_axis({inside(*this, *x.builder, sublist(x.shape(), 1))}, size);
  const Value fills = broadcast(fill.value, whole, {0});
  return {{select(from_x, padded(zeros(*x.builder, {x.dtype(), {}})), fills), true}};
}

Value pad(Value x, Value fill, Shape start, Shape step, Shape shape) {
  const auto op = std::make_shared<Pad>(std::move(start), std::move(step), std::move(shape));
  const std::array operands{x, fill};
  return op->infer(types_of(operands)).front() == x.type() ? x : op->apply(operands);
}

// Concatenate

std::string Concatenate::attributes() const { return fmt::format("axis={}", axis); }

Types Concatenate::infer(std::span<const Type> operands) const {
  require_at_least(*this, operands, 1);
  require_axes(*this, {axis}, operands[0]);
  Type result = operands[0];
  for (const Type& part : operands.subspan(1)) {
    Type expected = result;
    if (part.rank() == result.rank()) expected.shape[axis] = part.shape[axis];
    if (part != expected) {
      fail("concatenate: cannot join {} and {} along axis {}", to_string(operands[0]), to_string(part), axis);
    }
    result.shape[axis] += part.shape[axis];
    element_count(result.shape);
  }
  return {result};
}

Tensors Concatenate::evaluate(std::span<const Tensor> operands) const {
  Type type = operands[0].type;
  for (const Tensor& part : operands.subspan(1)) type.shape[axis] += part.type.shape[axis];
  const Tensor result = Tensor::allocate(type);
  int64_t start = 0;
  for (const Tensor& part : operands) {
    copy_elements(part, result.view(part.type.shape, result.strides, start * result.strides[axis]));
    start += part.type.shape[axis];
  }
  return {result};
}

void Concatenate::transpose(Transposition& t) const {
  int64_t start = 0;
  for (int part = 0; part < t.operand_count(); ++part) {
    const int64_t extent = t.type(part).shape[axis];
    t.add(part, slice_axis(t.cotangent(), axis, start, extent));
    start += extent;
  }
}

Batches Concatenate::batch(std::span<const Batch> operands, int64_t size) const {
  return {{concatenate(with_batch_axis(operands, size), axis + 1), true}};
}

Value concatenate(std::span<const Value> parts, int axis) {
  if (parts.size() == 1 && axis >= 0 && axis < parts[0].rank()) return parts[0];
  return emit<Concatenate>(parts, axis);
}

}  // namespace cotan::ir
