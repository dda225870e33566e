// How the generator draws each kind of op. No expression makes two draws in an order that C++ leaves open, so a seed
// means one program with every compiler.
#include "base/complex.h"
#include "math/math.h"
#include "ops/contract.h"
#include "ops/elementwise.h"
#include "ops/half.h"
#include "ops/scatter.h"
#include "ops/support.h"
#include "support/random_scope.h"

namespace cotan::test {

using namespace ir;

namespace {

Value reciprocal(Value x) { return 1 / x; }

/// More arithmetic than a compiler wants in one expression.
Value long_chain(Value x) {
  for (int i = 0; i < 100; ++i) x = x * 0.99 + 0.01 * i;
  return x;
}

}  // namespace

void RandomScope::draw() {
  using S = RandomScope;
  const bool control = style_.options.control && may_nest();
  const std::vector<std::pair<Value (S::*)(), int>> weights{{&S::draw_arithmetic, 10},
                                                            {&S::draw_float_function, 3},
                                                            {&S::draw_math, style_.options.math ? 3 : 0},
                                                            {&S::draw_complex, style_.complex ? 8 : 0},
                                                            {&S::draw_bits, 2},
                                                            {&S::draw_choice, 3},
                                                            {&S::draw_cast, 2},
                                                            {&S::draw_broadcast, 3},
                                                            {&S::draw_reshape, 2},
                                                            {&S::draw_transpose, 3},
                                                            {&S::draw_slice, 2},
                                                            {&S::draw_pad, 1},
                                                            {&S::draw_concatenate, 2},
                                                            {&S::draw_reduce, 6},
                                                            {&S::draw_contract, 4},
                                                            {&S::draw_gather_or_scatter, 3},
                                                            {&S::draw_dynamic_slice, 2},
                                                            {&S::draw_scan, style_.options.scans && may_nest() ? 3 : 0},
                                                            {&S::draw_while, control ? 2 : 0},
                                                            {&S::draw_cond, control ? 2 : 0},
                                                            {&S::draw_checkpoint, control ? 1 : 0}};
  std::vector<Value (S::*)()> tickets;
  for (const auto& [kind, weight] : weights) tickets.insert(tickets.end(), weight, kind);
  keep((this->*one_of(tickets))());
}

Value RandomScope::draw_arithmetic() {
  const Value x = any_number();
  if (is_complex(x.dtype())) return complex_arithmetic(x);
  if (one_in(8)) return one_in(2) ? -x : abs(x);
  const Value y = value_of(x.type());
  const auto opcode = one_of<Opcode>({Opcode::add, Opcode::add, Opcode::subtract, Opcode::multiply, Opcode::multiply,
                                      Opcode::multiply, Opcode::divide, Opcode::maximum, Opcode::minimum});
  return elementwise(opcode, one_in(2) ? Values{x, y} : Values{y, x});
}

Value RandomScope::draw_float_function() {
  const Value x = any_float();
  if (one_in(40)) return long_chain(x);
  switch (between(0, 5)) {
    case 0: return sqrt(one_in(4) ? x : abs(x));
    case 1: return elementwise(one_of<Opcode>({Opcode::floor, Opcode::ceil, Opcode::rint}), Values{x * 3});
    case 2: return rarely(less(1.5, x), x + x, x, "reciprocal", reciprocal);
    case 3: return stop_gradient(x) * x;
    case 4: {
      const auto guarded =
          one_of<Value (*)(Value, Value)>({multiply_zero_wins, multiply_left_zero_wins, divide_zero_wins});
      return guarded(x, value_of(x.type()));
    }
    default: return elementwise(Opcode::fma, Values{x, value_of(x.type()), value_of(x.type())});
  }
}

Value RandomScope::draw_math() {
  const Value x = any_float();
  const Value mostly_positive = one_in(4) ? x : abs(x);
  if (one_in(10)) return pow(mostly_positive, value_of(x.type()));
  if (one_in(5)) return one_in(2) ? log(mostly_positive) : log1p(mostly_positive);
  return one_of<Value (*)(Value)>({exp, exp, expm1, sin, cos, tanh, sigmoid, softplus, erf})(x);
}

Value RandomScope::draw_bits() {
  Value x = any_value();
  if (is_inexact(x.dtype())) x = convert(x * 40, integer_dtype());
  if (one_in(6)) return ~x;
  std::vector opcodes{Opcode::bit_and, Opcode::bit_or, Opcode::bit_xor};
  if (x.dtype() != boolean) {
    opcodes = joined(opcodes, std::array{Opcode::shift_left, Opcode::shift_right, Opcode::remainder, Opcode::divide});
  }
  const Opcode opcode = one_of(opcodes);
  return elementwise(opcode, Values{x, value_of(x.type())});
}

Value RandomScope::draw_choice() {
  const Value x = any_value();
  const auto opcode =
      is_complex(x.dtype())
          ? one_of<Opcode>({Opcode::equal, Opcode::not_equal})
          : one_of<Opcode>({Opcode::equal, Opcode::not_equal, Opcode::less, Opcode::less, Opcode::less_equal});
  const Value condition = elementwise(opcode, Values{x, value_of(x.type())});
  if (one_in(4)) return condition;
  const Value chosen = one_in(2) ? x : value_of({any_dtype(), x.shape()});
  return select(condition, chosen, value_of(chosen.type()));
}

Value RandomScope::draw_cast() {
  const Value x = any_value();
  // A float is never the source of a bitcast, which would expose a NaN's payload.
  if (style_.options.halves && !one_in(4)) return convert(x, one_in(2) ? f16 : bf16);
  if (!is_integer(x.dtype()) || one_in(2))
    return convert(x, one_in(2) ? integer_dtype() : one_of<DType>({boolean, single(), f64}));
  std::vector<DType> targets{i8, i16, i32, i64, u8, u16, u32, u64, f32, f64};
  std::erase_if(targets, [&](DType dtype) { return dtype == x.dtype() || size_of(dtype) != size_of(x.dtype()); });
  const DType target = one_of(targets);
  return convert(bitcast(x, target), target == f32 ? single() : target);
}

Value RandomScope::draw_broadcast() {
  const Value x = any_value();
  const Shape added = x.rank() < 4 ? any_shape(room_beside(x.shape()), 2) : Shape{};
  Axes axes = sublist(random_permutation(style_.random, x.rank() + static_cast<int>(added.size())), added.size());
  std::ranges::sort(axes);
  const Axes order = joined(axes, other_axes(static_cast<int>(axes.size() + added.size()), axes));
  const Shape shape = picked(joined(x.shape(), added), inverse_permutation(order));
  const Value wide = broadcast(x, shape, axes);
  return x.dtype() != boolean && one_in(2) ? wide - value_of(wide.type()) : wide;
}

Value RandomScope::draw_reshape() {
  const Value x = any_array();
  Shape shape = x.shape();
  const int axis = any_axis(x);
  if (axis > 0 && one_in(2)) {
    shape[axis - 1] *= shape[axis];
    shape.erase(shape.begin() + axis);
  } else {
    int64_t factor = between(1, 17);
    while (shape[axis] % factor != 0 || (shape[axis] == 0 && factor > 1)) --factor;
    shape[axis] /= factor;
    shape.insert(shape.begin() + axis + between(0, 1), factor);
  }
  return reshape(x,
                 one_in(4) ? picked(shape, random_permutation(style_.random, static_cast<int>(shape.size()))) : shape);
}

Value RandomScope::draw_transpose() {
  const Value x = any_value();
  return transpose(x, random_permutation(style_.random, x.rank()));
}

Value RandomScope::draw_slice() {
  Value x = any_array();
  do {
    const int axis = any_axis(x);
    const int64_t extent = x.shape()[axis];
    const auto step = one_of<int64_t>({1, 1, 1, -1, 2, 3, -2});
    const int64_t most = (extent + std::abs(step) - 1) / std::abs(step);
    const int64_t count =
        std::min(most, one_of<int64_t>({most, std::max<int64_t>(most - 1, 1), one_of(style_.palette)}));
    const int64_t lowest = count == 0 ? 0 : between(0, extent - 1 - (count - 1) * std::abs(step));
    x = slice_axis(x, axis, step > 0 ? lowest : extent - 1 - lowest, count, step);
  } while (one_in(3));
  return x;
}

Value RandomScope::draw_pad() {
  const Value x = any_array();
  Shape start(x.rank(), 0);
  Shape step(x.rank(), 1);
  Shape shape = x.shape();
  for (const int axis : some_axes(x.rank())) {
    start[axis] = between(0, 3);
    step[axis] = one_of<int64_t>({1, 1, 2, 3});
    shape[axis] = start[axis] + shape[axis] * step[axis] + between(0, 2);
  }
  return room_beside(shape) == 0 ? x : pad(x, value_of({x.dtype(), {}}), start, step, shape);
}

Value RandomScope::draw_concatenate() {
  const Value x = any_array();
  const int axis = any_axis(x);
  Values parts{x};
  Shape whole = x.shape();
  for (int64_t more = between(1, 3); more > 0; --more) {
    Type type = x.type();
    if (one_in(2)) type.shape[axis] = one_of(style_.palette);
    whole[axis] += type.shape[axis];
    if (room_beside(whole) == 0) break;
    parts.push_back(value_of(type));
  }
  return concatenate(picked(parts, random_permutation(style_.random, static_cast<int>(parts.size()))), axis);
}

Value RandomScope::draw_reduce() {
  const Value x = any_array();
  const int axis = any_axis(x);
  if (one_in(8) && x.shape()[axis] > 0 && !is_complex(x.dtype())) return one_in(2) ? argmin(x, axis) : argmax(x, axis);
  Axes axes = some_axes(x.rank());
  if (axes.empty() || one_in(2)) axes = {axis};
  std::vector numeric{Reduction::sum,     Reduction::sum,     Reduction::sum,    Reduction::sum,
                      Reduction::product, Reduction::maximum, Reduction::minimum};
  if (is_complex(x.dtype())) numeric = {Reduction::sum, Reduction::sum, Reduction::product};
  const Value result =
      reduce(one_of(x.dtype() == boolean ? std::vector{Reduction::all, Reduction::any} : numeric), x, axes);
  // Softmax and its kin bring a reduction back to its operand.
  return x.dtype() != boolean && one_in(3) ? x - unreduce(keep(result), x.shape(), axes) : result;
}

Value RandomScope::draw_contract() {
  const Value a = any_number();
  const Axes order = random_permutation(style_.random, a.rank());
  const int64_t sums = one_in(8) ? 0 : std::min<int64_t>(a.rank(), one_in(4) ? 2 : 1);
  const int64_t shared = sums + (one_in(3) ? between(0, a.rank() - sums) : 0);
  const Shape common = picked(a.shape(), sublist(order, 0, shared));
  const int64_t room = std::min(room_beside(common), room_beside(picked(a.shape(), sublist(order, sums))));
  const Shape extents = joined(common, any_shape(room, a.rank() < 4 ? 2 : 1));
  const Axes places = random_permutation(style_.random, static_cast<int>(extents.size()));
  const Value b = value_of({a.dtype(), picked(extents, inverse_permutation(places))});

  const auto any_like = [&] { return is_float(a.dtype()) ? one_of<DType>({single(), f64}) : integer_dtype(); };
  const DType accumulator = one_in(8) ? any_like() : computed_type(a.dtype());
  const DType result = one_in(8) ? any_like() : a.dtype();
  std::array axes{sublist(order, sums, shared), sublist(places, sums, shared), sublist(order, 0, sums),
                  sublist(places, 0, sums)};
  if (is_complex(a.dtype())) return contract(a, b, axes[0], axes[1], axes[2], axes[3]);
  if (one_in(3)) return emit<Contract>(Values{b, a}, axes[1], axes[0], axes[3], axes[2], accumulator, result);
  return emit<Contract>(Values{a, b}, axes[0], axes[1], axes[2], axes[3], accumulator, result);
}

Value RandomScope::draw_gather_or_scatter() {
  const Value x = any_array();
  const int axis = any_axis(x);
  const int end = axis + 1 < x.rank() && one_in(3) ? axis + 2 : axis + 1;
  const Shape rest = picked(x.shape(), other_axes(x.rank(), range(axis, end)));
  const Shape picks = x.type().size() == 0 ? Shape{0} : any_shape(room_beside(rest), 2);
  const Values indices = mapped(range(axis, end), [&](int k) { return index_of(picks, x.shape()[k]); });
  const Value read = gather(x, indices, axis);
  if (one_in(2)) return read;
  const bool can_order = x.dtype() != boolean && !is_complex(x.dtype());
  const Reduction kind = can_order && one_in(4) ? Reduction::maximum : Reduction::sum;
  const Scatter op = x.dtype() == boolean || one_in(3) ? Scatter(std::nullopt, axis) : Scatter(kind, axis);
  return scatter(op, x, value_of(read.type()), indices);
}

Value RandomScope::draw_dynamic_slice() {
  const bool updates = one_in(2);
  return dynamic_access(any_value(), updates);
}

Value RandomScope::dynamic_access(Value x, bool update) {
  const Shape block = mapped(x.shape(), [&](int64_t extent) {
    return std::min(extent, one_of<int64_t>({1, extent, one_of(style_.palette)}));
  });
  const Values starts = mapped(x.shape(), [&](int64_t extent) { return index_of({}, extent); });
  if (!update) return dynamic_slice(x, starts, block);
  const Value written = value_of({x.dtype(), block});
  const bool accumulates = x.dtype() != boolean && one_in(2);
  return dynamic_update_slice(x, accumulates ? dynamic_slice(x, starts, block) + written : written, starts);
}

}  // namespace cotan::test
