// Activations beyond cotan's own relu, sigmoid, tanh, softplus and softmax. f16 and bf16 round once, at the end.
#pragma once

#include <cotan/array.h>

namespace cotan::nn {

/// x times the normal distribution function of x.
Array gelu(const Operand& x);
/// Its approximation by tanh, which GPT-2 uses.
Array gelu_tanh(const Operand& x);
/// x * sigmoid(x)
Array silu(const Operand& x);
/// x * tanh(softplus(x))
Array mish(const Operand& x);
Array log_sigmoid(const Operand& x);
/// x, held between 0 and 6.
Array relu6(const Operand& x);
/// x * relu6(x + 3) / 6
Array hardswish(const Operand& x);
/// The first half of the last axis, times the sigmoid of the second.
Array glu(const Operand& x);

// These are overloads, rather than default arguments, so that their bare names are layers.

/// x where it is positive, and elsewhere slope * x.
Array leaky_relu(const Operand& x, double slope);
inline Array leaky_relu(const Operand& x) { return leaky_relu(x, 0.01); }
/// x where it is positive, and elsewhere alpha * expm1(x).
Array elu(const Operand& x, double alpha);
inline Array elu(const Operand& x) { return elu(x, 1); }

}  // namespace cotan::nn
