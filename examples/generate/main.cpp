// example-generate: continues a prompt with GPT-2 or a Llama, from a folder in the Hugging Face layout.
#include <fmt/core.h>

#include <algorithm>

#include "common/program.h"
#include "common/sampling.h"
#include "common/utf8.h"
#include "files/text.h"
#include "generate/model.h"
#include "generate/tokenizer.h"

namespace generate {
namespace {

/// The cache's capacity is a multiple of this, so that its rows are whole vectors and similar runs share their code.
constexpr std::int64_t kCapacityStep = 32;

struct Options {
  std::string folder, prompt;
  int tokens = 64;
  common::Sampling sampling;
  int seed = 0, threads = 0;
  bool ids = false;
};

/// Writes tokens as they come: as numbers, or as text in whole characters.
class Printer {
 public:
  Printer(const Tokenizer& tokenizer, bool ids) : tokenizer_(tokenizer), ids_(ids) {}

  void print(int token) {
    pending_ += ids_ ? fmt::format("{} ", token) : std::string(tokenizer_.decode(token));
    fmt::print("{}", common::take_characters(pending_));
  }
  void finish() const { fmt::print("{}\n", common::well_formed(pending_)); }

 private:
  const Tokenizer& tokenizer_;
  bool ids_;
  std::string pending_;
};

/// How many tokens can follow the prompt.
std::int64_t room_after(const Tokens& prompt, const Config& config, const Options& options) {
  if (prompt.empty()) throw common::BadUsage("the prompt has no tokens");
  if (const int token = std::ranges::max(prompt); token >= config.vocabulary) {
    throw files::BadFile(fmt::format("{}: the tokenizer gives token {}, but vocab_size is {}", options.folder, token,
                                     config.vocabulary));
  }
  const std::int64_t room = config.positions - std::ssize(prompt);
  if (room < 1) {
    throw common::BadUsage(
        fmt::format("the prompt is too long: it has {} tokens, and the model has {} positions for it "
                    "and what follows",
                    prompt.size(), config.positions));
  }
  if (room < options.tokens) fmt::print(stderr, "The model's positions leave room for {} tokens\n", room);
  return std::min<std::int64_t>(room, options.tokens);
}

void continue_prompt(const Tokens& prompt, const Options& options, Printer& printer) {
  const Config config = read_config(options.folder);
  const std::int64_t end = std::ssize(prompt) + room_after(prompt, config, options);
  const ct::NamedArrays weights = read_weights(options.folder + "/model.safetensors", config);
  Cache cache = empty_cache(config, (end + kCapacityStep - 1) / kCapacityStep * kCapacityStep);
  fmt::print(stderr, "Compiling {} layers with {:.1f} million parameters, for a prompt of {} tokens\n", config.layers,
             nn::count_elements(weights) / 1e6, prompt.size());

  // It compiles twice: for the prompt, and for one token at any position.
  const auto step = ct::jit_in_place(
      [&](Cache& state, const ct::NamedArrays& parameters, const ct::Array& tokens, const ct::Array& position) {
        const ct::Array key = ct::random::fold_in(ct::random::key(options.seed), position + tokens.size());
        return common::choose(next_logits(config, parameters, state, tokens, position), key, options.sampling);
      },
      {.threads = options.threads});
  const auto next = [&](const Tokens& tokens, std::int64_t position) {
    return step(cache, weights, ct::array(tokens), position).item<int>();
  };
  const common::Stopwatch starting;
  next({prompt[0]}, 0);  // So that the text does not stall after its first token.
  int token = next(prompt, 0);
  fmt::print(stderr, "Compiled, and read the prompt, in {:.1f} s\n\n", starting.seconds());

  for (const int each : prompt) printer.print(each);
  const common::Stopwatch decoding;
  std::int64_t steps = 0;
  for (std::int64_t position = std::ssize(prompt); std::ranges::count(config.end_tokens, token) == 0; ++position) {
    printer.print(token);
    if (position + 1 == end) break;
    token = next({token}, position);
    ++steps;
  }
  const double rate = steps / decoding.seconds();
  printer.finish();
  if (steps == 0) return;
  const double bytes = bytes_per_token(config, weights, cache);
  fmt::print(stderr, "\n{} steps at {:.1f} tokens/s. Each reads {:.0f} MB of weights and cache: {:.1f} GB/s\n", steps,
             rate, bytes / 1e6, bytes * rate / 1e9);
}

int run(const Options& options) {
  if (common::well_formed(options.prompt) != options.prompt) throw common::BadUsage("the prompt is not UTF-8");
  const Tokenizer tokenizer = read_tokenizer(options.folder + "/tokenizer.json");
  const Tokens prompt = tokenizer.encode(options.prompt);
  Printer printer(tokenizer, options.ids);
  if (options.tokens > 0) {
    continue_prompt(prompt, options, printer);
  } else {
    for (const int token : prompt) printer.print(token);
    printer.finish();
  }
  return 0;
}

}  // namespace
}  // namespace generate

int main(int argc, char** argv) {
  generate::Options options;
  const common::Usage usage{
      "example-generate",
      "Continues a prompt with GPT-2 or a Llama.",
      {{"folder", &options.folder, "With config.json, model.safetensors and tokenizer.json"},
       {"prompt", &options.prompt, "The text to continue"},
       {"-n,--tokens", &options.tokens, "The most tokens to add; 0 only tokenizes"},
       {"--temperature", &options.sampling.temperature, "Samples, rather than taking the likeliest token"},
       {"--top-k", &options.sampling.top_k, "Samples among this many of the likeliest tokens"},
       {"--seed", &options.seed, "Of the sampling"},
       {"--ids", &options.ids, "Prints the tokens' numbers, rather than their text"},
       {"--threads", &options.threads, "By default, all processors", 1, 1024}}};
  return common::run_program(argc, argv, usage, [&] { return generate::run(options); });
}
