// example-fashion: trains a convolutional network on Fashion-MNIST.
#include <cotan/nn.h>
#include <fmt/core.h>

#include "common/chart.h"
#include "common/program.h"
#include "fashion/dataset.h"
#include "files/text.h"
#include "files/whole.h"

namespace fashion {
namespace {

namespace nn = cotan::nn;

constexpr std::int64_t kBatch = 100;
constexpr std::int64_t kReportsPerEpoch = 10;
constexpr double kPeakRate = 4e-3;

struct Options {
  std::string data = "/usr/share/datasets/fashion-mnist";
  std::string plot = "fashion.svg", checkpoint;
  int epochs = 3, examples = 60'000;
  double min_accuracy = 0;
  int seed = 0, threads = 0;
};

/// Pooling before the ReLU gives the same as after it, for a quarter of the work.
nn::Sequential stage(std::int64_t features) {
  return {nn::Conv{.features = features, .kernel = 3, .padding = nn::same, .bias = false}, nn::BatchNorm{},
          nn::MaxPool{2}, ct::relu};
}

ct::Array network(const nn::Scope& scope, const ct::Array& images) {
  const nn::Sequential layers{stage(16), stage(32),        nn::flatten,         nn::Linear{128},
                              ct::relu,  nn::Dropout{0.2}, nn::Linear{kClasses}};
  return layers(scope, ct::expand_dims(ct::astype(images, ct::f32) / 255, -1));
}

/// The mean loss on some rows of the data, and the fraction of them that the network gets right.
std::pair<ct::Array, ct::Array> score(const nn::Scope& scope, const Dataset& data, const ct::Array& rows) {
  const ct::Array logits = network(scope, data.images[rows]);
  const ct::Array labels = data.labels[rows];
  return {nn::cross_entropy(logits, labels), ct::mean(ct::astype(ct::argmax(logits, -1) == labels, ct::f64))};
}

/// The same for all the rows, a batch at a time.
std::pair<ct::Array, ct::Array> evaluate(const nn::Variables& variables, const Dataset& data) {
  std::int64_t batch = kBatch;
  while (data.count() % batch != 0) --batch;
  const auto next = [&](const ct::Array& nothing, const ct::Array& rows) {
    return std::pair(nothing, score(variables, data, rows));
  };
  const auto [losses, accuracies] = ct::scan(next, 0, ct::reshape(ct::arange(data.count()), {-1, batch})).second;
  return {ct::mean(losses), ct::mean(accuracies)};
}

int run(const Options& options) {
  const Dataset training = read_dataset(options.data + "/train", options.examples);
  const Dataset test = read_dataset(options.data + "/t10k", options.examples);
  if (test.images.shape(1) != training.images.shape(1) || test.images.shape(2) != training.images.shape(2))
    throw files::BadFile(options.data + ": the test images have another size than the training images");
  const std::int64_t batch = std::min(kBatch, training.count());
  const std::int64_t batches = training.count() / batch;
  const std::int64_t steps = batches * options.epochs;

  const ct::Array keys = ct::random::split(ct::random::key(options.seed), 3);
  const std::int64_t warmup = steps / 10 + 1;
  const nn::Optimizer optimizer =
      nn::adamw(nn::with_warmup(warmup, nn::cosine_schedule(kPeakRate, 0, steps - warmup + 1)));
  nn::TrainState state = nn::train_state(nn::init(keys[0], network, training.images), optimizer, keys[1]);
  fmt::print("Training {} parameters on {} images, and testing on {}\n", nn::count_elements(state.variables.parameters),
             training.count(), test.count());

  const ct::CompileOptions compiling{.threads = options.threads};
  const auto step = nn::train_step(score, optimizer, compiling);
  const auto evaluated = ct::jit(evaluate, compiling);
  const auto shuffled = ct::jit(
      [&](const ct::Array& epoch) {
        return ct::argsort(ct::random::bits(ct::random::fold_in(keys[2], epoch), {training.count()}));
      },
      compiling);

  common::Losses training_losses{"training"}, test_losses{"test"};
  const common::Stopwatch clock;
  const std::int64_t stretch = std::max<std::int64_t>(batches / kReportsPerEpoch, 1);
  double accuracy = 0, total = 0;
  for (int epoch = 1; epoch <= options.epochs; ++epoch) {
    const ct::Array order = shuffled(epoch);
    for (std::int64_t i = 0; i < batches; ++i) {
      total += step(state, training, order[ct::slice(i * batch, (i + 1) * batch)]).first.item();
      if (state.step() % stretch != 0) continue;
      training_losses.add(state.step(), std::exchange(total, 0) / stretch);
      fmt::print("  step {:5} of {}: loss {:.4f}, {:.1f} s\n", state.step(), steps, training_losses.values.back(),
                 clock.seconds());
    }
    const auto [loss, correct] = evaluated(state.variables, test);
    accuracy = correct.item();
    fmt::print("Epoch {}: test loss {:.4f}, test accuracy {:.2f}%\n", epoch, loss.item(), 100 * accuracy);
    test_losses.add(state.step(), loss.item());
    files::replace_file(options.plot, common::plot_losses("A CNN on Fashion-MNIST", {training_losses, test_losses}));
    if (!options.checkpoint.empty()) nn::save_checkpoint(options.checkpoint, state);
  }
  fmt::print("Wrote the plot to {}\n", options.plot);
  if (accuracy >= options.min_accuracy) return 0;
  throw std::runtime_error(fmt::format("the test accuracy is below {}", options.min_accuracy));
}

}  // namespace
}  // namespace fashion

int main(int argc, char** argv) {
  fashion::Options options;
  const common::Usage usage{
      "example-fashion",
      "Trains a convolutional network on Fashion-MNIST.",
      {{"--data", &options.data, "The folder of the four IDX files"},
       {"--epochs", &options.epochs, "Passes over the training images", 1},
       {"--examples", &options.examples, "The most images to train on, and to test on", 1},
       {"--min-accuracy", &options.min_accuracy, "Fails if the test accuracy ends below this fraction", 0, 1},
       {"--plot", &options.plot, "The SVG file to write"},
       {"--checkpoint", &options.checkpoint, "A safetensors file to write after each epoch"},
       {"--seed", &options.seed, "Of the first weights, the order and the dropout"},
       {"--threads", &options.threads, "By default, all processors", 1, 1024}}};
  return common::run_program(argc, argv, usage, [&] { return fashion::run(options); });
}
