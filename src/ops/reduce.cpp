#include "ops/reduce.h"

#include "ops/complex.h"
#include "ops/half.h"
#include "ops/opcodes.h"
#include "ops/order.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

template <class Rule, class T>
T reduce_block(const T* x, int64_t n, T neutral) {
  std::array<T, kSumLanes> lanes;
  lanes.fill(neutral);
  for (int64_t i = 0; i < n; ++i) lanes[i % kSumLanes] = Rule::evaluate(lanes[i % kSumLanes], x[i]);
  for (int64_t half = kSumLanes / 2; half > 0; half /= 2) {
    for (int64_t lane = 0; lane < half; ++lane) lanes[lane] = Rule::evaluate(lanes[lane], lanes[lane + half]);
  }
  return lanes[0];
}

/// Of n >= 1 elements, which it overwrites: each round leaves the blocks' results at the front.
template <class Rule, class T>
T reduce_row(T* x, int64_t n, T neutral) {
  while (n > kShortSum) {
    int64_t blocks = 0;
    for (int64_t start = 0; start < n; start += kSumBlock) {
      x[blocks++] = reduce_block<Rule>(x + start, std::min(kSumBlock, n - start), neutral);
    }
    n = blocks;
  }
  T total = x[0];
  for (int64_t i = 1; i < n; ++i) total = Rule::evaluate(total, x[i]);
  return total;
}

/// By the product rule on a tree of pairs, because dividing the product by an element fails at zeros.
Tangent product_tangent(Value x, Value dx, const Axes& axes) {
  const Axes kept = other_axes(x.rank(), axes);
  const Shape result = picked(x.shape(), kept);
  int64_t n = element_count(picked(x.shape(), axes));
  if (n == 0) return {};
  const auto flatten = [&](Value v) { return reshape(transpose(v, joined(axes, kept)), prepended(n, result)); };
  x = flatten(x);
  dx = flatten(dx);
  for (; n > 1; n -= n / 2) {
    const int64_t half = n / 2;
    const auto part = [&](Value v, int64_t k) { return slice_axis(v, 0, k * half, half); };
    const auto with_odd_one = [&](Value pairs, Value v) {
      return n % 2 == 0 ? pairs : concatenate(std::array{pairs, slice_axis(v, 0, n - 1, 1)}, 0);
    };
    const Value a = part(x, 0);
    const Value b = part(x, 1);
    dx = with_odd_one(part(dx, 0) * b + a * part(dx, 1), dx);
    x = with_odd_one(a * b, x);
  }
  return Tangent(reshape(dx, result));
}

/// The mean tangent of the elements that do not lose.
Tangent extremum_tangent(Value loses, Value dx, const Axes& axes) {
  if (dx.type().size() == 0) return {};
  const Value ties = reduce(Reduction::sum, convert(~loses, dx.dtype()), axes);
  return Tangent(reduce(Reduction::sum, select(loses, 0, dx), axes) / ties);
}

/// The bound that the elements reach unless they are the minimum `x` or NaN, so that one comparison finds both: the
/// next float above `x`, a NaN above infinity, and -infinity if `x` is NaN.
Value next_up(Value x) {
  const Value bits = bitcast(x + 0, x.dtype() == f32 ? i32 : i64);
  const Value next = bitcast(select(less(x, 0), bits - 1, bits + 1), x.dtype());
  return select(equal(x, x), next, -std::numeric_limits<double>::infinity());
}

Value first_index_of(Reduction extremum, std::string_view name, Value x, int axis) {
  if (axis < 0 || axis >= x.rank()) fail("{}: {} has no axis {}", name, to_string(x.type()), axis);
  if (x.shape()[axis] == 0) fail("{}: axis {} of {} is empty", name, axis, to_string(x.type()));
  x = x.dtype() == boolean ? convert(x, u8) : widened(x);
  const Value best = reduce(extremum, x, {axis});
  const auto spread = [&](Value row) { return unreduce(row, x.shape(), {axis}); };
  const Value missed = !is_float(x.dtype())             ? not_equal(x, spread(best))
                       : extremum == Reduction::minimum ? less_equal(spread(next_up(best)), x)
                                                        : less_equal(x, spread(-next_up(-best)));
  // Narrow indices fill twice the vector lanes.
  const Value index = iota(*x.builder, {x.shape()[axis] <= INT32_MAX ? i32 : i64, x.shape()}, axis);
  return convert(reduce(Reduction::minimum, select(missed, x.shape()[axis], index), {axis}), i64);
}

}  // namespace

Scalar identity(Reduction kind, DType dtype) {
  const double infinity = std::numeric_limits<double>::infinity();
  // The conversion saturates, which gives an integer type its lowest and highest values.
  switch (kind) {
    case Reduction::sum:
    case Reduction::any: return Scalar::from_double(dtype, -0.0);
    case Reduction::product:
    case Reduction::all: return Scalar::from_double(dtype, 1);
    case Reduction::maximum: return Scalar::from_double(dtype, -infinity);
    case Reduction::minimum: return Scalar::from_double(dtype, infinity);
  }
  bug("unknown reduction");
}

Opcode opcode_of(Reduction kind) {
  constexpr std::array kOpcodes{Opcode::add,     Opcode::multiply, Opcode::maximum,
                                Opcode::minimum, Opcode::bit_and,  Opcode::bit_or};
  return kOpcodes[static_cast<std::size_t>(kind)];
}

std::string_view Reduce::name() const {
  constexpr std::array kNames{"reduce_sum", "reduce_product", "reduce_max", "reduce_min", "reduce_all", "reduce_any"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::string Reduce::attributes() const { return "axes=" + to_string(axes); }

Types Reduce::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 1);
  const Type& x = operands[0];
  require_axes(*this, axes, x);
  if (!std::ranges::is_sorted(axes)) fail("{}: axes {} of {} must increase", name(), to_string(axes), to_string(x));
  const bool logical = kind == Reduction::all || kind == Reduction::any;
  if (logical != (x.dtype == boolean) || is_half(x.dtype) || (is_complex(x.dtype) && kind != Reduction::sum)) {
    fail("{}: is not defined for {}", name(), to_string(x));
  }
  return {{x.dtype, picked(x.shape, other_axes(x.rank(), axes))}};
}

Tensors Reduce::evaluate(std::span<const Tensor> operands) const {
  const Type& type = operands[0].type;
  if (is_complex(type.dtype)) return {as_complex(evaluate(std::array{as_pairs(operands[0])}).front())};
  const Axes kept = other_axes(type.rank(), axes);
  const Tensor rows = operands[0].permuted(joined(kept, axes)).copy();
  const Tensor result = Tensor::allocate({type.dtype, picked(type.shape, kept)});
  const int64_t count = result.type.size();
  const int64_t n = element_count(picked(type.shape, axes));
  opcodes::visit_combiner(kind, [&]<class Rule>(Rule) {
    dispatch(type.dtype, [&]<class T>(T x) {
      if constexpr (requires { Rule::evaluate(x, x); }) {
        const T neutral = element_of<T>(identity(kind, type.dtype));
        const T empty = kind == Reduction::sum ? T(0) : neutral;
        for (int64_t row = 0; row < count; ++row) {
          result.elements<T>()[row] = n == 0 ? empty : reduce_row<Rule>(rows.elements<T>() + row * n, n, neutral);
        }
      }
    });
  });
  return {result};
}

Tangents Reduce::jvp(Primals& p, std::span<const Tangent> tangents) const {
  const Value dx = tangents[0].value();
  if (kind == Reduction::sum) return {Tangent(reduce(kind, dx, axes))};
  if (kind == Reduction::product) return {product_tangent(p[0], dx, axes)};
  const Value best = unreduce(p.result(), dx.shape(), axes);
  return {extremum_tangent(kind == Reduction::maximum ? less(p[0], best) : less(best, p[0]), dx, axes)};
}

void Reduce::transpose(Transposition& t) const {
  if (kind != Reduction::sum) not_linear();
  t.add(0, unreduce(t.cotangent(), t.type(0).shape, axes));
}

Batches Reduce::batch(std::span<const Batch> operands, int64_t /*size*/) const {
  return {{reduce(kind, operands[0].value, shifted(axes)), true}};
}

Value reduce(Reduction kind, Value x, Axes axes) {
  if (kind == Reduction::product && is_complex(x.dtype())) return complex_product(x, axes);
  return axes.empty() ? x : in_single_precision(std::array{x}, std::make_shared<Reduce>(kind, std::move(axes)));
}

Value unreduce(Value x, const Shape& shape, const Axes& axes) {
  return broadcast(x, shape, other_axes(static_cast<int>(shape.size()), axes));
}

Value argmin(Value x, int axis) { return first_index_of(Reduction::minimum, "argmin", x, axis); }
Value argmax(Value x, int axis) { return first_index_of(Reduction::maximum, "argmax", x, axis); }

}  // namespace cotan::ir
