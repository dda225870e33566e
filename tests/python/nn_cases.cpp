// Writes each layer, loss and optimiser, with its inputs, results and gradients in f64, for test_nn.py to compare.
#include <cotan/nn.h>

#include <iostream>

namespace {

using namespace cotan;
using Model = std::function<Arrays(const nn::Scope&, const Arrays&)>;

Array noise(const Shape& shape, int seed) { return random::normal(random::key(seed), shape); }

void add(NamedArrays& file, const std::string& prefix, const NamedArrays& arrays) {
  for (const auto& [name, array] : arrays) file[prefix + name] = array;
}

void add(NamedArrays& file, const std::string& prefix, const Arrays& arrays) {
  for (std::size_t i = 0; i < arrays.size(); ++i) file[prefix + std::to_string(i)] = arrays[i];
}

/// The gradients are those of the sum of each result times 1 + sin(0, 1, 2, ...).
void write(const std::string& name, const std::vector<Shape>& shapes, const Model& model, bool is_training = true) {
  Arrays inputs;
  for (const Shape& shape : shapes) inputs.push_back(noise(shape, static_cast<int>(inputs.size())) * 2);
  // Moved, so that no weight is 1 and no bias 0.
  const nn::Variables variables =
      tree_map([](const Array& x) { return x + random::uniform(random::key(x.size()), x.shape(), f64, 0, 0.2); },
               nn::init(random::key(1), f64, model, inputs));
  const auto objective = [&](const NamedArrays& parameters, const Arrays& x) {
    const nn::Scope scope = is_training ? nn::Scope::training(parameters, variables.buffers, random::key(2))
                                        : nn::Scope(parameters, variables.buffers);
    const Arrays results = model(scope, x);
    Array total = 0.0;
    for (const Array& y : results) total += sum(ravel(y) * (1 + sin(arange(y.size(), f64))));
    return std::pair(total, std::pair(results, scope.buffers()));
  };
  const auto [gradients, aux] = jit(grad<0, 1>(objective, has_aux))(variables.parameters, inputs);
  NamedArrays file;
  add(file, "x/", inputs);
  add(file, "parameter/", variables.parameters);
  add(file, "buffer/", variables.buffers);
  add(file, "y/", aux.first);
  add(file, "new_buffer/", aux.second);
  add(file, "dparameter/", std::get<0>(gradients));
  add(file, "dx/", std::get<1>(gradients));
  save_npz(name + ".npz", file);
}

void write_layer(const std::string& name, const Shape& shape, const nn::Layer& layer, bool is_training = true) {
  write(
      name, {shape}, [&](const nn::Scope& scope, const Arrays& x) { return Arrays{layer(scope, x[0])}; }, is_training);
}

void write_layers() {
  write_layer("sequential", {2, 3, 5}, nn::Sequential{nn::Linear{7}, tanh, nn::Linear{.features = 4, .bias = false}});
  write("embedding", {{2, 4}}, [](const nn::Scope& scope, const Arrays& x) {
    const nn::Embedding table{6, 4};
    return Arrays{table(scope, array({{1, 5, 1}, {0, 1, 3}})), table.attend(scope, x[0])};
  });
  write_layer("layer_norm", {2, 3, 9}, nn::LayerNorm{});
  write_layer("rms_norm", {2, 3, 9}, nn::RmsNorm{});
  write_layer("batch_norm_training", {3, 4, 5, 6}, nn::BatchNorm{.momentum = 0.3});
  write_layer("batch_norm_inference", {3, 4, 5, 6}, nn::BatchNorm{}, false);
  write_layer("dropout", {20, 30}, nn::Dropout{0.3});
  write("activations", {{5, 40}}, [](const nn::Scope& /*scope*/, const Arrays& all) {
    const Array x = all[0] * 2;
    return Arrays{nn::gelu(x),      nn::gelu_tanh(x), nn::silu(x),       nn::mish(x), nn::log_sigmoid(x), nn::relu6(x),
                  nn::hardswish(x), nn::glu(x),       nn::leaky_relu(x), nn::elu(x),  nn::elu(x, 0.3)};
  });
}

void write_windows() {
  write_layer("conv1d", {2, 11, 4}, nn::Conv{.features = 6, .kernel = 3, .stride = 2, .padding = 2, .dilation = 2});
  write_layer(
      "conv2d", {2, 7, 9, 4},
      nn::Conv{.features = 6, .kernel = {3, 2}, .stride = {1, 2}, .padding = {1, 2}, .dilation = {2, 1}, .groups = 2});
  write_layer("conv_same", {2, 6, 5, 3}, nn::Conv{.features = 3, .kernel = {4, 3}, .padding = nn::same, .groups = 3});
  write("pools", {{2, 8, 5, 3}}, [](const nn::Scope& /*scope*/, const Arrays& x) {
    Arrays results{nn::MaxPool{.window = 2, .dilation = {3, 1}}(x[0]), nn::global_avg_pool(x[0])};
    for (const bool ceil_mode : {false, true}) {
      results.push_back(nn::MaxPool{.window = {3, 2}, .stride = 2, .padding = 1, .ceil_mode = ceil_mode}(x[0]));
      for (const bool counts : {false, true}) results.push_back(nn::AvgPool{{3, 2}, 2, 1, ceil_mode, counts}(x[0]));
    }
    return results;
  });
}

void write_attention() {
  write("multi_head", {{2, 5, 12}, {2, 7, 12}}, [](const nn::Scope& scope, const Arrays& x) {
    return Arrays{nn::Attention{.heads = 3, .causal = true}(scope, x[0]),
                  nn::Attention{3}(scope, x[0], {.memory = x[1]})};
  });
  write("grouped", {{2, 5, 6, 4}, {2, 7, 2, 4}, {2, 7, 2, 3}, {6, 5, 7}},
        [](const nn::Scope& /*scope*/, const Arrays& x) {
          return Arrays{
              nn::dot_product_attention(x[0], x[1], x[2], {.causal = true}),
              nn::dot_product_attention(x[0], x[1], x[2], {.mask = tri(5, 7, -1) > 0, .bias = x[3], .scale = 0.3})};
        });
  write("rotary", {{2, 5, 3, 8}}, [](const nn::Scope& /*scope*/, const Arrays& x) {
    return Arrays{nn::rotary(x[0], arange(3, 8)),
                  nn::rotary(x[0], arange(3, 8), {.base = 100, .interleaved = true, .features = 6})};
  });
}

void write_recurrent(const std::string& name, const nn::Cell& cell) {
  std::vector<Shape> shapes(1 + cell.states, {4, 3, 5});
  shapes[0] = {3, 6, 2};
  write(name, shapes, [&](const nn::Scope& scope, const Arrays& x) {
    const nn::Recurrent layer{.cell = cell, .features = 5, .layers = 2, .bidirectional = true};
    return leaves(layer.run(scope, x[0], {.initial = Arrays(x.begin() + 1, x.end()), .lengths = array({4, 6, 1})}));
  });
}

void write_losses() {
  write("losses", {{6, 4}, {6, 4}}, [](const nn::Scope& /*scope*/, const Arrays& x) {
    const Array labels = array({0, 3, -100, 1, 1, 2});
    const Array weight = array({0.5, 1.0, 2.0, 3.0});
    Arrays results;
    for (const nn::Reduction reduction : {nn::Reduction::mean, nn::Reduction::sum, nn::Reduction::none}) {
      const nn::CrossEntropyOptions all{.label_smoothing = 0.2, .weight = weight, .reduction = reduction};
      results.insert(results.end(), {nn::cross_entropy(x[0], labels, {.reduction = reduction}),
                                     nn::cross_entropy(x[0], labels, all), nn::cross_entropy(x[0], softmax(x[1]), all),
                                     nn::binary_cross_entropy_with_logits(x[0], sigmoid(x[1]), reduction),
                                     nn::mse_loss(x[0], x[1], reduction), nn::l1_loss(x[0], x[1], reduction),
                                     nn::huber_loss(x[0], x[1], 1.5, reduction)});
    }
    return results;
  });
}

void write_optimizer(const std::string& name, const nn::Optimizer& optimizer) {
  const NamedArrays first{{"bias", noise({4}, 0)}, {"weight", noise({3, 4}, 1)}};
  const auto loss = [](const nn::Scope& scope) {
    const Array weight = scope.parameter("weight", {3, 4}, {});
    return sum(square(sin(weight) - scope.parameter("bias", {4}, {})));
  };
  nn::TrainState state = nn::train_state({first}, optimizer, random::key(0));
  const auto step = nn::train_step(loss, optimizer);
  for (int i = 0; i < 12; ++i) step(state);
  NamedArrays file;
  add(file, "parameter/", first);
  add(file, "new_parameter/", state.variables.parameters);
  save_npz(name + ".npz", file);
}

void write_optimizers() {
  const auto matrices = [](const std::string& /*name*/, const Array& parameter) { return parameter.ndim() > 1; };
  write_optimizer("sgd", nn::clip_grad_value(nn::sgd(nn::linear_schedule(0.1, 0.02, 8)), 0.5));
  write_optimizer("momentum", nn::sgd(nn::step_schedule(0.05, 0.5, 5), {.momentum = 0.9, .dampening = 0.2}));
  write_optimizer("nesterov", nn::sgd(0.05, {.momentum = 0.8, .nesterov = true, .weight_decay = 0.1}));
  write_optimizer("adam", nn::clip_grad_norm(nn::adam(0.1, {.beta1 = 0.8, .weight_decay = 0.1}), 2));
  write_optimizer("adamw", nn::adamw(nn::with_warmup(3, nn::cosine_schedule(0.1, 0.01, 9)), {.decays = matrices}));
}

}  // namespace

int main() try {
  write_layers();
  write_windows();
  write_attention();
  write_recurrent("elman", nn::elman_cell());
  write_recurrent("lstm", nn::lstm_cell());
  write_recurrent("gru", nn::gru_cell());
  write_losses();
  write_optimizers();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
