// The elementwise primitives as LLVM instructions, defined for every input as the interpreter defines them.
#pragma once

#include <span>

#include "backend/cpu/writer.h"
#include "kernel/expr.h"

namespace cotan::cpu {

/// `e` applies an opcode, and `x` holds its operands, at the width of the result. A select's condition may be scalar.
Register write_elementwise(Writer& writer, kernel::Expr e, std::span<const Register> x);
/// Division of an index by a positive constant, rounding down.
Register write_quotient(Writer& writer, const Register& dividend, int64_t divisor, bool may_be_negative);

/// From f16 to f32 or back, on a machine that converts f16.
Register write_f16_conversion(Writer& w, const Register& x);

/// By AVX-512's instruction.
Register write_pair_dot(Writer& writer, std::span<const Register> operands);

}  // namespace cotan::cpu
