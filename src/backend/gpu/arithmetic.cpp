#include "backend/gpu/arithmetic.h"

#include <array>
#include <cmath>

#include "base/check.h"
#include "base/half.h"

namespace cotan::gpu {
namespace {

using ir::Opcode;
using kernel::Expr;
using kernel::Kind;

/// The unsigned type in which integers of `dtype` wrap, and are not promoted.
std::string_view wrapping_type(DType dtype) { return size_of(dtype) == 8 ? "u64" : "u32"; }
int64_t lowest_of(DType dtype) { return is_signed(dtype) ? INT64_MIN >> (64 - 8 * size_of(dtype)) : 0; }

std::string cast_bits(const Dialect& dialect, DType to, const std::string& x) {
  return fmt::format(fmt::runtime(dialect.bitcast), type_name(to), x);
}

std::string integer(const Dialect& dialect, DType dtype, int64_t value) {
  return literal(dialect, Scalar::from_int(dtype, value));
}

/// In 32 bits if no partial sum can leave them.
std::string spell_linear(const Dialect& dialect, Expr e, const std::vector<std::string>& terms) {
  const auto magnitude = [](int64_t x) { return std::abs(static_cast<double>(x)); };
  double bound = magnitude(e->value);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const kernel::Range range = e->operands[i]->range;
    bound += magnitude(e->coefficients[i]) * std::max({magnitude(range.low), magnitude(range.high), 1.0});
  }
  const DType dtype = bound <= INT32_MAX ? i32 : u64;
  std::string sum;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    sum += (i == 0 ? "" : " + ") + std::string(dtype == i32 ? "" : "(u64)") + terms[i];
    if (e->coefficients[i] != 1) sum += " * " + integer(dialect, dtype, e->coefficients[i]);
  }
  if (e->value != 0) sum += " + " + integer(dialect, dtype, e->value);
  return dtype == i32 ? sum : fmt::format("({})({})", type_name(held_type(e)), sum);
}

std::string spell_division(Expr e, const std::string& x) {
  const Expr dividend = e->operands[0];
  const bool is_quotient = e->kind == Kind::quotient;
  if (dividend->range.low >= 0)
    return fmt::format("({}){} {} {}u", wrapping_type(held_type(dividend)), x, is_quotient ? '/' : '%', e->value);
  return is_quotient ? fmt::format("{0} / {1} - ({0} % {1} < 0)", x, e->value)
                     : fmt::format("{0} % {1} + ({0} % {1} < 0 ? {1} : 0)", x, e->value);
}

std::string spell_conversion(const Dialect& dialect, DType from, DType to, const std::string& x) {
  if (from == f16) return fmt::format(fmt::runtime(dialect.from_f16), x);
  if (to == f16) return fmt::format(fmt::runtime(dialect.to_f16), x);
  if (to == boolean) return x + " != 0";
  if (!is_float(from) || is_float(to)) return fmt::format("({}){}", type_name(to), x);
  const auto real = [&](double value) { return literal(dialect, Scalar::from_double(from, value)); };
  const int64_t lowest = lowest_of(to);
  return fmt::format("{0} != {0} ? ({1})0 : {0} >= {2} ? {3} : {0} <= {4} ? {5} : ({1}){0}", x, type_name(to),
                     real(std::ldexp(1.0, 8 * size_of(to) - (is_signed(to) ? 1 : 0))), integer(dialect, to, ~lowest),
                     real(static_cast<double>(lowest)), integer(dialect, to, lowest));
}

std::string spell_extreme(const Dialect& dialect, bool is_maximum, DType dtype, const std::string& a,
                          const std::string& b) {
  const char beats = is_maximum ? '>' : '<';
  if (!is_float(dtype)) return fmt::format("{0} {2} {1} ? {0} : {1}", a, b, beats);
  // Equal numbers differ at most in the sign of a zero.
  const DType bits = dtype == f32 ? u32 : u64;
  const std::string tie = cast_bits(
      dialect, dtype,
      fmt::format("{} {} {}", cast_bits(dialect, bits, a), is_maximum ? '&' : '|', cast_bits(dialect, bits, b)));
  return fmt::format("{0} {2} {1} ? {0} : {1} {2} {0} ? {1} : {0} == {1} ? {3} : {0} + {1}", a, b, beats, tie);
}

/// Of {a} and {b}, which have the type {T} of {bits} bits, and wrap in {U}.
std::string_view integer_formula(Opcode opcode, bool has_sign) {
  switch (opcode) {
    case Opcode::add: return "({T})(({U}){a} + ({U}){b})";
    case Opcode::subtract: return "({T})(({U}){a} - ({U}){b})";
    case Opcode::multiply: return "({T})(({U}){a} * ({U}){b})";
    case Opcode::negate: return "({T})(0 - ({U}){a})";
    case Opcode::abs: return has_sign ? "{a} < 0 ? ({T})(0 - ({U}){a}) : {a}" : "{a}";
    case Opcode::divide:
      return has_sign ? "{b} == 0 ? ({T})-1 : {b} == -1 ? ({T})(0 - ({U}){a}) : ({T})({a} / {b})"
                      : "{b} == 0 ? ({T})-1 : ({T})({a} / {b})";
    case Opcode::remainder:
      return has_sign ? "{b} == 0 ? {a} : {b} == -1 ? ({T})0 : ({T})({a} % {b})" : "{b} == 0 ? {a} : ({T})({a} % {b})";
    case Opcode::shift_left: return "({U}){b} < {bits} ? ({T})(({U}){a} << {b}) : ({T})0";
    case Opcode::shift_right:
      return has_sign ? "({T})({a} >> (({U}){b} < {bits} ? {b} : {bits} - 1))"
                      : "({U}){b} < {bits} ? ({T})({a} >> {b}) : ({T})0";
    case Opcode::bit_and: return "({T})({a} & {b})";
    case Opcode::bit_or: return "({T})({a} | {b})";
    case Opcode::bit_xor: return "({T})({a} ^ {b})";
    case Opcode::bit_not: return "({T})~{a}";
    default: bug("an integer opcode has no formula");
  }
}

std::string spell_real(const Dialect& dialect, Expr e, const std::vector<std::string>& x) {
  constexpr std::array kInfix{std::pair{Opcode::add, '+'}, std::pair{Opcode::subtract, '-'},
                              std::pair{Opcode::multiply, '*'}, std::pair{Opcode::divide, '/'}};
  for (const auto& [opcode, sign] : kInfix) {
    if (e->opcode == opcode) return fmt::format("{} {} {}", x[0], sign, x[1]);
  }
  if (e->opcode == Opcode::negate) return "-" + x[0];
  const std::string_view name = e->opcode == Opcode::abs ? "fabs" : ir::name_of(e->opcode);
  return fmt::format("{}({})", fmt::format(fmt::runtime(dialect.math), name, e->dtype == f32 ? "f" : ""),
                     listed(x, ", ", std::identity()));
}

std::string spell_applied(const Dialect& dialect, Expr e, std::vector<std::string> x) {
  const DType dtype = e->operands[0]->dtype;
  switch (e->opcode) {
    case Opcode::equal: return x[0] + " == " + x[1];
    case Opcode::not_equal: return x[0] + " != " + x[1];
    case Opcode::less: return x[0] + " < " + x[1];
    case Opcode::less_equal: return x[0] + " <= " + x[1];
    case Opcode::maximum:
    case Opcode::minimum: return spell_extreme(dialect, e->opcode == Opcode::maximum, dtype, x[0], x[1]);
    case Opcode::convert: return spell_conversion(dialect, dtype, e->dtype, x[0]);
    default: break;
  }
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (held_type(e->operands[i]) != e->operands[i]->dtype) x[i] = "(i64)" + x[i];
  }
  if (e->opcode == Opcode::select) return fmt::format("{} ? {} : {}", x[0], x[1], x[2]);
  if (e->opcode == Opcode::bitcast) return cast_bits(dialect, e->dtype, x[0]);
  if (is_float(dtype)) return spell_real(dialect, e, x);
  if (dtype == boolean && e->opcode == Opcode::bit_not) return "!" + x[0];
  return fmt::format(fmt::runtime(integer_formula(e->opcode, is_signed(dtype))), fmt::arg("a", x[0]),
                     fmt::arg("b", x.back()), fmt::arg("T", type_name(dtype)), fmt::arg("U", wrapping_type(dtype)),
                     fmt::arg("bits", 8 * size_of(dtype)));
}

}  // namespace

std::string_view type_name(DType dtype) { return name_of(is_half(dtype) ? u16 : dtype); }

DType held_type(Expr e) {
  // LLVM 15, which PoCL 3 has, can abort for AVX2 on narrow selections that it vectorises and then widens.
  if (e->kind == Kind::apply && e->opcode == Opcode::select) return e->dtype;
  return e->dtype == i64 && e->range.within(-INT32_MAX, INT32_MAX) ? i32 : e->dtype;
}

std::string literal(const Dialect& dialect, Scalar value) {
  const DType dtype = value.dtype;
  if (dtype == boolean) return value.bits != 0 ? "true" : "false";
  if (dtype == i32 && value.to_int() != INT32_MIN)
    return fmt::format(fmt::runtime(value.to_int() < 0 ? "({})" : "{}"), value.to_int());
  if (!is_float(dtype) || is_half(dtype)) return fmt::format("({}){}u", type_name(dtype), value.bits);
  const double real = value.to_double();
  if (!std::isfinite(real)) return cast_bits(dialect, dtype, literal(dialect, {dtype == f32 ? u32 : u64, value.bits}));
  std::string digits = dtype == f32 ? fmt::format("{}", static_cast<float>(real)) : fmt::format("{}", real);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return fmt::format(fmt::runtime(std::signbit(real) ? "({}{})" : "{}{}"), digits, dtype == f32 ? "f" : "");
}

bool needs_spelling_out(const Dialect& dialect, Expr e) {
  const DType from = e->operands[0]->dtype;
  if (e->opcode != Opcode::convert || (!is_half(from) && !is_half(e->dtype))) return false;
  if (from == f16 && e->dtype == f32) return dialect.from_f16.empty();
  return from != f32 || e->dtype != f16 || dialect.to_f16.empty();
}

std::string spell(const Dialect& dialect, Expr e, std::vector<std::string> operands) {
  if (e->kind == Kind::linear) return spell_linear(dialect, e, operands);
  if (e->kind == Kind::quotient || e->kind == Kind::modulo) return spell_division(e, operands[0]);
  ensure(e->kind == Kind::apply, "a GPU's thread has no vectors");
  return spell_applied(dialect, e, std::move(operands));
}

}  // namespace cotan::gpu
