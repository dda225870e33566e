// The built-in cells. They are written as a user's would be, and the compiler knows nothing of them.
#include <cotan/nn/activations.h>
#include <cotan/nn/recurrent.h>

#include "nn/support.h"

namespace cotan::nn {
namespace {

Arrays elman(const Arrays& /*states*/, const Gates& gates) { return {tanh(gates.sum(0))}; }

Arrays lstm(const Arrays& states, const Gates& gates) {
  const Array input = sigmoid(gates.sum(0));
  const Array kept = sigmoid(gates.sum(1)) * states[1];
  const Array c = kept + input * tanh(gates.sum(2));
  const Array output = sigmoid(gates.sum(3));
  return {output * tanh(c), c};
}

Arrays gru(const Arrays& states, const Gates& gates) {
  const auto& [x, r, b] = gates;
  const Array reset = sigmoid(x[0] + r[1] + b[1]);
  const Array update = sigmoid(x[1] + r[2] + b[2]);
  const Array recalled = reset * (r[0] + b[0]);
  const Array candidate = tanh(x[2] + b[3] + recalled);
  return {candidate + update * (states[0] - candidate)};
}

Arrays slstm(const Arrays& states, const Gates& gates) {
  // Only a first step can reach this exponent. There the forget gate multiplies zeros, and must not make them NaN.
  constexpr double kLargestExponent = 80;
  const Array log_input = gates.sum(0);
  const Array log_forget = states[3] + log_sigmoid(gates.sum(1));
  const Array larger = maximum(log_input, log_forget);
  const Array m = where(states[2] == 0, log_input, larger);
  const Array input = exp(log_input - m);
  const Array forget = exp(minimum(log_forget - m, kLargestExponent));
  const Array added = input * tanh(gates.sum(2));
  const Array c = forget * states[1] + added;
  const Array n = maximum(forget * states[2] + input, 1);
  return {sigmoid(gates.sum(3)) * c / n, c, n, m};
}

}  // namespace

Cell elman_cell() { return {.states = 1, .gates = 1, .step = elman}; }
Cell lstm_cell() { return {.states = 2, .gates = 4, .step = lstm}; }
Cell gru_cell() { return {.states = 1, .gates = 3, .bias_gates = 4, .step = gru}; }
Cell slstm_cell() { return {.states = 4, .gates = 4, .step = slstm}; }

}  // namespace cotan::nn
