// The compiled side of networks.py: Cotan's training steps, written with cotan::nn.
#include <cotan/nn.h>

#include <chrono>
#include <iostream>

#include "benchmarks.h"
#include "timing.h"

namespace bench {
namespace {

namespace ct = cotan;
namespace nn = cotan::nn;

/// A cell that the library does not have.
nn::Cell light_cell() {
  return {.states = 1, .gates = 2, .step = [](const ct::Arrays& states, const nn::Gates& gates) {
            const ct::Array keep = ct::sigmoid(gates.sum(0));
            const ct::Array fresh = gates.sum(1);
            return ct::Arrays{keep * states[0] + (1 - keep) * fresh / (1 + ct::abs(fresh))};
          }};
}

ct::Array cnn(const nn::Scope& scope, ct::Array x) {
  for (int i = 0; i < 3; ++i) {
    x = nn::Conv{.features = 32 << i, .kernel = 3, .padding = 1, .bias = false}(scope / "conv" / i, x);
    x = nn::MaxPool{2}(ct::relu(nn::BatchNorm{}(scope / "norm" / i, x)));
  }
  return nn::Linear{10}(scope / "out", nn::flatten(x));
}

ct::Array decoder(const nn::Scope& scope, const ct::Array& tokens) {
  const nn::Embedding embedding{256, 256};
  const nn::LayerNorm norm;
  ct::Array x = embedding(scope / "embedding", tokens);
  for (int i = 0; i < 4; ++i) {
    const nn::Scope block = scope / i;
    x += nn::Attention{.heads = 4, .causal = true}(block, norm(block / "first", x));
    x += nn::Linear{256}(block / "down", nn::gelu_tanh(nn::Linear{1024}(block / "up", norm(block / "second", x))));
  }
  return embedding.attend(scope / "embedding", norm(scope / "last", x));
}

struct Step {
  std::function<void(ct::Array& check)> call;  ///< It leaves the figure to be compared in `check`.
  std::function<ct::Executable()> executable;  ///< The same with outputs of its own, so it needs no less memory.
};

std::int64_t bytes_beyond_inputs(const ct::Executable& executable) {
  std::int64_t bytes = executable.arena_bytes();
  for (const ct::Array& output : executable.allocate_outputs()) bytes += output.size() * ct::size_of(output.dtype());
  return bytes;
}

Step training_step(const std::string& name, ct::NamedArrays data, const ct::CompileOptions& options) {
  const ct::Array x = data.extract("x").mapped();
  const ct::Array labels = data.extract("labels").mapped();
  const auto model = [name](const nn::Scope& scope, const ct::Array& input) {
    if (name == "mlp") return nn::Linear{10}(scope / "out", ct::relu(nn::Linear{256}(scope / "hidden", input)));
    return name == "cnn" ? cnn(scope, input) : decoder(scope, input);
  };
  const auto loss = [model](const nn::Scope& scope, const ct::Array& input, const ct::Array& targets) {
    return nn::cross_entropy(model(scope, input), targets);
  };
  const ct::Array key = ct::random::key(0);
  const nn::Optimizer optimizer = nn::sgd(0.01);
  nn::TrainState state = nn::train_state({std::move(data), nn::init(key, model, x).buffers}, optimizer, key);
  const auto step = nn::train_step(loss, optimizer, options);
  const auto apart = [=](nn::TrainState next, const ct::Array& input, const ct::Array& targets) {
    const ct::Array value = step(next, input, targets);
    return std::pair(next, value);
  };
  return {[=](ct::Array& check) mutable { check = step(state, x, labels); },
          [=] { return ct::compile(ct::trace(apart, state, x, labels), options); }};
}

Step recurrent_step(const nn::Cell& cell, const ct::NamedArrays& data, const ct::CompileOptions& options) {
  const auto loss = [&](const ct::Array& x, const ct::Array& weight, const ct::Array& bias, const ct::Array& target) {
    return ct::sum(nn::recurrence(cell, x, weight, bias).states[0] * target);
  };
  const ct::Arrays in{data.at("x"), data.at("weight"), data.at("bias"), data.at("target")};
  ct::Executable executable =
      ct::compile(ct::trace(ct::value_and_grad<0, 1, 2>(loss), in[0], in[1], in[2], in[3]), options);
  const auto call = [in, executable, out = executable.allocate_outputs()](ct::Array& check) {
    executable.run(in, out);
    check = out[2];
  };
  return {call, [=] { return executable; }};
}

}  // namespace

void serve_network(const NetworkTask& task) {
  const ct::CompileOptions options{.threads = task.threads, .use_cache = false};
  const std::map<std::string, nn::Cell> cells{
      {"lstm", nn::lstm_cell()}, {"slstm", nn::slstm_cell()}, {"light", light_cell()}};
  ct::NamedArrays data = ct::load_npz(task.data);
  ct::Array check;
  const auto start = std::chrono::steady_clock::now();
  const Step step = cells.contains(task.name) ? recurrent_step(cells.at(task.name), data, options)
                                              : training_step(task.name, std::move(data), options);
  step.call(check);
  const std::chrono::duration<double> first_call = std::chrono::steady_clock::now() - start;
  // A second loss depends on the first gradient.
  step.call(check);
  ct::save_npy(task.result, check);
  std::cout << first_call.count() << ' ' << bytes_beyond_inputs(step.executable()) << '\n' << std::flush;
  serve_turns({{"Cotan", [&] { step.call(check); }}});
}

}  // namespace bench
