// Building elementwise expressions, with the identities that keep every bit, for NaN, infinities and -0 too.
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check.h"
#include "kernel/expr.h"
#include "kernel/module.h"
#include "kernel/range.h"

namespace cotan::kernel {
namespace {

using enum Opcode;

/// Compares bits, so that 0.0 and -0.0 differ for floats.
bool is(Expr e, double value) { return is_constant(e) && e->scalar() == Scalar::from_double(e->dtype, value); }
bool is_applied(Expr e, Opcode opcode) { return e->kind == Kind::apply && e->opcode == opcode; }
Expr truth(Expr any, bool value) { return any->module->constant({boolean, value ? 1U : 0U}); }

bool is_commutative(Opcode opcode) {
  return opcode == add || opcode == multiply || opcode == maximum || opcode == minimum || opcode == equal ||
         opcode == not_equal || opcode == bit_and || opcode == bit_or || opcode == bit_xor;
}

/// Constants go last, and the rest by age, so that a + b and b + a are one node.
void order_pair(Expr& a, Expr& b) {
  if (std::pair(is_constant(a), a->id) > std::pair(is_constant(b), b->id)) std::swap(a, b);
}

Expr fold_constants(Opcode opcode, DType result, const Exprs& operands) {
  if (!std::ranges::all_of(operands, is_constant)) return {};
  std::vector<Scalar> values;
  for (const Expr operand : operands) values.push_back(operand->scalar());
  return operands[0]->module->constant(ir::evaluate(opcode, result, values));
}

/// Arithmetic on i64 joins the index algebra, so that an index computed from iotas is known to be affine.
Expr fold_linear(Opcode opcode, const Exprs& x) {
  if (opcode == add) return x[0] + x[1];
  if (opcode == subtract) return x[0] - x[1];
  if (opcode == negate) return x[0] * -1;
  if (opcode == multiply && is_constant(x[1])) return x[0] * x[1]->value;
  return {};
}

Expr fold_by_range(Opcode opcode, Expr a, Expr b) {
  const bool below = a->range.high < b->range.low;
  const bool above = a->range.low > b->range.high;
  const bool at_most = a->range.high <= b->range.low;
  const bool at_least = a->range.low >= b->range.high;
  if (opcode == less && (below || at_least)) return truth(a, below);
  if (opcode == less_equal && (at_most || above)) return truth(a, at_most);
  if ((opcode == equal || opcode == not_equal) && (below || above)) return truth(a, opcode == not_equal);
  if ((opcode == minimum || opcode == maximum) && (at_most || at_least)) return at_most == (opcode == minimum) ? a : b;
  return {};
}

bool adds_zero(Expr e) { return is_applied(e, add) && is(e->operands[1], 0); }

/// Adding +0 turns -0 into +0, so it cannot be dropped. But once in a sum is enough, and it can come last.
Expr fold_addition(Expr a, Expr b) {
  if (is(b, -0.0) || (is(b, 0) && adds_zero(a))) return a;
  if (adds_zero(b)) std::swap(a, b);
  if (adds_zero(a)) return apply(add, apply(add, a->operands[0], b), a->operands[1]);
  if (is_applied(b, negate)) return apply(subtract, a, b->operands[0]);
  return is_applied(a, negate) ? apply(subtract, b, a->operands[0]) : Expr();
}

Expr fold_division(Expr a, Expr b) {
  if (is(b, 1)) return a;
  if (!is_constant(b) || !is_float(b->dtype)) return {};
  int exponent = 0;
  const double divisor = b->scalar().to_double();
  const bool has_exact_reciprocal = std::abs(std::frexp(divisor, &exponent)) == 0.5 && std::abs(exponent) < 14;
  if (!has_exact_reciprocal) return {};
  return apply(multiply, a, a->module->constant(Scalar::from_double(b->dtype, 1 / divisor)));
}

Expr fold_conversion(Expr a, DType result) {
  if (a->dtype == result) return a;
  if (!is_applied(a, Opcode::convert) || !is_integer(a->dtype) || a->dtype == u64) return {};
  const Expr source = a->operands[0];
  const Range room = range_of(a->dtype);
  const bool was_lossless = is_signed(source->dtype) && source->range.within(room.low, room.high);
  return was_lossless ? kernel::convert(source, result) : Expr();
}

Expr fold_identity(Opcode opcode, DType result, const Exprs& x) {
  const Expr a = x[0];
  const Expr b = x.size() > 1 ? x[1] : Expr();
  switch (opcode) {
    case add: return fold_addition(a, b);
    case equal: return is(b, 0) && (is_applied(a, negate) || adds_zero(a)) ? apply(equal, a->operands[0], b) : Expr();
    case subtract: return is(b, 0) ? a : is_applied(b, negate) ? apply(add, a, b->operands[0]) : Expr();
    case multiply: return is(b, 1) ? a : is_float(result) && is(b, -1) ? apply(negate, result, {a}) : Expr();
    case divide: return fold_division(a, b);
    case negate: return is_applied(a, negate) ? a->operands[0] : Expr();
    case Opcode::fma: return is(x[2], -0.0) ? apply(multiply, a, b) : is(b, 1) ? apply(add, a, x[2]) : Expr();
    case bit_and: return is(b, 0) ? b : result == boolean && is(b, 1) ? a : Expr();
    case bit_or: return is(b, 0) ? a : result == boolean && is(b, 1) ? b : Expr();
    case Opcode::select: return is_constant(a) ? x[a->value != 0 ? 1 : 2] : b == x[2] ? b : Expr();
    case Opcode::convert: return fold_conversion(a, result);
    case bitcast: return a->dtype == result ? a : Expr();
    default: return {};
  }
}

}  // namespace

Expr apply(Opcode opcode, DType result, Exprs operands) {
  if (const Expr folded = fold_constants(opcode, result, operands)) return folded;
  if (is_commutative(opcode) || opcode == Opcode::fma) order_pair(operands[0], operands[1]);
  if (const Expr folded = result == i64 ? fold_linear(opcode, operands) : Expr()) return folded;
  if (operands.size() == 2 && is_signed(operands[0]->dtype)) {
    if (const Expr folded = fold_by_range(opcode, operands[0], operands[1])) return folded;
  }
  if (const Expr folded = fold_identity(opcode, result, operands)) return folded;
  Module& module = *operands[0]->module;
  return module.intern({.kind = Kind::apply, .dtype = result, .opcode = opcode, .operands = std::move(operands)});
}

Expr apply(Opcode opcode, Expr a, Expr b) {
  const bool compares = opcode == equal || opcode == not_equal || opcode == less || opcode == less_equal;
  return apply(opcode, compares ? boolean : a->dtype, {a, b});
}

Expr select(Expr condition, Expr if_true, Expr if_false) {
  return apply(Opcode::select, if_true->dtype, {condition, if_true, if_false});
}

Expr convert(Expr e, DType dtype) { return apply(Opcode::convert, dtype, {e}); }

Expr multiply_add(Expr a, Expr b, Expr c) {
  if (a->dtype != c->dtype) return c->module->intern({.kind = Kind::pair_dot, .dtype = f32, .operands = {a, b, c}});
  return is_float(a->dtype) ? apply(Opcode::fma, a->dtype, {a, b, c}) : apply(add, apply(multiply, a, b), c);
}

Expr with_operands(Expr e, Exprs operands) {
  if (operands == e->operands) return e;
  Module& module = *e->module;
  switch (e->kind) {
    case Kind::linear: return linear(module, e->value, operands, e->coefficients);
    case Kind::quotient: return quotient(operands[0], e->value);
    case Kind::modulo: return modulo(operands[0], e->value);
    case Kind::load: return module.load(e->buffer(), std::move(operands));
    case Kind::apply: return apply(e->opcode, e->dtype, std::move(operands));
    case Kind::rarely: return module.rarely(e->value, std::move(operands));
    case Kind::pair_dot: return multiply_add(operands[0], operands[1], operands[2]);
    default: bug("a leaf expression has no operands");
  }
}

}  // namespace cotan::kernel
