// Conversions and products of f16 and bf16, for processors that have no instruction for them.
#pragma once

#include "kernel/expr.h"

namespace cotan::kernel {

/// A conversion that involves a half type, in simpler steps: any other type passes through f32, and between f32 and the
/// half type it is integer arithmetic.
Expr spell_out_conversion(Expr conversion);

/// Two bf16 as the operand of a `pair_dot`.
Expr make_pair(Expr first, Expr second);
/// A `pair_dot` as two fused multiply-adds, in the order of x86's instruction, which also flushes subnormals.
Expr spell_out_pair_dot(Expr dot);

}  // namespace cotan::kernel
