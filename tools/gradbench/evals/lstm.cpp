// The loss of l stacked LSTM layers with diagonal weights, which predict each next row of a sequence [c,b].
#include <stdexcept>

#include "gradbench/evals/eval.h"

namespace gradbench {
namespace {

struct Network {
  ct::Array layers;  ///< [l,2,4,b]: the weights and the biases of the forget, input, output and change gates.
  ct::Array ends;    ///< [3,b]: the input weights, the output weights and the output biases.
};
COTAN_TREE(Network, layers, ends)

/// The layer's hidden state at each step. `initial` is [2,b]: the hidden state and the cell.
ct::Array run_layer(const ct::Array& layer, const ct::Array& initial, const ct::Array& inputs) {
  const auto gate = [&](int which, const ct::Array& x) { return x * layer[{0, which}] + layer[{1, which}]; };
  using Pair = std::pair<ct::Array, ct::Array>;
  const auto step = [&](const Pair& state, const ct::Array& input) {
    const auto& [hidden, cell] = state;
    const ct::Array change = ct::sigmoid(gate(1, hidden)) * ct::tanh(gate(3, hidden));
    const ct::Array next_cell = cell * ct::sigmoid(gate(0, input)) + change;
    const ct::Array next_hidden = ct::sigmoid(gate(2, input)) * ct::tanh(next_cell);
    return std::pair(Pair(next_hidden, next_cell), next_hidden);
  };
  return ct::scan(step, Pair(initial[0], initial[1]), inputs).second;
}

ct::Array loss(const Network& network, const ct::Array& states, const ct::Array& sequence) {
  const auto through_layer = [](const ct::Array& inputs, const auto& layer) {
    return std::pair(run_layer(layer.first, layer.second, inputs), ct::none);
  };
  const ct::Array inputs = sequence[ct::slice(0, -1)] * network.ends[0];
  const ct::Array hidden = ct::scan(through_layer, inputs, std::pair(network.layers, states)).first;
  const ct::Array scores = hidden * network.ends[1] + network.ends[2];
  const ct::Array normaliser = ct::log(ct::sum(ct::exp(scores), 1, ct::keepdims) + 2);
  return -ct::mean(sequence[ct::slice(1, ct::none)] * (scores - normaliser));
}

ct::Array gradient(const Network& network, const ct::Array& states, const ct::Array& sequence) {
  const Network slopes = ct::grad(loss)(network, states, sequence);
  return ct::concatenate({ct::ravel(slopes.layers), ct::ravel(slopes.ends)});
}

template <auto f>
Workload on(const Input& input) {
  const ct::Array& sequence = input.array("sequence", {-1, -1});
  if (sequence.shape(0) < 2) throw std::invalid_argument("'sequence' needs at least two rows");
  const std::int64_t b = sequence.shape(1);
  const std::int64_t l = input.array("state", {-1, b}).shape(0) / 2;
  const Network network{ct::reshape(input.array("main_params", {2 * l, 4 * b}), {l, 2, 4, b}),
                        input.array("extra_params", {3, b})};
  return workload(f, network, ct::reshape(input.array("state", {2 * l, b}), {l, 2, b}), sequence);
}

}  // namespace

Eval lstm() { return {{"objective", on<loss>}, {"jacobian", on<gradient>}}; }

}  // namespace gradbench
