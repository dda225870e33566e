// Types, constants and elementwise operations in a dialect of C, with nothing left undefined.
#pragma once

#include <string>

#include "backend/gpu/dialect.h"
#include "kernel/expr.h"

namespace cotan::gpu {

/// A half type is its bits.
std::string_view type_name(DType dtype);
/// In memory a bool is a byte.
inline std::string_view stored_type_name(DType dtype) { return type_name(dtype == boolean ? u8 : dtype); }
/// The type that holds `e`. A GPU's integers have 32 bits, so an i64 whose range allows it is mostly an i32.
DType held_type(kernel::Expr e);

std::string literal(const Dialect& dialect, Scalar value);

/// Whether `e`, an application, is a conversion of a half type that the dialect has no word for.
bool needs_spelling_out(const Dialect& dialect, kernel::Expr e);
/// Index arithmetic or an application, on the names of its operands.
std::string spell(const Dialect& dialect, kernel::Expr e, std::vector<std::string> operands);

}  // namespace cotan::gpu
