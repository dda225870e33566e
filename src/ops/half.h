// Arithmetic on f16 and bf16. No primitive but a contraction computes with them: the builder functions convert to f32,
// apply the op and round its result, so derivatives and backends meet only conversions.
#pragma once

#include <functional>

#include "base/half.h"
#include "graph/op.h"

namespace cotan::ir {

/// `x` in its computed type.
Value widened(Value x);
/// `compute(operands)`. If they all have one half type, it gets them in f32, and an f32 result is rounded to that type.
Value in_single_precision(std::span<const Value> operands, const std::function<Value(std::span<const Value>)>& compute);
Value in_single_precision(std::span<const Value> operands, const OpPtr& op);

}  // namespace cotan::ir
