// Elementwise composites. A function of one or two floats is a name, a definition and a derivative:
//
//   struct Exp {
//     static constexpr std::string_view name = "exp";
//     static Value define(Value x) { ... }
//     static Tangent jvp(const Primals& p, Tangent dx) { return dx * p.result(); }
//   };
//   Value exp(Value x) { return call<Exp>(x); }
//
// With two operands these are `define(x, y)`, `jvp(p, dx, dy)` and `call<Pow>(x, y)`; p[0] and p[1] are the operands.
#pragma once

#include <array>
#include <utility>

#include "graph/op.h"
#include "ops/half.h"
#include "ops/tangent.h"

namespace cotan::ir {

/// Unless it says otherwise, its operands and its result have one float type.
class ElementwiseComposite : public Composite {
 public:
  bool is_elementwise() const final { return true; }
  Types infer(std::span<const Type> operands) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const final;
};

/// The op for `Rule`, with one index in `Operands` for each operand.
template <class Rule, std::size_t... Operands>
class Function final : public ElementwiseComposite {
 public:
  std::string_view name() const override { return Rule::name; }
  Values expand(std::span<const Value> operands) const override { return {Rule::define(operands[Operands]...)}; }
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override {
    return {Rule::jvp(p, tangents[Operands]...)};
  }
};

template <class Rule>
Value call(Value x) {
  return in_single_precision(std::array{x}, std::make_shared<Function<Rule, 0>>());
}

template <class Rule>
Value call(Value x, Value y) {
  return in_single_precision(std::array{x, y}, std::make_shared<Function<Rule, 0, 1>>());
}

}  // namespace cotan::ir
