// Scalar expressions and their index algebra, shared so that equal expressions are one node.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/lists.h"
#include "base/scalar.h"
#include "ops/elementwise.h"

namespace cotan::kernel {

using ir::Opcode;
using BufferId = int;

class Module;
struct ExprNode;

/// A handle to a node of a Module. Handles are equal exactly when their expressions are.
class Expr {
 public:
  Expr() = default;
  explicit Expr(const ExprNode* node) : node_(node) {}
  const ExprNode* operator->() const { return node_; }
  explicit operator bool() const { return node_ != nullptr; }
  bool operator==(const Expr&) const = default;

 private:
  const ExprNode* node_ = nullptr;
};
using Exprs = std::vector<Expr>;

enum class Kind : std::uint8_t {
  constant,  ///< `value` holds the bits.
  variable,  ///< An axis or loop counter, from 0 to its extent; `value` tells it from the others.
  lanes,     ///< The vector 0, 1, ... `value` - 1. Whatever depends on it is a vector too.
  linear,    ///< `value` + the sum of coefficients[i] * operands[i], in wrapping i64.
  quotient,  ///< floor(operands[0] / `value`)
  modulo,    ///< What that quotient leaves, in [0, `value`).
  load,      ///< Buffer `value` at the index `operands`. Outside the buffer it touches nothing and gives any value.
  apply,     ///< An elementwise primitive.
  rarely,    ///< operands[0] ? fallback `value` of operands[2] : operands[1]
  pair_dot,  ///< The f32 operands[2] plus two products of bf16, a pair of which is in each of the u32 before it.
};

/// Inclusive bounds on an integer expression.
struct Range {
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;

  bool within(int64_t from, int64_t to) const { return from <= low && high <= to; }
  bool overlaps(const Range& other) const { return low <= other.high && other.low <= high; }
};

struct ExprNode {
  Kind kind = Kind::constant;
  DType dtype = i64;
  Opcode opcode = Opcode::add;
  int64_t value = 0;
  Exprs operands;
  std::vector<int64_t> coefficients;

  // The rest follows from the above.
  Module* module = nullptr;
  int id = 0;  ///< Greater than every operand's.
  Range range;
  int width = 1;  ///< Vector lanes.
  bool reads_memory = false;
  Exprs variables;  ///< Those it depends on, by id.

  BufferId buffer() const { return static_cast<BufferId>(value); }
  Scalar scalar() const { return {dtype, static_cast<uint64_t>(value)}; }
};

inline int64_t extent_of(Expr variable) { return variable->range.high + 1; }
inline bool is_constant(Expr e) { return e->kind == Kind::constant; }
inline bool by_id(Expr a, Expr b) { return a->id < b->id; }
inline bool depends_on(Expr e, Expr variable) { return contains(e->variables, variable); }

// Index arithmetic, on i64. Results are in a normal form, simplified by the operands' ranges.
Expr linear(Module& module, int64_t offset, std::span<const Expr> terms, std::span<const int64_t> coefficients);
Expr operator+(Expr a, Expr b);
Expr operator+(Expr a, int64_t b);
Expr operator-(Expr a, Expr b);
Expr operator*(Expr a, int64_t b);
Expr quotient(Expr a, int64_t divisor);
Expr modulo(Expr a, int64_t divisor);
/// `index`, of any integer type, as an i64 in [0, last].
Expr clamp_index(Expr index, int64_t last);
/// The constant term of an index.
int64_t offset_of(Expr index);
/// The factor on `term` in an index, or 0.
int64_t coefficient_of(Expr index, Expr term);

/// An elementwise primitive, folded wherever that keeps every bit.
Expr apply(Opcode opcode, DType result, Exprs operands);
Expr apply(Opcode opcode, Expr a, Expr b);
Expr select(Expr condition, Expr if_true, Expr if_false);
Expr convert(Expr e, DType dtype);
/// a * b + c: fused for floats, wrapping for integers, and a `pair_dot` for two u32 and an f32.
Expr multiply_add(Expr a, Expr b, Expr c);

/// `e` with other operands, simplified again.
Expr with_operands(Expr e, Exprs operands);

}  // namespace cotan::kernel

template <>
struct std::hash<cotan::kernel::Expr> {
  std::size_t operator()(cotan::kernel::Expr e) const { return e ? static_cast<std::size_t>(e->id) : 0; }
};
