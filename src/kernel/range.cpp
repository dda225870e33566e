#include "kernel/range.h"

#include <algorithm>

namespace cotan::kernel {
namespace {

bool is_bounded(DType dtype) { return (is_integer(dtype) || dtype == boolean) && dtype != u64; }

Range linear_range(const ExprNode& node) {
  Range sum{node.value, node.value};
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    const Range term = node.operands[i]->range;
    int64_t a = 0;
    int64_t b = 0;
    if (__builtin_mul_overflow(term.low, node.coefficients[i], &a) ||
        __builtin_mul_overflow(term.high, node.coefficients[i], &b) ||
        __builtin_add_overflow(sum.low, std::min(a, b), &sum.low) ||
        __builtin_add_overflow(sum.high, std::max(a, b), &sum.high)) {
      return {};
    }
  }
  return sum;
}

Range applied_range(const ExprNode& node) {
  const Range whole = range_of(node.dtype);
  const Range a = node.operands.back()->range;
  const Range b = node.operands[node.operands.size() > 1 ? node.operands.size() - 2 : 0]->range;
  switch (node.opcode) {
    case Opcode::minimum: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Opcode::maximum: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Opcode::select: return {std::min(a.low, b.low), std::max(a.high, b.high)};
    case Opcode::convert: return a.within(whole.low, whole.high) ? a : whole;
    default: return whole;
  }
}

}  // namespace

Range range_of(DType dtype) {
  if (dtype == boolean) return {0, 1};
  if (!is_bounded(dtype) || dtype == i64) return {};
  const int64_t count = int64_t{1} << (8 * size_of(dtype));
  return is_signed(dtype) ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

Range range_of(const ExprNode& node) {
  if (!is_bounded(node.dtype)) return {};
  switch (node.kind) {
    case Kind::constant: return {node.scalar().to_int(), node.scalar().to_int()};
    case Kind::lanes:
    case Kind::modulo: return {0, node.value - 1};
    case Kind::linear: return linear_range(node);
    case Kind::quotient: {
      const Range dividend = node.operands[0]->range;
      return {floor_divide(dividend.low, node.value), floor_divide(dividend.high, node.value)};
    }
    case Kind::apply: return applied_range(node);
    default: return range_of(node.dtype);
  }
}

}  // namespace cotan::kernel
