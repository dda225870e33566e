// Each elementwise opcode in one place: its name, its value on one element, and its derivative rules.
//
// The types that `evaluate` accepts are the op's type rule. Every struct has `jvp` and `transpose`, its own or a
// base's.
#pragma once

#include <cmath>
#include <type_traits>
#include <utility>

#include "base/element.h"
#include "graph/not_linear.h"
#include "ops/elementwise.h"
#include "ops/guards.h"
#include "ops/tangent.h"

namespace cotan::ir::opcodes {

/// Integers compute in u64, where overflow is defined, and wrap on the way back.
template <Number T>
auto wide(T x) {
  return static_cast<std::conditional_t<Integer<T>, uint64_t, T>>(x);
}

template <Integer T>
bool is_minus_one(T x) {
  return std::is_signed_v<T> && x == T(-1);
}

/// A negative count reads as a huge one.
template <Integer T>
bool shifts_everything_out(T count) {
  return wide(count) >= 8 * sizeof(T);
}

template <std::size_t N>
struct Arity {
  static constexpr std::size_t arity = N;
};

template <std::size_t N>
struct Nonlinear : Arity<N> {
  static void transpose(Transposition& /*t*/) { throw NotLinear("a nonlinear op is applied to a tangent"); }
};

/// Constant between its jumps, or not a function from floats to floats.
template <std::size_t N>
struct Flat : Nonlinear<N> {
  static Tangent jvp(const Primals& /*p*/, auto... /*tangents*/) { return {}; }
};

struct Add : Arity<2> {
  static constexpr std::string_view name = "add";
  template <Number T>
  static T evaluate(T a, T b) {
    return static_cast<T>(wide(a) + wide(b));
  }
  static Tangent jvp(const Primals& /*p*/, Tangent da, Tangent db) { return da + db; }
  static void transpose(Transposition& t) {
    t.add(0, t.cotangent());
    t.add(1, t.cotangent());
  }
};

struct Subtract : Arity<2> {
  static constexpr std::string_view name = "subtract";
  template <Number T>
  static T evaluate(T a, T b) {
    return static_cast<T>(wide(a) - wide(b));
  }
  static Tangent jvp(const Primals& /*p*/, Tangent da, Tangent db) { return da - db; }
  static void transpose(Transposition& t) {
    t.add(0, t.cotangent());
    t.add(1, -t.cotangent());
  }
};

struct Negate : Arity<1> {
  static constexpr std::string_view name = "negate";
  template <Number T>
  static T evaluate(T x) {
    return static_cast<T>(-wide(x));
  }
  static Tangent jvp(const Primals& /*p*/, Tangent dx) { return -dx; }
  static void transpose(Transposition& t) { t.add(0, -t.cotangent()); }
};

struct Multiply : Arity<2> {
  static constexpr std::string_view name = "multiply";
  template <Number T>
  static T evaluate(T a, T b) {
    return static_cast<T>(wide(a) * wide(b));
  }
  static Tangent jvp(const Primals& p, Tangent da, Tangent db) {
    if (p[0] != p[1]) return da * p[1] + p[0] * db;
    const Tangent half = da * p[0];
    return half + half;
  }
  static void transpose(Transposition& t) {
    const int linear = t.is_linear(0) ? 0 : 1;
    t.add(linear, cotangent_times(t, t.known(1 - linear)));
  }
};

struct Divide : Arity<2> {
  static constexpr std::string_view name = "divide";
  template <Number T>
  static T evaluate(T a, T b) {
    if constexpr (Integer<T>) {
      if (b == 0) return T(-1);
      if (is_minus_one(b)) return Negate::evaluate(a);
    }
    return static_cast<T>(a / b);
  }
  // Written through the quotient, because b * b overflows long before a / b does.
  static Tangent jvp(const Primals& p, Tangent da, Tangent db) {
    return da.is_zero() ? db * -(p.result() / p[1]) : (da - p.result() * db) / p[1];
  }
  static void transpose(Transposition& t) { t.add(0, cotangent_over(t, t.known(1))); }
};

struct Remainder : Flat<2> {
  static constexpr std::string_view name = "remainder";
  template <Integer T>
  static T evaluate(T a, T b) {
    if (b == 0) return a;
    return is_minus_one(b) ? 0 : static_cast<T>(a % b);
  }
};

struct Abs : Nonlinear<1> {
  static constexpr std::string_view name = "abs";
  template <Number T>
  static T evaluate(T x) {
    if constexpr (Float<T>) return std::fabs(x);
    return x > 0 ? x : Negate::evaluate(x);
  }
  // The slope at 0 is 0, the smallest subgradient.
  static Tangent jvp(const Primals& p, Tangent dx) {
    return dx * select(less(0, p[0]), 1, select(less(p[0], 0), -1, full_like(p[0], 0)));
  }
};

/// The tangent of whichever operand does not lose, or the mean of both in a tie.
inline Tangent tangent_of_winner(Value a_loses, Value b_loses, Tangent da, Tangent db) {
  const Tangent sum = select(a_loses, {}, da) + select(b_loses, {}, db);
  return sum * select(a_loses | b_loses, 1, full_like(sum.value(), 0.5));
}

struct Maximum : Nonlinear<2> {
  static constexpr std::string_view name = "maximum";
  template <Number T>
  static T evaluate(T a, T b) {
    if constexpr (Float<T>) {
      if (std::isnan(a) || std::isnan(b)) return a + b;
      if (a == b) return std::signbit(a) ? b : a;
    }
    return a < b ? b : a;
  }
  static Tangent jvp(const Primals& p, Tangent da, Tangent db) {
    const Value a_loses = less(p[0], p[1]);
    return tangent_of_winner(a_loses, less(p[1], p[0]), da, db);
  }
};

struct Minimum : Nonlinear<2> {
  static constexpr std::string_view name = "minimum";
  template <Number T>
  static T evaluate(T a, T b) {
    if constexpr (Float<T>) return -Maximum::evaluate(-a, -b);
    return a < b ? a : b;
  }
  static Tangent jvp(const Primals& p, Tangent da, Tangent db) {
    const Value a_loses = less(p[1], p[0]);
    return tangent_of_winner(a_loses, less(p[0], p[1]), da, db);
  }
};

struct Fma : Arity<3> {
  static constexpr std::string_view name = "fma";
  template <Float T>
  static T evaluate(T a, T b, T c) {
    return std::fma(a, b, c);
  }
  static Tangent jvp(const Primals& p, Tangent da, Tangent db, Tangent dc) { return Multiply::jvp(p, da, db) + dc; }
  static void transpose(Transposition& t) {
    if (t.is_linear(0) || t.is_linear(1)) Multiply::transpose(t);
    t.add(2, t.cotangent());
  }
};

struct Sqrt : Nonlinear<1> {
  static constexpr std::string_view name = "sqrt";
  template <Float T>
  static T evaluate(T x) {
    return std::sqrt(x);
  }
  // A root's reciprocal is always in range, and programs often have it already.
  static Tangent jvp(const Primals& p, Tangent dx) { return dx * (1 / p.result() * 0.5); }
};

struct Floor : Flat<1> {
  static constexpr std::string_view name = "floor";
  template <Float T>
  static T evaluate(T x) {
    return std::floor(x);
  }
};

struct Ceil : Flat<1> {
  static constexpr std::string_view name = "ceil";
  template <Float T>
  static T evaluate(T x) {
    return std::ceil(x);
  }
};

struct Rint : Flat<1> {
  static constexpr std::string_view name = "rint";
  template <Float T>
  static T evaluate(T x) {
    return std::rint(x);
  }
};

struct Equal : Flat<2> {
  static constexpr std::string_view name = "equal";
  template <Arithmetic T>
  static bool evaluate(T a, T b) {
    return a == b;
  }
};

struct NotEqual : Flat<2> {
  static constexpr std::string_view name = "not_equal";
  template <Arithmetic T>
  static bool evaluate(T a, T b) {
    return a != b;
  }
};

struct Less : Flat<2> {
  static constexpr std::string_view name = "less";
  template <Arithmetic T>
  static bool evaluate(T a, T b) {
    return a < b;
  }
};

struct LessEqual : Flat<2> {
  static constexpr std::string_view name = "less_equal";
  template <Arithmetic T>
  static bool evaluate(T a, T b) {
    return a <= b;
  }
};

struct BitAnd : Flat<2> {
  static constexpr std::string_view name = "bit_and";
  template <std::integral T>
  static T evaluate(T a, T b) {
    return static_cast<T>(a & b);
  }
};

struct BitOr : Flat<2> {
  static constexpr std::string_view name = "bit_or";
  template <std::integral T>
  static T evaluate(T a, T b) {
    return static_cast<T>(a | b);
  }
};

struct BitXor : Flat<2> {
  static constexpr std::string_view name = "bit_xor";
  template <std::integral T>
  static T evaluate(T a, T b) {
    return static_cast<T>(a ^ b);
  }
};

struct BitNot : Flat<1> {
  static constexpr std::string_view name = "bit_not";
  template <std::integral T>
  static T evaluate(T x) {
    return static_cast<T>(x ^ T(-1));
  }
};

struct ShiftLeft : Flat<2> {
  static constexpr std::string_view name = "shift_left";
  template <Integer T>
  static T evaluate(T x, T count) {
    return shifts_everything_out(count) ? 0 : static_cast<T>(wide(x) << count);
  }
};

struct ShiftRight : Flat<2> {
  static constexpr std::string_view name = "shift_right";
  template <Integer T>
  static T evaluate(T x, T count) {
    if (shifts_everything_out(count)) return std::cmp_less(x, 0) ? T(-1) : T(0);
    return static_cast<T>(x >> count);
  }
};

struct Select : Arity<3> {
  static constexpr std::string_view name = "select";
  template <class T>
  static T evaluate(bool condition, T a, T b) {
    return condition ? a : b;
  }
  static Tangent jvp(const Primals& p, Tangent /*dcondition*/, Tangent da, Tangent db) { return select(p[0], da, db); }
  static void transpose(Transposition& t) {
    t.masked = true;
    t.add(1, select(t.known(0), t.cotangent(), 0));
    t.add(2, select(t.known(0), 0, t.cotangent()));
  }
};

struct Convert : Arity<1> {
  static constexpr std::string_view name = "convert";
  template <class To, class From>
  static To evaluate(From x) {
    return convert_element<To>(x);
  }
  static Tangent jvp(const Primals& p, Tangent dx) { return Tangent(convert(dx.value(), p.result().dtype())); }
  static void transpose(Transposition& t) {
    if (!is_float(t.type(0).dtype)) throw NotLinear("a tangent is converted to an integer");
    t.add(0, convert(t.cotangent(), t.type(0).dtype));
  }
};

struct Bitcast : Flat<1> {
  static constexpr std::string_view name = "bitcast";
  template <class To, class From>
    requires(sizeof(To) == sizeof(From) && !std::same_as<To, bool> && !std::same_as<From, bool>)
  static To evaluate(From x) {
    return std::bit_cast<To>(x);
  }
};

/// Calls `function` with the struct for `opcode`.
template <class Function>
decltype(auto) visit(Opcode opcode, Function&& function) {
  switch (opcode) {
    case Opcode::add: return function(Add{});
    case Opcode::subtract: return function(Subtract{});
    case Opcode::multiply: return function(Multiply{});
    case Opcode::divide: return function(Divide{});
    case Opcode::remainder: return function(Remainder{});
    case Opcode::negate: return function(Negate{});
    case Opcode::abs: return function(Abs{});
    case Opcode::maximum: return function(Maximum{});
    case Opcode::minimum: return function(Minimum{});
    case Opcode::fma: return function(Fma{});
    case Opcode::sqrt: return function(Sqrt{});
    case Opcode::floor: return function(Floor{});
    case Opcode::ceil: return function(Ceil{});
    case Opcode::rint: return function(Rint{});
    case Opcode::equal: return function(Equal{});
    case Opcode::not_equal: return function(NotEqual{});
    case Opcode::less: return function(Less{});
    case Opcode::less_equal: return function(LessEqual{});
    case Opcode::bit_and: return function(BitAnd{});
    case Opcode::bit_or: return function(BitOr{});
    case Opcode::bit_xor: return function(BitXor{});
    case Opcode::bit_not: return function(BitNot{});
    case Opcode::shift_left: return function(ShiftLeft{});
    case Opcode::shift_right: return function(ShiftRight{});
    case Opcode::select: return function(Select{});
    case Opcode::convert: return function(Convert{});
    case Opcode::bitcast: return function(Bitcast{});
  }
  bug("unknown opcode");
}

/// Calls `function` with the struct of the opcode that combines two elements.
template <class Function>
void visit_combiner(Reduction kind, Function function) {
  switch (kind) {
    case Reduction::sum: return function(Add{});
    case Reduction::product: return function(Multiply{});
    case Reduction::maximum: return function(Maximum{});
    case Reduction::minimum: return function(Minimum{});
    case Reduction::all: return function(BitAnd{});
    case Reduction::any: return function(BitOr{});
  }
}

}  // namespace cotan::ir::opcodes
