#include "backend/cpu/arithmetic.h"

#include <array>
#include <cmath>

#include "base/check.h"

namespace cotan::cpu {
namespace {

using ir::Opcode;

Register integer_like(const Register& like, int64_t value) {
  return literal(Scalar::from_int(like.dtype, value), like.width);
}
Register float_like(const Register& like, double value) {
  return literal(Scalar::from_double(like.dtype, value), like.width);
}
int64_t lowest_of(DType dtype) { return is_signed(dtype) ? INT64_MIN >> (64 - 8 * size_of(dtype)) : 0; }

/// The machine's division traps on a zero divisor and on MIN / -1, so both divide by 1 instead.
Register divide_integers(Writer& w, bool wants_remainder, const Register& a, const Register& b) {
  const Register by_zero = w.compare("eq", b, integer_like(b, 0));
  Register traps = by_zero;
  if (is_signed(a.dtype)) {
    const Register is_lowest = w.compare("eq", a, integer_like(a, lowest_of(a.dtype)));
    traps = w.binary("or", traps, w.binary("and", is_lowest, w.compare("eq", b, integer_like(b, -1))));
  }
  const char* instruction =
      is_signed(a.dtype) ? (wants_remainder ? "srem" : "sdiv") : (wants_remainder ? "urem" : "udiv");
  const Register result = w.binary(instruction, a, w.select(traps, integer_like(b, 1), b));
  return w.select(by_zero, wants_remainder ? a : integer_like(a, -1), result);
}

Register shift(Writer& w, bool is_left, const Register& a, const Register& count) {
  const Register last = integer_like(a, 8 * size_of(a.dtype) - 1);
  const Register in_range = w.compare("ule", count, last);
  if (!is_left && is_signed(a.dtype)) return w.binary("ashr", a, w.select(in_range, count, last));
  return w.select(in_range, w.binary(is_left ? "shl" : "lshr", a, count), integer_like(a, 0));
}

/// x86's own maximum returns its second operand on a NaN or a tie. Taken both ways round, it gives the IEEE result in
/// fewer instructions than LLVM finds.
Register float_extreme(Writer& w, bool is_maximum, kernel::Expr second, const Register& a, const Register& b) {
  if (!w.machine.is_x86()) return w.intrinsic(is_maximum ? "maximum" : "minimum", std::array{a, b});
  const std::string beats = is_maximum ? "og" : "ol";
  if (is_constant(second) && !std::isnan(second->scalar().to_double())) {
    const double bound = second->scalar().to_double();
    const bool wins_ties = bound == 0 && std::signbit(bound) != is_maximum;
    return w.select(w.compare(beats + (wins_ties ? "e" : "t"), b, a), b, a);
  }
  const DType bits = a.dtype == f32 ? i32 : i64;
  const Register one_way = w.cast("bitcast", w.select(w.compare(beats + "t", a, b), a, b), bits);
  const Register other_way = w.cast("bitcast", w.select(w.compare(beats + "t", b, a), b, a), bits);
  if (!is_maximum) return w.cast("bitcast", w.binary("or", one_way, other_way), a.dtype);
  const Register nan = w.cast("sext", w.compare("uno", a, b), bits);
  return w.cast("bitcast", w.binary("or", w.binary("and", one_way, other_way), nan), a.dtype);
}

Register float_to_integer(Writer& w, const Register& a, DType to) {
  Register result = w.cast(is_signed(to) ? "fptosi" : "fptoui", a, to);
  const int64_t lowest = lowest_of(to);
  const double past_highest = std::ldexp(1.0, 8 * size_of(to) - (is_signed(to) ? 1 : 0));
  result = w.select(w.compare("oge", a, float_like(a, past_highest)), integer_like(result, ~lowest), result);
  result =
      w.select(w.compare("ole", a, float_like(a, static_cast<double>(lowest))), integer_like(result, lowest), result);
  return w.select(w.compare("uno", a, a), integer_like(result, 0), result);
}

Register convert(Writer& w, const Register& a, DType to) {
  if (to == boolean) return w.compare(is_float(a.dtype) ? "une" : "ne", a, literal({a.dtype, 0}, a.width));
  const bool widens = a.dtype == boolean || size_of(to) > size_of(a.dtype);
  if (is_float(a.dtype)) return is_float(to) ? w.cast(widens ? "fpext" : "fptrunc", a, to) : float_to_integer(w, a, to);
  if (!is_float(to)) return w.cast(!widens ? "trunc" : is_signed(a.dtype) ? "sext" : "zext", a, to);
  if (a.dtype != boolean) return w.cast(is_signed(a.dtype) ? "sitofp" : "uitofp", a, to);
  return w.select(a, literal(Scalar::from_double(to, 1), a.width), literal({to, 0}, a.width));
}

}  // namespace

Register write_elementwise(Writer& w, kernel::Expr e, std::span<const Register> x) {
  const Register& a = x[0];
  const Register& b = x[x.size() > 1 ? 1 : 0];
  const bool real = is_float(a.dtype);
  const std::string order = real ? "o" : is_signed(a.dtype) ? "s" : "u";
  switch (e->opcode) {
    case Opcode::add: return w.binary(real ? "fadd" : "add", a, b);
    case Opcode::subtract: return w.binary(real ? "fsub" : "sub", a, b);
    case Opcode::multiply: return w.binary(real ? "fmul" : "mul", a, b);
    case Opcode::divide: return real ? w.binary("fdiv", a, b) : divide_integers(w, false, a, b);
    case Opcode::remainder: return divide_integers(w, true, a, b);
    case Opcode::negate:
      return real ? w.value(a.dtype, a.width, "fneg " + a.typed()) : w.binary("sub", integer_like(a, 0), a);
    case Opcode::abs:
      if (real) return w.intrinsic("fabs", x);
      return is_signed(a.dtype) ? w.intrinsic("abs", std::array{a, literal({boolean, 0})}) : a;
    case Opcode::maximum: return real ? float_extreme(w, true, e->operands[1], a, b) : w.intrinsic(order + "max", x);
    case Opcode::minimum: return real ? float_extreme(w, false, e->operands[1], a, b) : w.intrinsic(order + "min", x);
    case Opcode::fma: return w.intrinsic("fma", x);
    case Opcode::sqrt: return w.intrinsic("sqrt", x);
    case Opcode::floor: return w.intrinsic("floor", x);
    case Opcode::ceil: return w.intrinsic("ceil", x);
    case Opcode::rint: return w.intrinsic("rint", x);
    case Opcode::equal: return w.compare(real ? "oeq" : "eq", a, b);
    case Opcode::not_equal: return w.compare(real ? "une" : "ne", a, b);
    case Opcode::less: return w.compare(order + "lt", a, b);
    case Opcode::less_equal: return w.compare(order + "le", a, b);
    case Opcode::bit_and: return w.binary("and", a, b);
    case Opcode::bit_or: return w.binary("or", a, b);
    case Opcode::bit_xor: return w.binary("xor", a, b);
    case Opcode::bit_not: return w.binary("xor", a, integer_like(a, -1));
    case Opcode::shift_left: return shift(w, true, a, b);
    case Opcode::shift_right: return shift(w, false, a, b);
    case Opcode::select: return w.select(a, b, x[2]);
    case Opcode::convert: return convert(w, a, e->dtype);
    case Opcode::bitcast: return w.cast("bitcast", a, e->dtype);
  }
  bug("unknown opcode");
}

Register write_f16_conversion(Writer& w, const Register& x) {
  const std::string half = x.width == 1 ? "half" : fmt::format("<{} x half>", x.width);
  const bool widens = x.dtype == f16;
  const DType result = widens ? f32 : f16;
  const std::string between = w.pointer(fmt::format("{} {} to {}", widens ? "bitcast" : "fptrunc", x.typed(), half));
  return w.value(
      result, x.width,
      fmt::format("{} {} {} to {}", widens ? "fpext" : "bitcast", half, between, type_name(result, x.width)));
}

Register write_pair_dot(Writer& w, std::span<const Register> operands) {
  constexpr int kLanes = 16;
  const std::string pairs = "<32 x bfloat>";
  std::vector<Register> parts;
  for (int first = 0; first < operands[2].width; first += kLanes) {
    const auto factor = [&](int i) {
      return std::pair(pairs,
                       w.pointer(fmt::format("bitcast {} to {}", w.slice(operands[i], first, kLanes).typed(), pairs)));
    };
    Register& sum = parts.emplace_back(w.slice(operands[2], first, kLanes));
    sum.name = w.call(sum.type(), "llvm.x86.avx512bf16.dpbf16ps.512", {{sum.type(), sum.name}, factor(0), factor(1)});
  }
  return w.slice(w.concatenate(std::move(parts)), 0, operands[2].width);
}

Register write_quotient(Writer& w, const Register& dividend, int64_t divisor, bool may_be_negative) {
  if (!may_be_negative) return w.binary("udiv", dividend, integer_like(dividend, divisor));
  const Register is_negative = w.compare("slt", dividend, integer_like(dividend, 0));
  const Register lowered = w.binary("sub", dividend, integer_like(dividend, divisor - 1));
  return w.binary("sdiv", w.select(is_negative, lowered, dividend), integer_like(dividend, divisor));
}

}  // namespace cotan::cpu
