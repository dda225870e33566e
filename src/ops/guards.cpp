// The composites that steer derivatives: the products in which zero wins, and stop_gradient.
#include "ops/guards.h"

#include <cmath>

#include "ops/complex.h"
#include "ops/function.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

bool is_finite_constant(Value x) {
  const std::optional<Scalar> element = splat_of(x);
  return element && std::isfinite(element->to_double());
}

bool is_nonzero_constant(Value x) {
  const std::optional<Scalar> element = splat_of(x);
  return element && std::abs(element->to_double()) > 0;
}

/// Of two floats or two complex numbers.
struct Guarded : ElementwiseComposite {
  Types infer(std::span<const Type> operands) const final {
    require_count(*this, operands, 2);
    require_same_types(*this, operands);
    return is_complex(operands[0].dtype) ? Types{operands[0]} : ElementwiseComposite::infer(operands);
  }
};

/// A product that is 0 wherever a guarded operand is.
struct GuardedMultiply final : Guarded {
  bool both;  ///< Otherwise only the left operand is guarded.

  explicit GuardedMultiply(bool both) : both(both) {}
  std::string_view name() const override { return both ? "multiply_zero_wins" : "multiply_left_zero_wins"; }

  Values expand(std::span<const Value> operands) const override {
    const Value a = operands[0];
    const Value b = operands[1];
    return {select(both ? equal(a, 0) | equal(b, 0) : equal(a, 0), 0, a * b)};
  }

  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override {
    const Tangent da = tangents[0];
    const Tangent db = tangents[1];
    return {(da.is_zero() ? da : Tangent(apply(std::array{da.value(), p[1]}))) +
            (db.is_zero() ? db : Tangent(apply(std::array{p[0], db.value()})))};
  }

  void transpose(Transposition& t) const override {
    const int linear = t.is_linear(0) ? 0 : 1;
    const Value factor = conjugate(t.known(1 - linear));
    const bool guard_cotangent = both || linear == 0 || t.masked;
    const bool guard_factor = both || linear == 1;
    // A zero that won here must also win over whatever lies upstream.
    t.masked = true;
    if (!guard_factor) return t.add(linear, multiply_left_zero_wins(t.cotangent(), factor));
    t.add(linear, emit<GuardedMultiply>(std::array{factor, t.cotangent()}, guard_cotangent));
  }
};

struct GuardedDivide final : Guarded {
  std::string_view name() const override { return "divide_zero_wins"; }

  Values expand(std::span<const Value> operands) const override {
    return {select(equal(operands[0], 0), 0, operands[0] / operands[1])};
  }

  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override {
    return {divide_zero_wins(tangents[0] - multiply_zero_wins(tangents[1], p.result()), p[1])};
  }

  void transpose(Transposition& t) const override {
    t.masked = true;
    t.add(0, divide_zero_wins(t.cotangent(), conjugate(t.known(1))));
  }
};

struct StopGradient {
  static constexpr std::string_view name = "stop_gradient";
  static Value define(Value x) { return x; }
  static Tangent jvp(const Primals& /*p*/, Tangent /*dx*/) { return {}; }
};

}  // namespace

Value multiply_zero_wins(Value a, Value b) { return emit<GuardedMultiply>(std::array{a, b}, true); }
Value multiply_left_zero_wins(Value a, Value b) { return emit<GuardedMultiply>(std::array{a, b}, false); }
Value divide_zero_wins(Value a, Value b) { return emit<GuardedDivide>(std::array{a, b}); }

Value stop_gradient(Value x) {
  if (is_complex(x.dtype())) return make_complex({stop_gradient(real_part(x)), stop_gradient(imag_part(x))});
  return is_float(x.dtype()) ? call<StopGradient>(x) : x;
}

Value cotangent_times(const Transposition& t, Value factor) {
  factor = conjugate(factor);
  return t.masked && !is_finite_constant(factor) ? multiply_left_zero_wins(t.cotangent(), factor)
                                                 : t.cotangent() * factor;
}

Value cotangent_over(const Transposition& t, Value divisor) {
  divisor = conjugate(divisor);
  return t.masked && !is_nonzero_constant(divisor) ? divide_zero_wins(t.cotangent(), divisor) : t.cotangent() / divisor;
}

}  // namespace cotan::ir
