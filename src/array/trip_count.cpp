#include "array/trip_count.h"

#include <map>

#include "ops/elementwise.h"
#include "ops/ops.h"

namespace cotan::detail {
namespace {

/// A sum of multiples of values. Its arithmetic wraps, as that of the bounds does.
struct Sum {
  std::map<ir::ValueId, uint64_t> factors;
  uint64_t constant = 0;

  /// Adds `factor * x`, as the terms that `x` is made of. False if it is neither such a sum nor a constant.
  bool add_terms(ir::Value x, uint64_t factor) {
    if (const std::optional<Scalar> number = ir::splat_of(x)) {
      constant += factor * static_cast<uint64_t>(number->to_int());
      return true;
    }
    const ir::Node* node = x.builder->producer(x);
    const auto* op = node != nullptr ? node->op->as<ir::Elementwise>() : nullptr;
    if (op == nullptr) return false;
    if (op->opcode == ir::Opcode::add || op->opcode == ir::Opcode::subtract) {
      factors[node->operands[0]] += factor;
      factors[node->operands[1]] += op->opcode == ir::Opcode::add ? factor : -factor;
      return true;
    }
    if (op->opcode != ir::Opcode::multiply) return false;
    const int side = ir::splat_of({x.builder, node->operands[0]}) ? 0 : 1;
    const std::optional<Scalar> number = ir::splat_of({x.builder, node->operands[side]});
    if (number) factors[node->operands[1 - side]] += factor * static_cast<uint64_t>(number->to_int());
    return number.has_value();
  }
};

}  // namespace

std::optional<int64_t> constant_difference(ir::Value begin, ir::Value end) {
  Sum sum;
  ++sum.factors[end.id];
  --sum.factors[begin.id];
  // Nothing can cancel the latest value any more, because operands come before their results.
  while (!sum.factors.empty()) {
    const auto [id, factor] = *sum.factors.rbegin();
    sum.factors.erase(id);
    if (factor != 0 && !sum.add_terms({begin.builder, id}, factor)) return std::nullopt;
  }
  return static_cast<int64_t>(sum.constant);
}

}  // namespace cotan::detail
