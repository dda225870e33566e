// Both transposes of a convolution are convolutions.
#include "convolution/convolution.h"

#include "ops/complex.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

/// `x` with `axis` split into [groups, the rest].
Value split_groups(Value x, int axis, int64_t groups) {
  Shape shape = x.shape();
  shape[axis] /= groups;
  shape.insert(shape.begin() + axis, groups);
  return reshape(x, shape);
}

/// `x` with `axis` and the next as one.
Value join_groups(Value x, int axis) {
  Shape shape = x.shape();
  shape[axis + 1] *= shape[axis];
  shape.erase(shape.begin() + axis);
  return reshape(x, shape);
}

/// For each operand, the permutation that gives it the usual layout.
std::array<Axes, 2> usual_orders(std::size_t count, bool features_first) {
  const auto last = static_cast<int>(count) + 1;
  if (!features_first) return {range(0, last + 1), range(0, last + 1)};
  return {joined(Axes{last}, range(1, last), Axes{0}), joined(range(1, last), Axes{0, last})};
}

Value input_cotangent(const Convolution& op, const Shape& input, Value kernel, Value cotangent) {
  const auto count = static_cast<int>(op.window.size());
  Window back;
  for (int i = 0; i < count; ++i) {
    const Slide& s = op.window[i];
    const int64_t low = s.span() - 1 - s.low;
    const int64_t wanted = Slide::spread_extent(input[i + 1], s.input_dilation) + s.span() - 1;
    back.push_back({.stride = s.input_dilation,
                    .low = low,
                    .high = wanted - low - Slide::spread_extent(cotangent.shape()[i + 1], s.stride),
                    .dilation = s.dilation,
                    .input_dilation = s.stride});
    kernel = slice_axis(kernel, i, s.size - 1, s.size, -1);
  }
  // From [window..., in, groups, out] to [window..., out, groups, in].
  const Axes order = joined(range(0, count), Axes{count + 2, count + 1, count});
  const Value turned = join_groups(transpose(split_groups(kernel, count + 1, op.groups), order), count + 1);
  return convolution(cotangent, turned, back, op.groups);
}

/// The batch and the input features change places, and the cotangent is the kernel.
Value kernel_cotangent(const Convolution& op, Value x, Value cotangent) {
  const auto count = static_cast<int>(op.window.size());
  Window across;
  for (int i = 0; i < count; ++i) {
    const Slide& s = op.window[i];
    const int64_t wanted = s.span() - 1 + Slide::spread_extent(cotangent.shape()[i + 1], s.stride);
    across.push_back({.stride = s.dilation,
                      .low = s.low,
                      .high = wanted - s.low - Slide::spread_extent(x.shape()[i + 1], s.input_dilation),
                      .dilation = s.stride,
                      .input_dilation = s.input_dilation});
  }
  if (op.groups == 1) return move_axis(convolution_of_features_first(x, cotangent, across), 0, count);
  const std::array<Axes, 2> orders = usual_orders(count, true);
  const Value input = groups_to_features(transpose(x, orders[0]), op.groups);
  return move_axis(convolution(input, transpose(cotangent, orders[1]), across, op.groups), 0, count);
}

}  // namespace

std::string Convolution::attributes() const {
  return fmt::format("{} groups={}{}", to_string(window), groups, features_first ? " features_first" : "");
}

Types Convolution::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 2);
  Type x = operands[0];
  Type kernel = operands[1];
  const auto refuse = [&](std::string_view why) {
    fail("convolution: cannot convolve {} with the kernel {}: {}", to_string(operands[0]), to_string(operands[1]), why);
  };
  const std::size_t rank = window.size() + 2;
  if (x.dtype != kernel.dtype || x.dtype == boolean) refuse("they must be numbers of one type");
  if (x.shape.size() != rank || kernel.shape.size() != rank) refuse(fmt::format("both must have {} axes", rank));
  const std::array<Axes, 2> orders = usual_orders(window.size(), features_first);
  x.shape = picked(x.shape, orders[0]);
  kernel.shape = picked(kernel.shape, orders[1]);
  if (groups < 1 || x.shape.back() % groups != 0 || kernel.shape.back() % groups != 0) {
    refuse(fmt::format("their last axes do not divide into {} groups", groups));
  }
  if (x.shape.back() / groups != kernel.shape[rank - 2]) {
    refuse(fmt::format("a group has {} input features, but the kernel takes {}", x.shape.back() / groups,
                       kernel.shape[rank - 2]));
  }
  Shape shape = slid_shape(name(), x.shape, 1, window);
  shape.back() = kernel.shape.back();
  return {{x.dtype, shape}};
}

Values Convolution::expand(std::span<const Value> operands) const {
  const auto count = static_cast<int>(window.size());
  const Value x = operands[0];
  const Value patches = windows_of(window, x, zeros(*x.builder, {x.dtype(), {}}), 1);
  const int features = 2 * count + 1;
  if (features_first) {
    const Axes summed = prepended(0, range(count + 1, features));
    return {move_axis(contract(patches, operands[1], {}, {}, summed, range(0, count + 1)), count, 0)};
  }
  if (groups == 1) return {contract(patches, operands[1], {}, {}, range(count + 1, features + 1), range(0, count + 1))};
  const Value left = split_groups(patches, features, groups);
  const Value products = contract(left, split_groups(operands[1], count + 1, groups), {features}, {count + 1},
                                  joined(range(count + 1, features), Axes{features + 1}), range(0, count + 1));
  return {join_groups(move_axis(products, 0, count + 1), count + 1)};
}

Tangents Convolution::jvp(Primals& p, std::span<const Tangent> tangents) const {
  Tangent sum;
  if (!tangents[0].is_zero()) sum = Tangent(apply(std::array{tangents[0].value(), p[1]}));
  if (!tangents[1].is_zero()) sum = sum + Tangent(apply(std::array{p[0], tangents[1].value()}));
  return {sum};
}

void Convolution::transpose(Transposition& t) const {
  if (t.cotangent().type().size() == 0 || t.type(0).size() == 0 || t.type(1).size() == 0) return;
  const std::array<Axes, 2> orders = usual_orders(window.size(), features_first);
  const int linear = t.is_linear(0) ? 0 : 1;
  const Value known = conjugate(ir::transpose(t.known(1 - linear), orders[1 - linear]));
  const Value found = linear == 0 ? input_cotangent(*this, picked(t.type(0).shape, orders[0]), known, t.cotangent())
                                  : kernel_cotangent(*this, known, t.cotangent());
  t.add(linear, ir::transpose(found, inverse_permutation(orders[linear])));
}

/// Lanes that share the kernel are more of the batch. Otherwise the definition serves.
Batches Convolution::batch(std::span<const Batch> operands, int64_t size) const {
  if (operands[1].batched || size == 0 || features_first) return {};
  return {{split_groups(apply(std::array{join_groups(operands[0].value, 0), operands[1].value}), 0, size), true}};
}

Value convolution(Value x, Value kernel, Window window, int64_t groups) {
  for (std::size_t i = 0; i < std::min(window.size(), kernel.shape().size()); ++i) window[i].size = kernel.shape()[i];
  return emit<Convolution>(std::array{x, kernel}, std::move(window), groups);
}

Value convolution_of_features_first(Value x, Value kernel, Window window) {
  for (std::size_t i = 0; i < window.size(); ++i) window[i].size = kernel.shape()[i + 1];
  return emit<Convolution>(std::array{x, kernel}, std::move(window), 1, true);
}

Value groups_to_features(Value x, int64_t groups) {
  if (groups == 1) return x;
  return join_groups(move_axis(split_groups(x, 0, groups), 0, x.rank() - 1), x.rank() - 1);
}

}  // namespace cotan::ir
