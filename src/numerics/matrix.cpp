#include "numerics/matrix.h"

#include "ops/barrier.h"

namespace cotan::ir {

Value matrix_transpose(Value a) { return move_axis(a, a.rank() - 1, a.rank() - 2); }
Value adjoint(Value a) { return conjugate(matrix_transpose(a)); }

namespace numerics {
namespace {

// These fix the order of the arithmetic: see docs/numerics.md.
constexpr int64_t kLargestUnrolled = 12;
constexpr int64_t kLargestUnrolledComplex = 4;
constexpr int64_t kPanel = 32;
/// Below this order, another stage would save less time than it takes to compile.
constexpr int64_t kSmallestDivided = 256;

}  // namespace

void require_square(std::string_view op, const Type& a) {
  if (!is_inexact(a.dtype) || a.rank() < 2 || a.shape.back() != a.shape[a.rank() - 2]) {
    fail("{}: takes square matrices of floats or complex numbers, not {}", op, to_string(a));
  }
}

void require_system(std::string_view op, const Type& a, const Type& b) {
  require_square(op, a);
  const int shared = a.rank() - 1;
  if (b.dtype != a.dtype || b.rank() < shared || sublist(b.shape, 0, shared) != sublist(a.shape, 0, shared)) {
    fail("{}: {} is no right-hand side for {}", op, to_string(b), to_string(a));
  }
}

Value matrix_product(Value a, Value x) {
  const Axes batch = range(0, row_axis(a));
  return contract(a, x, batch, batch, {a.rank() - 1}, {row_axis(a)});
}

// Tiled together with the subtraction, the product would be compiled up to four times and run no faster.
Value minus_matrix_product(Value c, Value a, Value x) { return c - barrier(matrix_product(a, x)); }

Value minus_product(Value c, Value a, Value b) { return is_complex(c.dtype()) ? c - a * b : fma(-a, b, c); }

Value minus_outer(Value c, Value column, Value row, int axis) {
  const Value across = extended(column, c.shape());
  return minus_product(c, across, unreduce(row, c.shape(), {axis}));
}

Value over_real(Value z, Value d) {
  return is_complex(z.dtype()) ? make_complex({real_part(z) / d, imag_part(z) / d}) : z / d;
}

Value identity_like(Value a) {
  const Value row = positions(a, row_axis(a));
  return convert(equal(row, positions(a, a.rank() - 1)), a.dtype());
}

Value diagonal_of(Value a) {
  const int64_t n = a.shape().back();
  return slice_axis(regrouped(a, row_axis(a), 2, {n * n}), row_axis(a), 0, n, n + 1);
}

Value is_within(Value a, Triangle triangle) {
  const Value smaller = positions(a, row_axis(a) + (triangle.lower ? 1 : 0));
  const Value larger = positions(a, row_axis(a) + (triangle.lower ? 0 : 1));
  return triangle.unit_diagonal ? less(smaller, larger) : less_equal(smaller, larger);
}

Value only(Value a, Triangle triangle) { return select(is_within(a, triangle), a, 0); }

bool is_unrolled(Value a) {
  return a.shape().back() <= (is_complex(a.dtype()) ? kLargestUnrolledComplex : kLargestUnrolled);
}

Elements elements_of(Value a) {
  const int axis = row_axis(a);
  const std::vector<int> all = range(0, a.shape().back());
  return mapped(all, [&](int64_t i) {
    const Value row = at(a, axis, i);
    return mapped(all, [&](int64_t j) { return at(row, axis, j); });
  });
}

Value matrix_of(const Elements& elements) {
  const int axis = elements[0][0].rank();
  return stack(mapped(elements, [&](const Values& row) { return stack(row, axis); }), axis);
}

Stage::Stage(int64_t n)
    : panels(std::max<int64_t>((n >= kSmallestDivided ? n / 3 : n - 1) / kPanel, 1)), width(std::min(n, kPanel)) {}

Value joined_panels(Value panels, int axis) {
  return regrouped(move_axis(panels, 0, axis), axis, 2, {panels.shape()[0] * panels.shape()[axis + 1]});
}

Value trailing(Value a, int64_t count) {
  const int64_t rest = a.shape().back() - count;
  return slice_axis(slice_axis(a, row_axis(a), count, rest), a.rank() - 1, count, rest);
}

// A row that is solved goes on being updated, from the triangle that means nothing, but is never read again.
Value substitute(Value l, Value b, bool unit_diagonal) {
  const int axis = row_axis(l);
  const auto step = [&](Value j, const Values& fixed, const Values& rest) {
    const Value column = at(fixed[0], axis + 1, j);
    Value x = at(rest[0], axis, j);
    if (!unit_diagonal) x = x / extended(at(column, axis, j), x.shape());
    return Loop::Results{{minus_outer(rest[0], column, x, axis)}, {x}};
  };
  return move_axis(repeat(l.shape().back(), {l}, {b}, step).ys[0], 0, axis);
}

Batches Solver::batch(std::span<const Batch> operands, int64_t size) const {
  if (any_batched(operands.first(operands.size() - 1))) return BatchedComposite::batch(operands, size);
  Values values = values_of(operands);
  const int last = values.back().rank() - 1;
  values.back() = move_axis(values.back(), 0, last);
  return {{move_axis(apply(values), last, 0), true}};
}

}  // namespace numerics
}  // namespace cotan::ir
