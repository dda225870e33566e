// The builder functions of the elementwise primitives.
#include "ops/complex.h"
#include "ops/elementwise.h"
#include "ops/half.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

/// The operands as values, each number in the type of the first operand that is a value.
Values resolve(std::initializer_list<Operand> operands) {
  const auto* typed = std::ranges::find_if(operands, [](const Operand& operand) { return operand.value() != nullptr; });
  ensure(typed != operands.end(), "an op on numbers alone has no type");
  return mapped(operands, [&](const Operand& operand) { return operand.like(*typed->value()); });
}

Value cast(Opcode opcode, Value x, DType dtype) {
  return x.dtype() == dtype ? x : emit<Elementwise>(std::array{x}, opcode, dtype);
}

}  // namespace

Value Operand::like(Value other) const {
  if (const auto* real = std::get_if<double>(&content_)) return full_like(other, *real);
  if (const auto* integer = std::get_if<int64_t>(&content_)) {
    return full(*other.builder, other.type(), Scalar::from_int(other.dtype(), *integer));
  }
  return *value();
}

Value elementwise(Opcode opcode, std::span<const Value> operands) {
  ensure(opcode != Opcode::convert && opcode != Opcode::bitcast, "a cast needs its result type");
  if (!operands.empty() && is_complex(operands.back().dtype())) return complex_elementwise(opcode, operands);
  return in_single_precision(operands, std::make_shared<Elementwise>(opcode));
}

Value operator+(Operand a, Operand b) { return elementwise(Opcode::add, resolve({a, b})); }
Value operator-(Operand a, Operand b) { return elementwise(Opcode::subtract, resolve({a, b})); }
Value operator*(Operand a, Operand b) { return elementwise(Opcode::multiply, resolve({a, b})); }
Value operator/(Operand a, Operand b) { return elementwise(Opcode::divide, resolve({a, b})); }
Value operator&(Operand a, Operand b) { return elementwise(Opcode::bit_and, resolve({a, b})); }
Value operator|(Operand a, Operand b) { return elementwise(Opcode::bit_or, resolve({a, b})); }
Value operator^(Operand a, Operand b) { return elementwise(Opcode::bit_xor, resolve({a, b})); }
Value operator<<(Operand a, Operand b) { return elementwise(Opcode::shift_left, resolve({a, b})); }
Value operator>>(Operand a, Operand b) { return elementwise(Opcode::shift_right, resolve({a, b})); }
Value operator-(Value x) { return elementwise(Opcode::negate, std::array{x}); }
Value operator~(Value x) { return elementwise(Opcode::bit_not, std::array{x}); }

Value remainder(Operand a, Operand b) { return elementwise(Opcode::remainder, resolve({a, b})); }
Value maximum(Operand a, Operand b) { return elementwise(Opcode::maximum, resolve({a, b})); }
Value minimum(Operand a, Operand b) { return elementwise(Opcode::minimum, resolve({a, b})); }
Value fma(Operand a, Operand b, Operand c) { return elementwise(Opcode::fma, resolve({a, b, c})); }
Value sqrt(Value x) { return elementwise(Opcode::sqrt, std::array{x}); }
Value abs(Value x) { return elementwise(Opcode::abs, std::array{x}); }
Value floor(Value x) { return elementwise(Opcode::floor, std::array{x}); }
Value ceil(Value x) { return elementwise(Opcode::ceil, std::array{x}); }
Value rint(Value x) { return elementwise(Opcode::rint, std::array{x}); }

Value equal(Operand a, Operand b) { return elementwise(Opcode::equal, resolve({a, b})); }
Value not_equal(Operand a, Operand b) { return elementwise(Opcode::not_equal, resolve({a, b})); }
Value less(Operand a, Operand b) { return elementwise(Opcode::less, resolve({a, b})); }
Value less_equal(Operand a, Operand b) { return elementwise(Opcode::less_equal, resolve({a, b})); }

Value select(Value condition, Operand if_true, Operand if_false) {
  return elementwise(Opcode::select, prepended(condition, resolve({if_true, if_false})));
}

Value convert(Value x, DType dtype) {
  if (x.dtype() != dtype && (is_complex(x.dtype()) || is_complex(dtype))) return complex_convert(x, dtype);
  return cast(Opcode::convert, x, dtype);
}

Value bitcast(Value x, DType dtype) { return cast(Opcode::bitcast, x, dtype); }

}  // namespace cotan::ir
