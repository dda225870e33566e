// The index algebra: sums of terms in a normal form, and floor division simplified by ranges.
#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "kernel/expr.h"
#include "kernel/module.h"
#include "kernel/range.h"

namespace cotan::kernel {
namespace {

int64_t wrapping_multiply_add(int64_t a, int64_t b, int64_t c) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b) + static_cast<uint64_t>(c));
}

/// An index as a constant and a list of terms.
struct Terms {
  int64_t offset = 0;
  std::vector<std::pair<Expr, int64_t>> list;

  void add(Expr e, int64_t factor) {
    if (e->kind != Kind::constant && e->kind != Kind::linear) {
      list.emplace_back(e, factor);
      return;
    }
    offset = wrapping_multiply_add(e->value, factor, offset);
    for (std::size_t i = 0; i < e->operands.size(); ++i) {
      list.emplace_back(e->operands[i], wrapping_multiply_add(e->coefficients[i], factor, 0));
    }
  }

  Expr build(Module& module) {
    std::ranges::sort(list, by_id, &std::pair<Expr, int64_t>::first);
    ExprNode node{.kind = Kind::linear, .value = offset};
    for (std::size_t i = 0; i < list.size();) {
      const Expr term = list[i].first;
      int64_t factor = 0;
      for (; i < list.size() && list[i].first == term; ++i) factor = wrapping_multiply_add(list[i].second, 1, factor);
      if (factor == 0) continue;
      node.operands.push_back(term);
      node.coefficients.push_back(factor);
    }
    if (node.operands.empty()) return module.index(offset);
    if (node.operands.size() == 1 && node.coefficients[0] == 1 && offset == 0) return node.operands[0];
    return module.intern(std::move(node));
  }
};

/// `a` as divisor * whole + rest, where `whole` takes every term that the divisor divides.
std::pair<Expr, Expr> split_by(Expr a, int64_t divisor) {
  Terms all;
  all.add(a, 1);
  Terms whole;
  Terms rest{.offset = all.offset};
  for (const auto& [term, factor] : all.list) {
    if (factor % divisor == 0) {
      whole.add(term, factor / divisor);
    } else {
      rest.add(term, factor);
    }
  }
  Module& module = *a->module;
  whole.offset = floor_divide(rest.build(module)->range.low, divisor);
  rest.offset = wrapping_multiply_add(whole.offset, -divisor, rest.offset);
  return {whole.build(module), rest.build(module)};
}

/// A proper factor of `divisor` that splits `a` with no carry from the rest into the whole, or 1.
int64_t inner_digit(Expr a, int64_t divisor) {
  for (const int64_t coefficient : a->coefficients) {
    const int64_t factor = std::gcd(coefficient % divisor, divisor);
    if (factor > 1 && factor < divisor && split_by(a, factor).second->range.within(0, factor - 1)) return factor;
  }
  return 1;
}

Expr intern_division(Kind kind, Expr a, int64_t divisor) {
  return a->module->intern({.kind = kind, .value = divisor, .operands = {a}});
}

}  // namespace

Expr linear(Module& module, int64_t offset, std::span<const Expr> terms, std::span<const int64_t> coefficients) {
  Terms sum{.offset = offset};
  for (std::size_t i = 0; i < terms.size(); ++i) sum.add(terms[i], coefficients[i]);
  return sum.build(module);
}

Expr operator+(Expr a, Expr b) { return linear(*a->module, 0, std::array{a, b}, std::array<int64_t, 2>{1, 1}); }
Expr operator+(Expr a, int64_t b) { return linear(*a->module, b, std::array{a}, std::array<int64_t, 1>{1}); }
Expr operator-(Expr a, Expr b) { return linear(*a->module, 0, std::array{a, b}, std::array<int64_t, 2>{1, -1}); }
Expr operator*(Expr a, int64_t b) { return linear(*a->module, 0, std::array{a}, std::array{b}); }

Expr quotient(Expr a, int64_t divisor) {
  const auto [whole, rest] = split_by(a, divisor);
  if (rest->range.within(0, divisor - 1)) return whole;
  if (rest->kind == Kind::quotient) return whole + quotient(rest->operands[0], rest->value * divisor);
  const int64_t digit = inner_digit(rest, divisor);
  if (digit > 1) return whole + quotient(split_by(rest, digit).first, divisor / digit);
  return whole + intern_division(Kind::quotient, rest, divisor);
}

Expr modulo(Expr a, int64_t divisor) {
  const Expr rest = split_by(a, divisor).second;
  if (rest->range.within(0, divisor - 1)) return rest;
  const int64_t digit = inner_digit(rest, divisor);
  if (digit == 1) return intern_division(Kind::modulo, rest, divisor);
  const auto [above, below] = split_by(rest, digit);
  return modulo(above, divisor / digit) * digit + below;
}

Expr clamp_index(Expr index, int64_t last) {
  Module& module = *index->module;
  if (last == 0) return module.index(0);
  if (index->dtype == u64) index = apply(Opcode::minimum, index, module.constant(Scalar::from_int(u64, last)));
  // Narrow vectors clamp faster, so widen last where the bound allows.
  const DType dtype = index->dtype == i32 && last <= INT32_MAX ? i32 : i64;
  index = apply(Opcode::maximum, convert(index, dtype), module.constant(Scalar::from_int(dtype, 0)));
  return convert(apply(Opcode::minimum, index, module.constant(Scalar::from_int(dtype, last))), i64);
}

int64_t offset_of(Expr index) {
  return index->kind == Kind::constant || index->kind == Kind::linear ? index->value : 0;
}

int64_t coefficient_of(Expr index, Expr term) {
  if (index->kind != Kind::linear) return index == term ? 1 : 0;
  const auto found = std::ranges::find(index->operands, term);
  return found == index->operands.end() ? 0 : index->coefficients[found - index->operands.begin()];
}

}  // namespace cotan::kernel
