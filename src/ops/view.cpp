#include "ops/view.h"

#include "ops/dynamic_slice.h"
#include "ops/support.h"

namespace cotan::ir {

// Broadcast

std::string Broadcast::attributes() const { return fmt::format("shape={} axes={}", to_string(shape), to_string(axes)); }

Types Broadcast::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 1);
  const Type& x = operands[0];
  const Type result{x.dtype, shape};
  require_axes(*this, axes, result);
  const auto stretches = [&](int64_t extent, int axis) { return extent == 1 || extent == shape[axis]; };
  if (!std::ranges::is_sorted(axes) || !std::ranges::equal(x.shape, axes, stretches)) {
    fail("broadcast: cannot make {} the axes {} of {}", to_string(x), to_string(axes), to_string(shape));
  }
  return {result};
}

Tensors Broadcast::evaluate(std::span<const Tensor> operands) const {
  const Tensor& x = operands[0];
  Strides strides(shape.size(), 0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (x.type.shape[i] != 1) strides[axes[i]] = x.strides[i];
  }
  return {x.view(shape, std::move(strides))};
}

void Broadcast::transpose(Transposition& t) const {
  const Shape& original = t.type(0).shape;
  Axes kept;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (original[i] == shape[axes[i]]) kept.push_back(axes[i]);
  }
  t.add(0, reshape(reduce(Reduction::sum, t.cotangent(), other_axes(t.cotangent().rank(), kept)), original));
}

Batches Broadcast::batch(std::span<const Batch> operands, int64_t size) const {
  return {{broadcast(operands[0].value, prepended(size, shape), prepended(0, shifted(axes))), true}};
}

Value broadcast(Value x, Shape shape, Axes axes) {
  if (x.shape() == shape && axes == range(0, shape.size())) return x;
  return emit<Broadcast>(std::array{x}, std::move(shape), std::move(axes));
}

std::optional<Repeated> as_repeated(Value x) {
  const Node* node = x.builder->producer(x);
  const auto* op = node == nullptr ? nullptr : node->op->as<Broadcast>();
  if (op == nullptr) return std::nullopt;
  return Repeated{{x.builder, node->operands[0]}, op->axes};
}

// Reshape

std::string Reshape::attributes() const { return "shape=" + to_string(shape); }

Types Reshape::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 1);
  const Type& x = operands[0];
  if (element_count(shape) != x.size()) {
    fail("reshape: cannot reshape {} to {}: {} != {} elements", to_string(x), to_string(shape), x.size(),
         element_count(shape));
  }
  return {{x.dtype, shape}};
}

Tensors Reshape::evaluate(std::span<const Tensor> operands) const {
  return {operands[0].row_major().view(shape, row_major_strides(shape))};
}

void Reshape::transpose(Transposition& t) const { t.add(0, reshape(t.cotangent(), t.type(0).shape)); }

Batches Reshape::batch(std::span<const Batch> operands, int64_t size) const {
  return {{reshape(operands[0].value, prepended(size, shape)), true}};
}

Value reshape(Value x, Shape shape) { return x.shape() == shape ? x : emit<Reshape>(std::array{x}, std::move(shape)); }

// Transpose

std::string Transpose::attributes() const { return "permutation=" + to_string(permutation); }

Types Transpose::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 1);
  const Type& x = operands[0];
  if (!std::ranges::is_permutation(permutation, range(0, x.rank()))) {
    fail("transpose: {} is not a permutation of the axes of {}", to_string(permutation), to_string(x));
  }
  return {{x.dtype, picked(x.shape, permutation)}};
}

Tensors Transpose::evaluate(std::span<const Tensor> operands) const { return {operands[0].permuted(permutation)}; }

void Transpose::transpose(Transposition& t) const {
  t.add(0, ir::transpose(t.cotangent(), inverse_permutation(permutation)));
}

Batches Transpose::batch(std::span<const Batch> operands, int64_t /*size*/) const {
  return {{ir::transpose(operands[0].value, prepended(0, shifted(permutation))), true}};
}

Value transpose(Value x, Axes permutation) {
  return permutation == range(0, x.rank()) ? x : emit<Transpose>(std::array{x}, std::move(permutation));
}

Value move_axis(Value x, int from, int to) {
  if (std::min(from, to) < 0 || std::max(from, to) >= x.rank()) {
    fail("move_axis: cannot move axis {} of {} to {}", from, to_string(x.type()), to);
  }
  Axes permutation = other_axes(x.rank(), {from});
  permutation.insert(permutation.begin() + to, from);
  return transpose(x, std::move(permutation));
}

// Slice

bool window_fits(const Shape& start, const Shape& step, const Shape& window, const Shape& whole) {
  if (start.size() != whole.size() || step.size() != whole.size() || window.size() != whole.size()) return false;
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    if (step[axis] == 0 || window[axis] < 0) return false;
    if (window[axis] == 0) continue;
    if (start[axis] < 0 || start[axis] >= whole[axis]) return false;
    // Dividing the room by the step cannot overflow, as multiplying the step by the count can.
    const int64_t room = step[axis] > 0 ? whole[axis] - 1 - start[axis] : -start[axis];
    if (window[axis] - 1 > room / step[axis]) return false;
  }
  return true;
}

Tensor window_of(const Tensor& x, const Shape& start, const Shape& step, const Shape& window) {
  Strides strides = x.strides;
  int64_t offset = 0;
  for (std::size_t axis = 0; axis < window.size(); ++axis) {
    // A start or a step that is never taken may be of any size.
    if (window[axis] > 0) offset += start[axis] * strides[axis];
    if (window[axis] > 1) strides[axis] *= step[axis];
  }
  return x.view(window, std::move(strides), offset);
}

std::string Slice::attributes() const {
  return fmt::format("start={} step={} shape={}", to_string(start), to_string(step), to_string(shape));
}

Types Slice::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 1);
  const Type& x = operands[0];
  if (!window_fits(start, step, shape, x.shape)) fail("slice: {} does not lie inside {}", attributes(), to_string(x));
  return {{x.dtype, shape}};
}

Tensors Slice::evaluate(std::span<const Tensor> operands) const { return {window_of(operands[0], start, step, shape)}; }

void Slice::transpose(Transposition& t) const {
  Value cotangent = t.cotangent();
  if (cotangent.type().size() == 0) return;
  // Pad only steps forwards, so the axes that were read backwards are reversed first.
  Shape lowest = start;
  Shape forward = step;
  for (int axis = 0; axis < cotangent.rank(); ++axis) {
    if (shape[axis] == 1) forward[axis] = 1;
    if (forward[axis] > 0) continue;
    cotangent = slice_axis(cotangent, axis, shape[axis] - 1, shape[axis], -1);
    lowest[axis] += step[axis] * (shape[axis] - 1);
    forward[axis] = -step[axis];
  }
  // Padding fuses with the sum of the cotangents, but costs the whole array for each slice: n rows would cost n^2.
  constexpr int64_t kSmallShare = 16;
  const bool is_small = cotangent.type().size() * kSmallShare < t.type(0).size();
  if (!is_small || std::ranges::any_of(forward, [](int64_t by) { return by != 1; })) {
    return t.add(0,
                 pad(cotangent, zeros(*cotangent.builder, {cotangent.dtype(), {}}), lowest, forward, t.type(0).shape));
  }
  const Values starts =
      mapped(lowest, [&](int64_t at) { return full(*cotangent.builder, {i64, {}}, Scalar::from_int(i64, at)); });
  t.add_in_place(0, [=](Value running) { return add_to_window(running, cotangent, starts); });
}

Batches Slice::batch(std::span<const Batch> operands, int64_t size) const {
  return {{slice(operands[0].value, prepended(0, start), prepended(1, step), prepended(size, shape)), true}};
}

Value slice(Value x, Shape start, Shape step, Shape shape) {
  const auto all_are = [&](const Shape& list, int64_t value) {
    return std::cmp_equal(std::ranges::count(list, value), x.rank()) && list.size() == shape.size();
  };
  if (shape == x.shape() && all_are(start, 0) && all_are(step, 1)) return x;
  return emit<Slice>(std::array{x}, std::move(start), std::move(step), std::move(shape));
}

Value slice_axis(Value x, int axis, int64_t start, int64_t count, int64_t step) {
  if (axis < 0 || axis >= x.rank()) fail("slice: {} has no axis {}", to_string(x.type()), axis);
  Shape starts(x.rank(), 0);
  Shape steps(x.rank(), 1);
  Shape shape = x.shape();
  starts[axis] = start;
  steps[axis] = step;
  shape[axis] = count;
  return slice(x, std::move(starts), std::move(steps), std::move(shape));
}

}  // namespace cotan::ir
