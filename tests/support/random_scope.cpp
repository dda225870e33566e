// How the generator chooses shapes and finds operands.
#include "support/random_scope.h"

#include "base/complex.h"
#include "base/lists.h"
#include "ops/ops.h"

namespace cotan::test {

using namespace ir;

namespace {

/// The axes of `to` that the axes of `from` can become in a broadcast, matched from the last or from the first.
std::optional<Axes> embedding(const Shape& from, const Shape& to, bool from_last) {
  Axes candidates = range(0, to.size());
  if (from_last) std::ranges::reverse(candidates);
  Axes axes;
  for (const int axis : candidates) {
    if (axes.size() == from.size()) break;
    const int64_t extent = from[from_last ? from.size() - 1 - axes.size() : axes.size()];
    if (extent == to[axis] || extent == 1) axes.push_back(axis);
  }
  std::ranges::sort(axes);
  return axes.size() == from.size() ? std::optional(axes) : std::nullopt;
}

}  // namespace

Axes RandomScope::some_axes(int rank) {
  return filtered(range(0, rank), mapped(range(0, rank), [&](int) { return one_in(2); }));
}

DType RandomScope::integer_dtype() { return one_of<DType>({i8, i16, i32, i32, i64, i64, u8, u16, u32, u64}); }

DType RandomScope::any_dtype() {
  if (style_.complex && !one_in(3))
    return one_in(8) ? one_of<DType>({complex_type(single()), c128}) : complex_type(style_.real);
  if (!one_in(4)) return style_.real;
  return one_in(2) ? integer_dtype() : one_of<DType>({boolean, single(), f64});
}

int64_t RandomScope::room_beside(const Shape& shape) const {
  // An empty axis counts as 1, because reducing over it leaves the others.
  int64_t room = cap_;
  for (const int64_t extent : shape) room /= std::max<int64_t>(extent, 1);
  return room;
}

Shape RandomScope::any_shape(int64_t room, int max_rank) {
  Shape shape;
  for (int64_t tries = one_in(8) ? 0 : between(1, max_rank); tries > 0; --tries) {
    const int64_t extent = one_of(style_.palette);
    if (std::max<int64_t>(extent, 1) > room) continue;
    shape.push_back(extent);
    room /= std::max<int64_t>(extent, 1);
  }
  return shape;
}

Value RandomScope::use(Value value) {
  std::erase(unused_, value);
  return value;
}

Value RandomScope::keep(Value value) {
  pool_.push_back(value);
  return unused_.emplace_back(value);
}

Values RandomScope::loose_ends(std::size_t most) {
  return sublist(unused_, unused_.size() - std::min(most, unused_.size()));
}

Value RandomScope::fresh(const Type& type) {
  if (one_in(8))
    return broadcast(constant(builder_, random_tensor(style_.random, {type.dtype, {}}, style_.extremes)), type.shape,
                     {});
  if (one_in(12)) return constant(builder_, random_tensor(style_.random, type, style_.extremes));
  if (one_in(12) && type.rank() > 0 && type.dtype != boolean) {
    return iota(builder_, type, static_cast<int>(between(0, type.rank() - 1)));
  }
  if (outer_ != nullptr) captured_.push_back(outer_->value_of(type));
  return use(keep(builder_.input(type)));
}

Value RandomScope::any_value() {
  if (pool_.empty() || one_in(10)) {
    const DType dtype = any_dtype();
    return fresh({dtype, any_shape(cap_, 4)});
  }
  if (!unused_.empty() && !one_in(3)) return use(one_in(3) ? one_of(unused_) : unused_.back());
  return use(one_of(pool_));
}

Value RandomScope::any_array() {
  const Value x = any_value();
  return x.rank() > 0 ? x : broadcast(x, {std::min(one_of(style_.palette), cap_)}, {});
}

Value RandomScope::any_number() {
  const Value x = any_value();
  return x.dtype() == boolean ? convert(x, style_.real) : x;
}

Value RandomScope::any_float() {
  const Value x = any_value();
  return is_float(x.dtype()) ? x : convert(x, style_.real);
}

Value RandomScope::value_of(const Type& type) {
  for (int tries = pool_.empty() ? 0 : 4; tries > 0; --tries) {
    const Value x = !unused_.empty() && one_in(2) ? one_of(unused_) : one_of(pool_);
    const std::optional<Axes> axes = embedding(x.shape(), type.shape, one_in(2));
    if (!axes || (x.shape() != type.shape && one_in(2)) || (x.dtype() != type.dtype && one_in(2))) continue;
    return broadcast(convert(use(x), type.dtype), type.shape, *axes);
  }
  return fresh(type);
}

Value RandomScope::index_of(const Shape& shape, int64_t extent) {
  if (one_in(2)) return value_of({integer_dtype(), shape});
  // Floats in about [-2, 2] spread over the whole axis, and a little beyond it.
  const Value spread = (value_of({style_.real, shape}) + 1.8) * (static_cast<double>(extent) / 3.6);
  return convert(spread, integer_dtype());
}

Graph RandomScope::program(int count) {
  for (int i = 0; i < count; ++i) draw();
  Values outputs = loose_ends(5);
  while (one_in(3)) outputs.push_back(one_of(pool_));
  if (one_in(10)) outputs.push_back(outputs.front());
  if (one_in(10))
    outputs.push_back(constant(builder_, random_tensor(style_.random, outputs[0].type(), style_.extremes)));
  return builder_.finish(outputs);
}

}  // namespace cotan::test
