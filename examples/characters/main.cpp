// example-characters: trains an sLSTM on the characters of a text file, and writes more like them.
#include <fmt/format.h>

#include <filesystem>

#include "characters/corpus.h"
#include "characters/model.h"
#include "common/chart.h"
#include "common/program.h"
#include "files/text.h"
#include "files/whole.h"

namespace characters {
namespace {

constexpr std::int64_t kBatch = 32, kHeldOutWindows = 64;
constexpr std::int64_t kHeldOutShare = 10;  ///< One character in this many, at the end of the text.
constexpr std::int64_t kShortest = 2 * kHeldOutShare;
constexpr std::int64_t kSampled = 200;

struct Options {
  std::string text, checkpoint, plot = "characters.svg";
  int steps = 2000, report = 100, features = 256, window = 64;
  common::Sampling sampling{.temperature = 0.7};
  double max_loss = 0;
  int seed = 0, threads = 0;
};

/// `count` stretches of `text` at random: [count, length].
ct::Array windows_of(const ct::Array& text, const ct::Array& key, std::int64_t count, std::int64_t length) {
  const std::int64_t fitting = std::min(length, text.size());
  return text[ct::random::randint(key, {count, 1}, 0, text.size() - fitting + 1) + ct::arange(fitting)];
}

/// The rate does not depend on the length of the run, so a finished run can be taken further.
nn::Optimizer make_optimizer() {
  const auto rate = [](const ct::Array& step) { return 1e-2 / ct::sqrt(1 + step / 100); };
  return nn::clip_grad_norm(nn::adamw(nn::with_warmup(10, rate)), 1);
}

void resume(nn::TrainState& state, const std::string& path, const std::string& alphabet) {
  if (ct::load_safetensors(path).metadata["alphabet"] != alphabet) {
    throw files::BadFile(path + ": it was trained on a text with other characters");
  }
  state = nn::load_checkpoint(path, state);
  fmt::print("Resuming {} after step {}\n", path, state.step());
}

int run(const Options& options) {
  if (options.features % Model::kHeads != 0) {
    throw common::BadUsage(fmt::format("--features must be a multiple of the {} heads", Model::kHeads));
  }
  const Corpus corpus = read_corpus(options.text);
  const std::int64_t size = std::ssize(corpus.ids);
  if (size < kShortest) {
    throw files::BadFile(fmt::format("{}: it has {} characters, and training needs {}", options.text, size, kShortest));
  }
  const ct::Arrays parts = ct::split(ct::view(corpus.ids.data(), {size}), {size - size / kHeldOutShare}, 0);
  const std::string alphabet = fmt::format("{}", fmt::join(corpus.alphabet, ""));

  const Model model{std::ssize(corpus.alphabet), options.features};
  const ct::Array keys = ct::random::split(ct::random::key(options.seed), 4);
  const ct::Array held_out = windows_of(parts[1], keys[0], kHeldOutWindows, options.window + 1);
  const nn::Optimizer optimizer = make_optimizer();
  nn::TrainState state = nn::train_state(nn::init(keys[1], model, held_out), optimizer, keys[2]);
  if (std::filesystem::exists(options.checkpoint)) resume(state, options.checkpoint, alphabet);
  fmt::print("Training {} parameters on {} characters of {} kinds\n", nn::count_elements(state.variables.parameters),
             parts[0].size(), model.alphabet);

  // Each batch is drawn from the state's key, so a checkpoint holds the order of the data too.
  const auto step = nn::train_step(
      [&](const nn::Scope& scope, const ct::Array& text) {
        return model.loss(scope, windows_of(text, scope.next_key(), kBatch, options.window + 1));
      },
      optimizer, {.threads = options.threads});
  const auto examine = ct::jit(
      [&](const nn::Variables& variables, const ct::Array& windows, const ct::Array& key) {
        return std::pair(model.loss(variables, windows),
                         model.sample(variables, windows[0], key, kSampled, options.sampling));
      },
      {.threads = options.threads});

  common::Losses training_losses{"training"}, held_out_losses{"held out"};
  const common::Stopwatch clock;
  do {
    const std::int64_t count = std::min(options.report - state.step() % options.report, options.steps - state.step());
    double total = 0;
    for (std::int64_t i = 0; i < count; ++i) total += step(state, parts[0]).item();
    fmt::print("\nStep {} of {}, {:.1f} s: ", state.step(), options.steps, clock.seconds());
    if (count > 0) {
      training_losses.add(state.step(), total / count);
      fmt::print("training loss {:.4f}, ", total / count);
      if (!options.checkpoint.empty()) nn::save_checkpoint(options.checkpoint, state, {{"alphabet", alphabet}});
    }
    const auto [loss, sample] = examine(state.variables, held_out, ct::random::fold_in(keys[3], state.step()));
    held_out_losses.add(state.step(), loss.item());
    std::string text;
    for (const int id : sample.to_vector<int>()) text += corpus.alphabet[id];
    fmt::print("held-out loss {:.4f}\n{}\n", loss.item(), text);
    if (count > 0)
      files::replace_file(options.plot,
                          common::plot_losses("An sLSTM on characters", {training_losses, held_out_losses}));
  } while (state.step() < options.steps);
  if (options.max_loss == 0 || held_out_losses.values.back() <= options.max_loss) return 0;
  throw std::runtime_error(fmt::format("the held-out loss is above {}", options.max_loss));
}

}  // namespace
}  // namespace characters

int main(int argc, char** argv) {
  characters::Options options;
  const common::Usage usage{
      "example-characters",
      "Trains an sLSTM on the characters of a text file, and writes more like them.",
      {{"text", &options.text, "A text file"},
       {"--steps", &options.steps, "The step at which to stop"},
       {"--report", &options.report, "Steps between samples, which are also those between checkpoints", 1},
       {"--checkpoint", &options.checkpoint, "A safetensors file to write, and to resume from if it exists"},
       {"--features", &options.features, "The size of the state", 1, 1 << 14},
       {"--window", &options.window, "The characters that a gradient goes back through", 1, 1 << 14},
       {"--temperature", &options.sampling.temperature, "Of the samples; 0 takes the likeliest character"},
       {"--max-loss", &options.max_loss, "Fails if the held-out loss ends above this"},
       {"--plot", &options.plot, "The SVG file to write"},
       {"--seed", &options.seed, "Of the first weights, the batches and the samples"},
       {"--threads", &options.threads, "By default, all processors", 1, 1024}}};
  return common::run_program(argc, argv, usage, [&] { return characters::run(options); });
}
