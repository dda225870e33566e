// Conversions to and from f16 and bf16, for processors that have no instruction for them.
#pragma once

#include "kernel/expr.h"

namespace cotan::kernel {

/// A conversion that involves a half type, in simpler steps: any other type passes through f32, and between f32 and the
/// half type it is integer arithmetic.
Expr spell_out_conversion(Expr conversion);

}  // namespace cotan::kernel
