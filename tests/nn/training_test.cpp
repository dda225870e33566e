#include <cotan/nn.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "support/refusals.h"

namespace cotan::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(JitInPlace, OverwritesItsStateAndNoOtherArray) {
  const auto add = jit_in_place([](Arrays& state, const Array& x) {
    state = {state[1] + x, state[0]};
    return sum(state[0]);
  });
  const Array shared = array({1.0, 2.0});
  Arrays state{shared, shared};
  EXPECT_EQ(add(state, shared).item(), 6);
  const double* address = state[0].data<double>().data();
  add(state, shared);
  EXPECT_EQ(state[0].data<double>().data(), address);
  const Array viewed = state[1][slice(0, 1)];
  add(state, state[0]);
  EXPECT_THAT(state[0].to_vector(), ElementsAre(4, 8));
  EXPECT_THAT(viewed.to_vector(), ElementsAre(2));
  EXPECT_THAT(shared.to_vector(), ElementsAre(1, 2));
}

TEST(JitInPlace, WritesThroughAViewAndNestsInTransforms) {
  const auto cube = jit_in_place([](Array& x) { x = x * x * x; });
  double memory = 2;
  Array borrowed = view(&memory, {});
  cube(borrowed);
  EXPECT_EQ(memory, 8);
  const auto cubed = [&](Array x) {
    cube(x);
    return x;
  };
  EXPECT_EQ(grad(cubed)(2.0).item(), 12);
  EXPECT_REFUSED(jit_in_place([](Array& x) { x = x > 0; })(borrowed), "jit_in_place: leaf 0 of the state is f64[]");
}

TEST(JitInPlace, KeepsAScalarWeakWhetherOrNotItIsShared) {
  const auto halve = jit_in_place([](Array& scale, const Array& x) {
    scale = scale / 2;
    return x * scale;
  });
  const Array x = array(8.0F);
  const auto twice = [&](Array scale) {
    halve(scale, x);
    return halve(scale, x);
  };
  const Array shared = 1.0;
  for (const Array& result : {twice(1.0), twice(shared), jit(twice)(1.0)}) EXPECT_EQ(to_string(result), "2 : f32[]");
}

/// From 1, along gradients of 2 and then 4.
double after_two_steps(const nn::Optimizer& optimizer) {
  NamedArrays parameters{{"w", array(1.0)}};
  NamedArrays state = optimizer.init(parameters);
  for (const double gradient : {2.0, 4.0}) optimizer.update(parameters, state, {{"w", array(gradient)}});
  return parameters.at("w").item();
}

TEST(Optimizers, FollowTheirRules) {
  EXPECT_NEAR(after_two_steps(nn::sgd(0.1)), 0.4, 1e-14);
  EXPECT_NEAR(after_two_steps(nn::sgd(0.1, {.momentum = 0.5})), 0.3, 1e-14);
  EXPECT_NEAR(after_two_steps(nn::sgd(0.1, {.momentum = 0.5, .nesterov = true})), 0.05, 1e-14);
  EXPECT_NEAR(after_two_steps(nn::clip_grad_value(nn::sgd(0.1), 3)), 0.5, 1e-14);
  EXPECT_NEAR(after_two_steps(nn::clip_grad_norm(nn::sgd(0.1), 3)), 0.5, 1e-6);
  const double second = 0.1 * (2.5 / 0.75) / std::sqrt(9 / 0.75);
  EXPECT_NEAR(after_two_steps(nn::adam(0.1, {0.5, 0.5, 0})), 0.9 - second, 1e-14);
  EXPECT_NEAR(after_two_steps(nn::adamw(0.1, {0.5, 0.5, 0, 1})), 0.8 * 0.9 - second, 1e-14);
  EXPECT_REFUSED(nn::adam(0.1, {.beta2 = 1}), "nn::adam: each beta must be");
}

TEST(Schedules, PassThroughTheirPoints) {
  const auto at = [](const nn::Schedule& schedule) { return vmap(schedule)(array({0, 1, 2, 4, 9})); };
  EXPECT_TRUE(close(at(nn::linear_schedule(5, 1, 4)), array({5, 4, 3, 1, 1}, f64)));
  EXPECT_TRUE(close(at(nn::cosine_schedule(3, 1, 4)), array({3.0, 2 + std::sqrt(0.5), 2.0, 1.0, 1.0})));
  EXPECT_TRUE(close(at(nn::with_warmup(2, nn::step_schedule(8, 0.5, 2))), array({0, 4, 8, 4, 1}, f64)));
}

class Training : public testing::Test {
 protected:
  Training() { std::filesystem::create_directory(folder); }
  ~Training() override { std::filesystem::remove_all(folder); }

  auto step_on(int threads) const {
    const auto loss = [this](const nn::Scope& scope, const Array& seed) {
      const Array x = random::normal(random::key(seed), {192, 6, 6, 3}, f32);
      const Array labels = argmax(sum(x, {1, 2}), 1);
      const Array logits = model(scope, x);
      return std::pair(nn::cross_entropy(logits, labels), mean(argmax(logits, 1) == labels));
    };
    return nn::train_step(loss, optimizer, {.threads = threads});
  }
  std::string bytes_of(const nn::TrainState& state) const {
    nn::save_checkpoint(path, state);
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
  }

  std::string folder = testing::TempDir() + "cotan-nn-" + std::to_string(std::random_device()());
  std::string path = folder + "/run.safetensors";
  nn::Sequential model{nn::Conv{.features = 16, .kernel = 3, .padding = nn::same},
                       nn::BatchNorm{},
                       relu,
                       nn::MaxPool{2},
                       nn::flatten,
                       nn::Linear{64},
                       nn::gelu,
                       nn::Dropout{0.2},
                       nn::Linear{3}};
  nn::Optimizer optimizer = nn::clip_grad_norm(nn::adamw(nn::cosine_schedule(0.01, 0, 200)), 1);
  nn::TrainState first =
      nn::train_state(nn::init(random::key(1), model, zeros({1, 6, 6, 3}, f32)), optimizer, random::key(2));
};

TEST_F(Training, GivesTheSameBytesAtAnyThreadCountAndWhenResumed) {
  const auto finish = [](nn::TrainState state, const auto& step, int end) {
    while (state.step() < end) step(state, state.step());
    return state;
  };
  const auto serial = step_on(1);
  const auto parallel = step_on(2);
  nn::TrainState whole = finish(first, serial, 200);
  EXPECT_TRUE(bytes_of(finish(first, parallel, 200)) == bytes_of(whole));
  nn::save_checkpoint(path, finish(first, parallel, 100));
  const nn::TrainState halfway = nn::load_checkpoint(path, first);
  EXPECT_EQ(halfway.step(), 100);
  EXPECT_TRUE(bytes_of(finish(halfway, serial, 200)) == bytes_of(whole));
  EXPECT_FALSE(identical(whole.key, halfway.key));
  EXPECT_FALSE(identical(whole.variables.buffers.at("1.running_var"), halfway.variables.buffers.at("1.running_var")));
  EXPECT_GT(serial(whole, whole.step()).second.item(), 0.8);
}

TEST_F(Training, RefusesACheckpointOfAnotherModel) {
  nn::save_checkpoint(path, first, {{"epoch", "3"}});
  const Safetensors file = load_safetensors(path);
  EXPECT_THAT(file.metadata, ElementsAre(testing::Pair("cotan.checkpoint", "1"), testing::Pair("epoch", "3")));
  EXPECT_TRUE(file.arrays.contains("optimizer.0.weight.exp_avg_sq"));
  nn::TrainState other = first;
  const auto complaint = [&] { return error_of([&] { nn::load_checkpoint(path, other); }); };
  other.variables.parameters["8.bias"] = zeros({4}, f32);
  EXPECT_REFUSED(nn::load_checkpoint(path, other), "nn::load_checkpoint: the entry 'parameters.8.bias' of ");
  EXPECT_THAT(complaint(), HasSubstr("is f32[3], but should be f32[4]"));
  other.variables.parameters.erase("8.bias");
  EXPECT_THAT(complaint(), HasSubstr("has the extra entry 'parameters.8.bias'"));
  other.variables.buffers["count"] = zeros({}, f32);
  EXPECT_THAT(complaint(), HasSubstr("has no entry 'buffers.count'"));
  save_safetensors(path, file.arrays, {{"cotan.checkpoint", "2"}});
  EXPECT_THAT(complaint(), HasSubstr("is a checkpoint of version 2"));
  save_safetensors(path, file.arrays);
  EXPECT_THAT(complaint(), HasSubstr("is no checkpoint"));
  EXPECT_REFUSED(nn::load_checkpoint(folder + "/absent"), "nn::load_checkpoint: ");
}

}  // namespace
}  // namespace cotan::test
