#include "ops/half.h"

#include "ops/support.h"

namespace cotan::ir {

Value widened(Value x) {
  if (!is_half(x.dtype())) return x;
  // Rules look for constants, which a conversion would hide.
  const std::optional<Scalar> element = splat_of(x);
  return element ? full(*x.builder, {f32, x.shape()}, Scalar::from_double(f32, element->to_double())) : convert(x, f32);
}

Value in_single_precision(std::span<const Value> operands,
                          const std::function<Value(std::span<const Value>)>& compute) {
  const DType dtype = operands.empty() ? f32 : operands[0].dtype();
  if (!is_half(dtype) || !std::ranges::all_of(operands, [&](Value x) { return x.dtype() == dtype; })) {
    return compute(operands);
  }
  Values wide;
  for (const Value x : operands) wide.push_back(x == operands[0] && !wide.empty() ? wide[0] : widened(x));
  const Value result = compute(wide);
  return result.dtype() == f32 ? convert(result, dtype) : result;
}

Value in_single_precision(std::span<const Value> operands, const OpPtr& op) {
  return in_single_precision(operands, [&](std::span<const Value> wide) { return op->apply(wide); });
}

}  // namespace cotan::ir
