// Trains a small classifier on several MPI ranks:
//
//   mpirun -n 4 example-data-parallel --checkpoint spirals.safetensors
//
// The checkpoint has the same bytes on 1, 2, 4 or 8 ranks. Kill the job and start it again, on any of those numbers,
// and it goes on to the same end.
#include <cotan/distributed.h>
#include <cotan/nn.h>

#include <cstdio>
#include <numbers>

#include "common/program.h"

namespace ct = cotan;
namespace nn = cotan::nn;
namespace distributed = cotan::distributed;

namespace {

constexpr int kArms = 3;

struct Settings {
  int steps = 300, batch = 256, shards = 8, every = 50;
  std::string checkpoint;
};

struct Batch {
  ct::Array points, arms;
};
COTAN_TREE(Batch, points, arms)

/// Noisy points on the arms of a spiral. They follow from the step's number, so a resumed run sees the same data.
Batch draw_batch(const ct::Array& step, int size) {
  const ct::Array keys = ct::random::split(ct::random::fold_in(ct::random::key(2), step), 3);
  const ct::Array arms = ct::random::randint(keys[0], {size}, 0, kArms);
  const ct::Array radius = ct::random::uniform(keys[1], {size}, ct::f32, 0.1, 1.0);
  const ct::Array angle = ct::astype(arms, ct::f32) * (2 * std::numbers::pi / kArms) + 5 * radius;
  const ct::Array points = ct::stack({radius * ct::cos(angle), radius * ct::sin(angle)}, 1);
  return {points + 0.02 * ct::random::normal(keys[2], {size, 2}, ct::f32), arms};
}

int train(const Settings& settings) {
  const auto ranks = distributed::Communicator::world();
  const auto batch_at = ct::jit([&](const ct::Array& step) { return draw_batch(step, settings.batch); });

  const nn::Sequential model{nn::Linear{64}, nn::BatchNorm{}, ct::relu,         nn::Dropout{0.1},
                             nn::Linear{64}, ct::relu,        nn::Linear{kArms}};
  const auto loss = [&](const nn::Scope& scope, const Batch& shard) {
    const ct::Array logits = model(scope, shard.points);
    const ct::Array correct = ct::sum(ct::astype(ct::argmax(logits, 1) == shard.arms, ct::i64));
    return std::pair(nn::cross_entropy(logits, shard.arms), correct);
  };
  const nn::Optimizer optimizer = nn::adamw(0.01);
  const auto step = distributed::data_parallel(ranks, loss, optimizer, {.shards = settings.shards});

  const nn::Variables variables = nn::init(ct::random::key(0), model, ct::zeros({1, 2}, ct::f32));
  nn::TrainState state = nn::train_state(variables, optimizer, ct::random::key(1));
  if (!settings.checkpoint.empty()) state = distributed::resume(ranks, settings.checkpoint, std::move(state));
  if (ranks.rank() == 0) {
    std::printf("%d ranks, %d shards, from step %d\n", ranks.size(), settings.shards, static_cast<int>(state.step()));
  }

  while (state.step() < settings.steps) {
    const std::int64_t sent_before = ranks.bytes_sent();
    const auto [mean_loss, correct] = step(state, batch_at(state.step()));
    const auto sent = static_cast<int>(ranks.bytes_sent() - sent_before);
    if (state.step() % settings.every != 0 && state.step() != settings.steps) continue;

    if (!settings.checkpoint.empty()) distributed::save_checkpoint(ranks, settings.checkpoint, state);
    if (ranks.rank() != 0) continue;
    const auto gradient_bytes = static_cast<int>(nn::count_elements(variables.parameters) * sizeof(float));
    std::printf("step %d: loss %.9g, %d of %d correct; sent %d bytes for a gradient of %d\n",
                static_cast<int>(state.step()), mean_loss.item(), correct.item<int>(), settings.batch, sent,
                gradient_bytes);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  const common::Usage usage{"example-data-parallel",
                            "Trains a classifier of spirals on the ranks that mpirun starts.",
                            {{"--steps", &settings.steps, "The step at which to stop"},
                             {"--batch", &settings.batch, "Points in a step, over all ranks", 1},
                             {"--shards", &settings.shards, "Parts of a batch: a power of two", 1},
                             {"--checkpoint", &settings.checkpoint, "A file to save to, and to resume from"},
                             {"--every", &settings.every, "Steps between reports and checkpoints", 1}}};
  return common::run_program(argc, argv, usage, [&] { return train(settings); });
}
