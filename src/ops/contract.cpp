#include "ops/contract.h"

#include "ops/complex.h"
#include "ops/opcodes.h"
#include "ops/order.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

/// The parts that an operand's axes play.
struct Roles {
  Axes batch, summed, free;

  Roles(int rank, const Axes& batch, const Axes& summed)
      : batch(batch), summed(summed), free(other_axes(rank, joined(batch, summed))) {}
};

Shape result_shape(const Shape& a, const Roles& lhs, const Shape& b, const Roles& rhs) {
  return joined(picked(a, lhs.batch), picked(a, lhs.free), picked(b, rhs.free));
}

Tensor converted(const Tensor& x, DType dtype) {
  return x.type.dtype == dtype ? x : Elementwise(Opcode::convert, dtype).evaluate(std::array{x}).front();
}

/// A row-major [batch, free, summed] array.
Tensor as_rows(const Tensor& x, const Roles& roles, DType dtype) {
  const auto count = [&](const Axes& axes) { return element_count(picked(x.type.shape, axes)); };
  const Shape shape{count(roles.batch), count(roles.free), count(roles.summed)};
  const Tensor ordered = converted(x.permuted(joined(roles.batch, roles.free, roles.summed)), dtype);
  return ordered.row_major().view(shape, row_major_strides(shape));
}

template <Number T>
T multiply_add(T a, T b, T c) {
  if constexpr (Float<T>) return std::fma(a, b, c);
  return opcodes::Add::evaluate(opcodes::Multiply::evaluate(a, b), c);
}

template <Number T>
T dot(const T* a, const T* b, int64_t n) {
  T total = 0;
  for (int64_t start = 0; start < n; start += kSumBlock) {
    T chain = static_cast<T>(-0.0);
    for (int64_t i = start; i < std::min(n, start + kSumBlock); ++i) chain = multiply_add(a[i], b[i], chain);
    total = start == 0 ? chain : opcodes::Add::evaluate(total, chain);
  }
  return total;
}

template <Number T>
void multiply_rows(const Tensor& a, const Tensor& b, T* out) {
  const int64_t rows = a.type.shape[1];
  const int64_t columns = b.type.shape[1];
  const int64_t n = a.type.shape[2];
  for (int64_t batch = 0; batch < a.type.shape[0]; ++batch) {
    for (int64_t i = batch * rows; i < (batch + 1) * rows; ++i) {
      for (int64_t j = batch * columns; j < (batch + 1) * columns; ++j) {
        *out++ = dot(a.elements<T>() + i * n, b.elements<T>() + j * n, n);
      }
    }
  }
}

/// `x` with one slice left along each free axis that a broadcast repeated it over.
Value without_repeats(Value x, const Roles& roles) {
  const std::optional<Repeated> repeated = as_repeated(x);
  if (!repeated) return x;
  Shape own(x.rank(), 1);
  for (std::size_t i = 0; i < repeated->axes.size(); ++i) own[repeated->axes[i]] = repeated->source.shape()[i];
  Shape shape = x.shape();
  for (const int axis : roles.free) shape[axis] = std::min(shape[axis], own[axis]);
  return broadcast(repeated->source, shape, repeated->axes);
}

/// Four real contractions, written as one in which the parts of each operand are one more free axis. The rules of the
/// real op serve it, since they build their products with `product_of`.
struct ComplexContract final : Composite {
  std::shared_ptr<const Contract> real;

  explicit ComplexContract(std::shared_ptr<const Contract> real) : real(std::move(real)) {}
  std::string_view name() const override { return "complex_contract"; }
  Formula formula() const override { return Formula::contraction; }
  std::string attributes() const override { return real->attributes(); }

  Types infer(std::span<const Type> operands) const override {
    const Types parts = mapped(operands, [](const Type& type) { return Type{part_type(type.dtype), type.shape}; });
    return {{complex_type(real->result), real->infer(parts).front().shape}};
  }

  Values expand(std::span<const Value> operands) const override {
    const Value all = real->apply(mapped(operands, [](Value z) {
      const Parts parts = parts_of(z);
      const Shape column = joined(z.shape(), Shape{1});
      return concatenate(std::array{reshape(parts.re, column), reshape(parts.im, column)}, z.rank());
    }));
    const int lhs_axis = operands[0].rank() - static_cast<int>(real->lhs_summed.size());
    const int rhs_axis = all.rank() - 1;
    const auto term = [&](int lhs_part, int rhs_part) {
      return reshape(slice_axis(slice_axis(all, lhs_axis, lhs_part, 1), rhs_axis, rhs_part, 1),
                     picked(all.shape(), other_axes(all.rank(), {lhs_axis, rhs_axis})));
    };
    const std::array terms{term(0, 0), term(1, 1), term(0, 1), term(1, 0)};
    return {make_complex({terms[0] - terms[1], terms[2] + terms[3]})};
  }

  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override { return real->jvp(p, tangents); }
  void transpose(Transposition& t) const override { real->transpose(t); }
  Batches batch(std::span<const Batch> operands, int64_t size) const override { return real->batch(operands, size); }
};

/// Appends `op`, which names real types, on operands that may both be complex.
Value product_of(Value a, Value b, const Contract& op) {
  const auto real = std::make_shared<const Contract>(op);
  const std::array operands{a, b};
  return is_complex(a.dtype()) && a.dtype() == b.dtype() ? emit<ComplexContract>(operands, real)
                                                         : real->apply(operands);
}

}  // namespace

std::string Contract::attributes() const {
  return fmt::format("batch={}x{} summed={}x{} accumulator={} result={}", to_string(lhs_batch), to_string(rhs_batch),
                     to_string(lhs_summed), to_string(rhs_summed), name_of(accumulator), name_of(result));
}

Types Contract::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 2);
  const Type& a = operands[0];
  const Type& b = operands[1];
  const auto refuse = [&](std::string_view why) {
    fail("contract: cannot contract {} with {}: {}", to_string(a), to_string(b), why);
  };
  if (a.dtype != b.dtype) refuse("the element types differ");
  if (is_half(accumulator)) refuse("a half type cannot accumulate");
  for (const DType dtype : {a.dtype, accumulator, result}) {
    if (dtype == boolean) refuse("bool has no arithmetic");
    if (is_complex(dtype)) refuse("the primitive takes real types");
    if (is_float(dtype) != is_float(a.dtype)) refuse(fmt::format("they cannot be summed as {}", name_of(dtype)));
  }
  if (lhs_batch.size() != rhs_batch.size() || lhs_summed.size() != rhs_summed.size()) refuse("the axes do not pair up");
  const Axes left = joined(lhs_batch, lhs_summed);
  const Axes right = joined(rhs_batch, rhs_summed);
  require_axes(*this, left, a);
  require_axes(*this, right, b);
  for (std::size_t i = 0; i < left.size(); ++i) {
    if (a.shape[left[i]] != b.shape[right[i]]) refuse(fmt::format("{} != {}", a.shape[left[i]], b.shape[right[i]]));
  }
  return {
      {result, result_shape(a.shape, {a.rank(), lhs_batch, lhs_summed}, b.shape, {b.rank(), rhs_batch, rhs_summed})}};
}

Tensors Contract::evaluate(std::span<const Tensor> operands) const {
  const Tensor& a = operands[0];
  const Tensor& b = operands[1];
  const Roles lhs(a.type.rank(), lhs_batch, lhs_summed);
  const Roles rhs(b.type.rank(), rhs_batch, rhs_summed);
  const Tensor sums = Tensor::allocate({accumulator, result_shape(a.type.shape, lhs, b.type.shape, rhs)});
  dispatch(accumulator, [&]<class T>(T) {
    if constexpr (Number<T>) {
      multiply_rows(as_rows(a, lhs, accumulator), as_rows(b, rhs, accumulator), sums.elements<T>());
    }
  });
  return {converted(sums, result)};
}

Tangents Contract::jvp(Primals& p, std::span<const Tangent> tangents) const {
  // Equal rows give equal bits, so a repeated tangent is multiplied once and the product repeated. Transposed, that
  // sums the cotangent before the product instead of after it, which makes the gradient of b in W (x + b) nearly free.
  const Shape& shape = p.result().shape();
  const auto term = [&](Value a, Value b) {
    return Tangent(broadcast(product_of(a, b, *this), shape, range(0, shape.size())));
  };
  Tangent sum;
  if (!tangents[0].is_zero())
    sum = term(without_repeats(tangents[0].value(), {p[0].rank(), lhs_batch, lhs_summed}), p[1]);
  if (!tangents[1].is_zero())
    sum = sum + term(p[0], without_repeats(tangents[1].value(), {p[1].rank(), rhs_batch, rhs_summed}));
  return {sum};
}

void Contract::transpose(Transposition& t) const {
  const Roles lhs(t.type(0).rank(), lhs_batch, lhs_summed);
  const Roles rhs(t.type(1).rank(), rhs_batch, rhs_summed);
  const int linear = t.is_linear(0) ? 0 : 1;
  const Roles& mine = linear == 0 ? lhs : rhs;
  const Roles& other = linear == 0 ? rhs : lhs;
  const Value known = conjugate(convert(t.known(1 - linear), t.cotangent().dtype()));

  // The cotangent's batch axes, and those of its axes that came from the known operand.
  const Axes batch = range(0, mine.batch.size());
  const std::size_t first = batch.size() + (linear == 0 ? mine.free.size() : 0);
  const Axes summed = range(first, first + other.free.size());
  // What was summed comes back in the known operand's order of axes.
  Axes order = range(0, other.summed.size());
  std::ranges::sort(order, {}, [&](int i) { return other.summed[i]; });
  const Axes restored = picked(mine.summed, order);

  // Either operand order gives the same bits, so take the one that needs no transpose, if there is one.
  const DType dtype = part_type(t.type(linear).dtype);
  const Axes known_first = joined(mine.batch, restored, mine.free);
  if (std::ranges::is_sorted(known_first)) {
    return t.add(linear,
                 product_of(known, t.cotangent(), {other.batch, batch, other.free, summed, accumulator, dtype}));
  }
  const Value product = product_of(t.cotangent(), known, {batch, other.batch, summed, other.free, accumulator, dtype});
  t.add(linear, ir::transpose(product, inverse_permutation(joined(mine.batch, mine.free, restored))));
}

Batches Contract::batch(std::span<const Batch> operands, int64_t /*size*/) const {
  const Batch a = operands[0];
  const Batch b = operands[1];
  const bool both = a.batched && b.batched;
  const auto moved = [](Batch x, const Axes& axes) { return x.batched ? shifted(axes) : axes; };
  const auto batch_axes = [&](Batch x, const Axes& axes) {
    return both ? prepended(0, shifted(axes)) : moved(x, axes);
  };
  const Value product = product_of(a.value, b.value,
                                   {batch_axes(a, lhs_batch), batch_axes(b, rhs_batch), moved(a, lhs_summed),
                                    moved(b, rhs_summed), accumulator, result});
  if (both) return {{product, true}};
  // The lanes are the first free axis of the batched operand.
  const std::size_t lanes = a.batched ? lhs_batch.size() : a.value.shape().size() - lhs_summed.size();
  return {{move_axis(product, static_cast<int>(lanes), 0), true}};
}

const Contract* contraction_in(const Op& op) {
  const auto* complex = op.as<ComplexContract>();
  return complex != nullptr ? complex->real.get() : op.as<Contract>();
}

Value contract(Value a, Value b, Axes lhs_batch, Axes rhs_batch, Axes lhs_summed, Axes rhs_summed) {
  const DType dtype = part_type(a.dtype());
  return product_of(a, b,
                    {std::move(lhs_batch), std::move(rhs_batch), std::move(lhs_summed), std::move(rhs_summed),
                     computed_type(dtype), dtype});
}

}  // namespace cotan::ir
