#include "sparse/rules.h"

#include "ops/complex.h"
#include "ops/contract.h"
#include "ops/join.h"
#include "ops/reduce.h"
#include "ops/support.h"
#include "ops/view.h"

namespace cotan::sparse {
namespace {

using namespace ir;

/// Such an op moves supports as it moves numbers.
bool only_moves(const Op& op) {
  return op.as<Broadcast>() != nullptr || op.as<Reshape>() != nullptr || op.as<Transpose>() != nullptr ||
         op.as<Slice>() != nullptr || op.as<Pad>() != nullptr || op.as<Concatenate>() != nullptr;
}

Fact selected(Supports& sets, const Elementwise& op, const Facts& operands) {
  const Tensor a = supports_of(operands[1]);
  const Tensor b = supports_of(operands[2]);
  if (operands[0].is_known() && !same_elements(a, b)) {
    return supported(op.evaluate(std::array{operands[0].tensor, a, b}).front(), premises_of(operands));
  }
  return supported(either(sets, a, b), operands[1].premises | operands[2].premises);
}

Tensor combined(Supports& sets, Opcode opcode, const Tensors& x) {
  const auto nonzero = [&](const Tensor& y) { return either(sets, y, uniform(y.type.shape, kData)); };
  switch (opcode) {
    case Opcode::negate:
    case Opcode::convert: return x[0];
    case Opcode::add:
    case Opcode::subtract: return either(sets, x[0], x[1]);
    case Opcode::multiply: return product(sets, x[0], x[1]);
    case Opcode::divide: return product(sets, x[0], nonzero(x[1]));
    case Opcode::fma: return either(sets, product(sets, x[0], x[1]), x[2]);
    default: break;
  }
  Tensor result = nonzero(x[0]);
  for (const Tensor& other : std::span(x).subspan(1)) result = either(sets, result, other);
  return result;
}

/// The terms that one operand of a contraction gives to one sum.
struct Terms {
  const Support* all;
  std::vector<int64_t> nonzero;  ///< Their positions, unless they are `full`.
  bool full;
  Support total;

  int64_t count(int64_t length) const { return full ? length : std::ssize(nonzero); }
};

/// By batch, then free position. They point into `x`, which is left in that order.
std::vector<Terms> terms_of(Supports& sets, Tensor& x, const Axes& batch, const Axes& summed) {
  const Axes kept = joined(batch, other_axes(x.type.rank(), joined(batch, summed)));
  const int64_t length = element_count(picked(x.type.shape, summed));
  std::vector<Terms> sums(element_count(picked(x.type.shape, kept)));
  x = x.permuted(joined(kept, summed)).row_major();
  const Support* next = x.elements<Support>();
  std::vector<Support> scratch;
  for (Terms& terms : sums) {
    scratch.assign(next, next + length);
    terms = {.all = next, .full = !contains(scratch, kZero), .total = sets.total(scratch)};
    for (int64_t k = 0; k < length && !terms.full; ++k) {
      if (next[k] != kZero) terms.nonzero.push_back(k);
    }
    next += length;
  }
  return sums;
}

/// `a` has no more nonzero terms than `b`.
Support dot(Supports& sets, const Terms& a, const Terms& b, std::vector<Support>& scratch) {
  if (a.full || (b.full && b.total == kData)) return sets.product(a.total, b.total);
  scratch.clear();
  for (const int64_t k : a.nonzero) scratch.push_back(sets.product(a.all[k], b.all[k]));
  return sets.total(scratch);
}

Tensor contracted(Supports& sets, const Contract& op, Tensor a, Tensor b, const Shape& shape) {
  Tensor result = Tensor::allocate({i32, shape});
  if (result.type.size() == 0) return result;
  const int64_t batches = element_count(picked(a.type.shape, op.lhs_batch));
  const int64_t length = element_count(picked(a.type.shape, op.lhs_summed));
  const std::vector<Terms> left = terms_of(sets, a, op.lhs_batch, op.lhs_summed);
  const std::vector<Terms> right = terms_of(sets, b, op.rhs_batch, op.rhs_summed);
  const int64_t rows = std::ssize(left) / batches;
  const int64_t columns = std::ssize(right) / batches;
  Support* out = result.elements<Support>();
  std::vector<Support> scratch;
  for (int64_t i = 0; i < std::ssize(left); ++i) {
    for (const Terms& column : std::span(right).subspan(i / rows * columns, columns)) {
      *out++ = left[i].count(length) <= column.count(length) ? dot(sets, left[i], column, scratch)
                                                             : dot(sets, column, left[i], scratch);
    }
  }
  return result;
}

/// Nothing unless `op` is one that computes with its elements, and has a rule.
std::optional<Tensor> apply_arithmetic(Supports& sets, const Op& op, const Tensors& x, const Shape& shape) {
  if (const auto* elementwise = op.as<Elementwise>()) return combined(sets, elementwise->opcode, x);
  if (const auto* contract = op.as<Contract>()) return contracted(sets, *contract, x[0], x[1], shape);
  // The two parts of a complex number have one support.
  if (op.as<MakeComplex>() != nullptr) return either(sets, x[0], x[1]);
  if (op.as<TakePart>() != nullptr) return x[0];
  const auto* reduce = op.as<Reduce>();
  if (reduce == nullptr) return std::nullopt;
  const Tensor sums = total(sets, x[0], reduce->axes).row_major().view(shape, row_major_strides(shape));
  return reduce->kind == Reduction::sum ? sums : either(sets, sums, uniform(shape, kData));
}

Facts all_on_all(Supports& sets, const Tensors& operands, const Types& results, Premises premises) {
  Support all = kData;
  for (const Tensor& x : operands) all = sets.either(all, sets.total(elements_of(x.copy())));
  return mapped(results, [&](const Type& type) {
    return is_discrete(type.dtype) ? opaque(type) : supported(uniform(type.shape, all), premises);
  });
}

}  // namespace

Facts apply_rule(Supports& sets, const Primitive& op, Facts operands, const Types& results) {
  const Premises premises = premises_of(operands);
  if (const auto* elementwise = op.as<Elementwise>(); elementwise != nullptr && elementwise->opcode == Opcode::select) {
    return {selected(sets, *elementwise, operands)};
  }
  // These two may take less time than their result has elements, so they do not look whether it is all data.
  if (std::optional<Tensor> picks = apply_indexing(sets, op, operands)) {
    return {{Fact::Kind::supported, *std::move(picks), premises}};
  }
  const Tensors x = mapped(operands, supports_of);
  if (only_moves(op)) return {{Fact::Kind::supported, op.evaluate(x).front(), premises}};
  if (std::optional<Tensor> result = apply_arithmetic(sets, op, x, results[0].shape)) {
    return {supported(*std::move(result), premises)};
  }
  return all_on_all(sets, x, results, premises);
}

}  // namespace cotan::sparse
