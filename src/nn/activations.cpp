#include <cotan/manipulation.h>
#include <cotan/nn/activations.h>
#include <cotan/special.h>

#include <numbers>

#include "nn/support.h"

namespace cotan::nn {

using namespace detail;

namespace {

Array activate(std::string_view op, const Operand& input, const std::function<Array(const Array&)>& f) {
  return as_call(op, input,
                 [&](const Array& x) { return is_half(x.dtype()) ? astype(f(widened(x)), x.dtype()) : f(widened(x)); });
}

/// Its derivative is 0 at both ends, where `clip` would give a half.
Array up_to_six(const Array& x) { return where(x >= 6, 6, relu(x)); }

}  // namespace

Array gelu(const Operand& x) {
  return activate("nn::gelu", x, [](const Array& a) { return 0.5 * a * (1 + erf(a * (1 / std::numbers::sqrt2))); });
}

Array gelu_tanh(const Operand& x) {
  // (1 + tanh(u)) / 2 is sigmoid(2u), which is cheaper and keeps its digits in the tail.
  constexpr double kScale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return activate("nn::gelu_tanh", x,
                  [](const Array& a) { return a * sigmoid(a * (kScale + kScale * 0.044715 * square(a))); });
}

Array silu(const Operand& x) {
  return activate("nn::silu", x, [](const Array& a) { return a * sigmoid(a); });
}

Array mish(const Operand& x) {
  return activate("nn::mish", x, [](const Array& a) { return a * tanh(softplus(a)); });
}

Array log_sigmoid(const Operand& x) {
  return activate("nn::log_sigmoid", x, [](const Array& a) { return -softplus(-a); });
}

Array relu6(const Operand& x) { return activate("nn::relu6", x, up_to_six); }

Array hardswish(const Operand& x) {
  return activate("nn::hardswish", x, [](const Array& a) { return a * up_to_six(a + 3) / 6; });
}

Array glu(const Operand& x) {
  return activate("nn::glu", x, [](const Array& a) {
    const Arrays halves = split(a, 2, -1);
    return halves[0] * sigmoid(halves[1]);
  });
}

Array leaky_relu(const Operand& x, double slope) {
  return activate("nn::leaky_relu", x, [&](const Array& a) { return where(a > 0, a, a * slope); });
}

Array elu(const Operand& x, double alpha) {
  return activate("nn::elu", x, [&](const Array& a) { return where(a > 0, a, expm1(a) * alpha); });
}

}  // namespace cotan::nn
