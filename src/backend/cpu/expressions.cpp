// Each expression is written once, at the outermost level at which it does not change. That is always safe, because
// no expression can trap.
#include <algorithm>
#include <array>

#include "backend/cpu/arithmetic.h"
#include "backend/cpu/function.h"
#include "base/check.h"
#include "base/half.h"
#include "kernel/half.h"

namespace cotan::cpu {

using ir::Opcode;
using kernel::Kind;

std::size_t Function::level_of(Expr e) {
  const std::size_t floor = levels_.back().floor;
  if (e->kind == Kind::variable) return std::max(floor, variables_.at(e).first);
  if (e->operands.empty() && e->kind != Kind::load) return floor;
  if (const auto known = level_by_expr_.find(e); known != level_by_expr_.end()) return known->second;
  std::size_t level = floor;
  for (const Expr operand : e->operands) level = std::max(level, level_of(operand));
  for (std::size_t inner = level + 1; e->kind == Kind::load && inner < levels_.size(); ++inner) {
    if (levels_[inner].written.contains(e->buffer())) level = inner;
  }
  return level_by_expr_[e] = level;
}

/// The writer is at the level of `e`.
void Function::remember(Expr e, const Register& value) {
  Level& level = levels_[writer_.level];
  const int kept = writer_.level + 1 < levels_.size() ? padded_width(value.width) : value.width;
  (e->reads_memory ? level.loaded : level.values)[{e->id, value.width}] = writer_.slice(value, 0, kept);
}

Register Function::value_of(Expr e) { return value_of(e, e->width); }

Register Function::value_of(Expr e, int width) {
  if (is_constant(e)) return literal(e->scalar(), width);
  const std::size_t level = level_of(e);
  const auto& known = e->reads_memory ? levels_[level].loaded : levels_[level].values;
  if (!known.contains({e->id, width})) {
    const std::size_t current = std::exchange(writer_.level, level);
    remember(e, width == e->width ? compute(e) : writer_.splat(value_of(e), width));
    writer_.level = current;
  }
  return writer_.slice(known.at({e->id, width}), 0, width);
}

Register Function::compute(Expr e) {
  switch (e->kind) {
    case Kind::variable: return variables_.at(e).second;
    case Kind::lanes: return ramp(i64, e->width, 1);
    case Kind::linear: return compute_linear(e, i64);
    case Kind::quotient:
      return write_quotient(writer_, value_of(e->operands[0]), e->value, e->operands[0]->range.low < 0);
    case Kind::modulo: {
      const Register dividend = value_of(e->operands[0]);
      const Register whole = write_quotient(writer_, dividend, e->value, e->operands[0]->range.low < 0);
      return writer_.binary("sub", dividend, writer_.binary("mul", whole, value_of(module_.index(e->value), e->width)));
    }
    case Kind::load: return compute_load(e);
    case Kind::apply: return keep_in_step(e, compute_applied(e));
    case Kind::rarely: return compute_rarely(e);
    case Kind::pair_dot:
      if (!writer_.machine.has_bf16_dot()) return value_of(spell_out_pair_dot(e), e->width);
      return write_pair_dot(writer_, mapped(e->operands, [&](Expr operand) { return value_of(operand, e->width); }));
    case Kind::constant: break;
  }
  bug("a constant needs no instruction");
}

/// The sum in `dtype`, which wraps as the i64 sum would if it were narrowed afterwards. One term is split off, a vector
/// or else the one that changes most often, so that the rest can be scalar and leave the loop.
Register Function::compute_linear(Expr e, DType dtype) {
  const Exprs terms = e->kind == Kind::linear ? e->operands : Exprs{e};
  const Expr term = *std::ranges::max_element(terms, {}, [&](Expr t) { return std::pair(t->width, level_of(t)); });
  const int64_t factor = coefficient_of(e, term);
  Register product = ramp(dtype, e->width, factor);
  if (term->kind != Kind::lanes) {
    product = value_of(convert(term, dtype), e->width);
    if (factor != 1) product = writer_.binary("mul", product, literal(Scalar::from_int(dtype, factor), e->width));
  }
  const Expr rest = e - term * factor;
  return rest == module_.index(0) ? product : writer_.binary("add", value_of(convert(rest, dtype), e->width), product);
}

Register Function::compute_applied(Expr e) {
  const Expr first = e->operands[0];
  if (e->opcode == Opcode::convert && (is_half(e->dtype) || is_half(first->dtype))) {
    const bool is_native = writer_.machine.converts_f16() && std::min(e->dtype, first->dtype) == f16 &&
                           std::max(e->dtype, first->dtype) == f32;
    return is_native ? write_f16_conversion(writer_, value_of(first)) : value_of(spell_out_conversion(e), e->width);
  }
  // Vectors of i64 are slow to narrow and to convert, so an index is built in the type that is wanted.
  if (e->opcode == Opcode::convert && first->width > 1 && (first->kind == Kind::linear || first->kind == Kind::lanes)) {
    if (is_integer(e->dtype)) return compute_linear(first, e->dtype);
    if (is_float(e->dtype) && first->range.within(INT32_MIN, INT32_MAX)) {
      return writer_.cast("sitofp", value_of(convert(first, i32)), e->dtype);
    }
  }
  std::vector<Register> operands;
  for (const Expr operand : e->operands) {
    // A scalar condition becomes a branch, which suits only the predictable ones that indices give.
    const bool stays_scalar = e->opcode == Opcode::select && operands.empty() && !operand->reads_memory;
    const bool is_hoisted_mask =
        operand->dtype == boolean && e->dtype != boolean && e->width > 1 && level_of(operand) < level_of(e);
    if (stays_scalar && operand->width == 1) {
      operands.push_back(value_of(operand));
    } else {
      operands.push_back(is_hoisted_mask ? hoisted_mask(operand, e) : value_of(operand, e->width));
    }
  }
  return write_elementwise(writer_, e, operands);
}

/// The planner puts three or four vectors side by side to hide a long chain's latency. When registers are short, LLVM
/// would finish each before it starts the next, so they meet after every few multiply-adds.
Register Function::keep_in_step(Expr e, const Register& value) {
  constexpr int kLinksBetweenMeetings = 3;
  const int lanes = writer_.machine.register_bytes / size_of(e->dtype);
  if (e->width <= 2 * lanes || e->width > 4 * lanes) return value;
  int links = 0;
  for (const Expr operand : e->operands) links = std::max(links, links_[operand]);
  if (e->opcode == Opcode::fma) ++links;
  links_[e] = links % kLinksBetweenMeetings;
  return links == kLinksBetweenMeetings ? writer_.together(value, lanes) : value;
}

/// Without mask registers, LLVM packs a vector of i1 that crosses a block and unpacks it at each use. Integers as wide
/// as the data cross as they are.
Register Function::hoisted_mask(Expr mask, Expr user) {
  constexpr int kHasMaskRegisters = 64;
  if (writer_.machine.target.vector_bytes == kHasMaskRegisters || size_of(user->dtype) < 4)
    return value_of(mask, user->width);
  const DType dtype = size_of(user->dtype) == 4 ? i32 : i64;
  const Expr zero = module_.constant({dtype, 0});
  const Register bits = value_of(select(mask, module_.constant(Scalar::from_int(dtype, -1)), zero), user->width);
  return writer_.compare("slt", bits, value_of(zero, user->width));
}

Register Function::compute_rarely(Expr e) {
  Writer& w = writer_;
  const Register condition = value_of(e->operands[0], e->width);
  const Register usual = value_of(e->operands[1], e->width);
  const Register x = value_of(e->operands[2], e->width);
  const std::string fallback = write_fallback(output_, module_.fallbacks[e->value], e->width);
  const std::string any = e->width == 1 ? condition.name
                                        : w.call("i1", "llvm.vector.reduce.or." + condition.mangled(),
                                                 {{condition.type(), condition.name}});
  const std::string before = w.new_name();
  const std::string rare = w.new_name();
  const std::string after = w.new_name();
  w.line("br label " + before);
  w.label(before);
  w.line(fmt::format(R"(br i1 {}, label {}, label {}, !prof !{{!"branch_weights", i32 1, i32 100000}})", any, rare,
                     after));
  w.label(rare);
  const Register slow = w.value(e->dtype, e->width, fmt::format("call {} {}({})", x.type(), fallback, x.typed()));
  const Register chosen = w.select(condition, slow, usual);
  w.line("br label " + after);
  w.label(after);
  return w.value(e->dtype, e->width,
                 fmt::format("phi {} [{}, {}], [{}, {}]", x.type(), usual.name, before, chosen.name, rare));
}

}  // namespace cotan::cpu
