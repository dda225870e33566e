// Complex values in a graph. Two primitives take them apart and put them together. An op that treats both parts alike,
// as a view or a sum does, takes them as they are; every other is defined once, on the parts.
//
// Transposition is with respect to the real inner product, so the transpose of a product conjugates its known factor.
#pragma once

#include <array>

#include "base/complex.h"
#include "ops/linear.h"
#include "ops/tangent.h"

namespace cotan::ir {

/// Of (real part, imaginary part), which have one float type.
struct MakeComplex final : LinearPrimitive {
  std::string_view name() const override { return "complex"; }
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

struct TakePart final : LinearPrimitive {
  Part part;

  explicit TakePart(Part part) : part(part) {}
  std::string_view name() const override { return part == Part::real ? "real" : "imag"; }
  Types infer(std::span<const Type> operands) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};

struct Parts {
  Value re, im;
};

Value make_complex(const Parts& parts);
/// A real value is its own real part and its own conjugate, and its imaginary part is zero.
Value real_part(Value z);
Value imag_part(Value z);
Parts parts_of(Value z);
Value conjugate(Value z);

// What the functions of ops/ops.h become when they meet a complex type.

/// Of the opcodes that are not casts, complex values have the four of arithmetic, negate, select and the equalities.
Value complex_elementwise(Opcode opcode, std::span<const Value> operands);
/// To a real type it keeps the real part, but to bool it is z != 0.
Value complex_convert(Value x, DType dtype);
/// The first half of the elements times the second, until one is left.
Value complex_product(Value z, const Axes& axes);

/// An elementwise composite whose operands and result have one complex type.
class ComplexComposite : public Composite {
 public:
  Types infer(std::span<const Type> operands) const final;
  Batches batch(std::span<const Batch> operands, int64_t size) const final;
};

/// As `Function` in ops/function.h, but `Rule::define` maps Parts to Parts, and a linear rule adds `transpose`.
template <class Rule, std::size_t... Operands>
class ComplexFunction final : public ComplexComposite {
 public:
  std::string_view name() const override { return Rule::name; }
  Values expand(std::span<const Value> operands) const override {
    const std::array parts{parts_of(operands[Operands])...};
    return {make_complex(Rule::define(parts[Operands]...))};
  }
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override {
    return {Rule::jvp(p, tangents[Operands]...)};
  }
  void transpose([[maybe_unused]] Transposition& t) const override {
    if constexpr (requires { Rule::transpose(t); }) {
      Rule::transpose(t);
    } else {
      not_linear();
    }
  }
};

template <class Rule>
Value call_complex(Value z) {
  return std::make_shared<ComplexFunction<Rule, 0>>()->apply(std::array{z});
}

template <class Rule>
Value call_complex(Value z, Value w) {
  return std::make_shared<ComplexFunction<Rule, 0, 1>>()->apply(std::array{z, w});
}

}  // namespace cotan::ir
