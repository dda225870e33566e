#include <cotan/nn.h>

#include <cmath>
#include <numbers>

#include "support/refusals.h"

namespace cotan::test {
namespace {

namespace initializers = nn::initializers;

/// Of the layer as it starts, on `x`.
void expect_layer(const nn::Layer& layer, const Array& x, const Array& expected, Where where = Where::current()) {
  const nn::Variables variables = nn::init(random::key(0), x.dtype(), layer, x);
  expect_everywhere([&](const Arrays& given) { return layer(variables, given[0]); }, {x}, expected, where);
}

Array signal(std::initializer_list<double> values) { return reshape(array(values), {1, -1, 1}); }

TEST(Init, NamesArraysByTheirPathsAndDrawsThemByTheirNames) {
  const Array x = zeros({1, 200}, f32);
  const nn::Variables deep = nn::init(random::key(1), nn::Sequential{nn::Linear{200}, nn::elu, nn::Linear{200}}, x);
  const nn::Variables shallow = nn::init(random::key(1), nn::Sequential{nn::Linear{200}}, x);
  using testing::Key;
  EXPECT_THAT(deep.parameters, testing::ElementsAre(Key("0.bias"), Key("0.weight"), Key("2.bias"), Key("2.weight")));
  EXPECT_EQ(nn::count_elements(shallow.parameters), 201 * 200);
  EXPECT_TRUE(identical(deep.parameters.at("0.weight"), shallow.parameters.at("0.weight")));
  EXPECT_FALSE(identical(deep.parameters.at("0.bias"), deep.parameters.at("2.bias")));
  EXPECT_NEAR(max(deep.parameters.at("0.weight")).item(), 1 / std::sqrt(200), 1e-4);
}

TEST(Initializers, HaveTheirVariances) {
  const auto expect = [](const nn::Initializer& make, double variance) {
    EXPECT_NEAR(mean(square(make(random::key(3), {4, 25, 75}, f32))).item() / variance, 1, 0.06);
  };
  for (const auto& make : {initializers::glorot_uniform(), initializers::glorot_normal()}) expect(make, 2.0 / 400);
  for (const auto& make : {initializers::he_uniform(), initializers::he_normal()}) expect(make, 2.0 / 100);
  for (const auto& make : {initializers::lecun_uniform(), initializers::lecun_normal()}) expect(make, 1.0 / 100);
  expect(initializers::truncated_normal(2), 4 * 0.77374);
  const Array q = initializers::orthogonal(2)(random::key(3), {3, 4, 7}, f64);
  EXPECT_LT(max(abs(tensordot(q, q, {0, 1}, {0, 1}) - 4 * eye(7))).item(), 1e-14);
}

TEST(Layers, ComputeTheirDefinitions) {
  const nn::Initializer rising = [](const Array& /*key*/, const Shape& shape, DType dtype) {
    return counting(shape, dtype) + 1;
  };
  const Array x = array({{1.0, 7.0}});
  expect_layer(nn::Linear{2, true, rising, rising}, x, array({{23.0, 32.0}}));
  expect_layer(nn::LayerNorm{.epsilon = 16}, x, array({{-0.6, 0.6}}));
  expect_layer(nn::RmsNorm{.epsilon = 0}, x, array({{0.2, 1.4}}));
  expect_layer(nn::BatchNorm{.epsilon = 3}, x, x / 2);
  expect_layer(nn::Dropout{}, x, x);
  expect_layer(nn::Conv{.features = 1, .kernel = 2, .padding = nn::same, .bias = false, .weight_init = rising},
               signal({1, 2, 3}), signal({5, 8, 3}));
  expect_layer(nn::MaxPool{.window = 2, .ceil_mode = true}, signal({1, 2, -3}), signal({2, -3}));
  expect_layer(nn::AvgPool{.window = 2, .padding = 1, .ceil_mode = true}, signal({2, 4, 6}), signal({1, 5}));
  expect_layer(nn::AvgPool{.window = 2, .padding = 1, .count_include_pad = false}, signal({2, 4, 6}), signal({2, 5}));
  expect_layer(nn::Linear{3}, zeros({0, 2}), zeros({0, 3}));
  const nn::Embedding table{3, 2, rising};
  const nn::Scope scope = nn::init(random::key(0), f64, table, array({0}));
  EXPECT_TRUE(identical(table(scope, array({2, 0})), array({{5.0, 6.0}, {1.0, 2.0}})));
  EXPECT_TRUE(identical(table.attend(scope, x), array({{15.0, 31.0, 47.0}})));
}

TEST(AvgPool, DividesAnOverhangingWindowByWhatItCovers) {
  const auto total = [](const Array& x) { return sum(nn::AvgPool{.window = 4, .ceil_mode = true}(x)); };
  expect_everywhere([&](const Arrays& x) { return grad(total)(x[0]); }, {signal({1, 2, 3, 4, 5, 6})},
                    signal({0.25, 0.25, 0.25, 0.25, 0.5, 0.5}));
}

TEST(BatchNorm, TracksTheUnbiasedVariance) {
  const nn::BatchNorm layer{.momentum = 0.25, .epsilon = 0};
  const Array x = array({{1.0}, {7.0}});
  const nn::Variables variables = nn::init(random::key(0), f64, layer, x);
  const nn::Scope scope = nn::Scope::training(variables.parameters, variables.buffers, random::key(0));
  EXPECT_TRUE(close(layer(scope, x), array({{-1.0}, {1.0}})));
  EXPECT_EQ(scope.buffers().at("running_mean").item(), 1);
  EXPECT_EQ(scope.buffers().at("running_var").item(), 0.75 + 18.0 / 4);
  EXPECT_REFUSED(layer(scope, x[slice(0, 1)]), "nn::BatchNorm: training needs more than one value");
}

TEST(Dropout, KeepsTheMeanWithANewMaskAtEachCall) {
  const nn::Scope scope = nn::Scope::training({}, {}, random::key(0));
  const Array x = ones({10'000}, f32);
  const Array first = nn::Dropout{0.75}(scope, x);
  EXPECT_TRUE(all((first == 0) | (first == 4)).item<bool>());
  EXPECT_NEAR(mean(first).item(), 1, 0.06);
  EXPECT_NEAR(mean(first * nn::Dropout{0.75}(scope, x)).item(), 1, 0.15);
  EXPECT_EQ(max(nn::Dropout{1}(scope, x)).item(), 0);
}

TEST(Activations, ComputeTheirDefinitions) {
  for (const double x : {-7.0, -0.5, 1.5, 7.0}) {
    const double soft = std::log1p(std::exp(x));
    const double inner = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
    EXPECT_NEAR(nn::gelu(x).item(), x / 2 * std::erfc(-x / std::numbers::sqrt2), 1e-14);
    EXPECT_NEAR(nn::gelu_tanh(x).item(), x / 2 * (1 + std::tanh(inner)), 1e-14);
    EXPECT_NEAR(nn::silu(x).item(), x / (1 + std::exp(-x)), 1e-14);
    EXPECT_NEAR(nn::mish(x).item(), x * std::tanh(soft), 1e-14);
    EXPECT_NEAR(nn::log_sigmoid(x).item(), x - soft, 1e-14);
    EXPECT_NEAR(nn::hardswish(x).item(), x * std::clamp(x + 3, 0.0, 6.0) / 6, 1e-14);
    EXPECT_NEAR(nn::elu(x).item(), x > 0 ? x : std::expm1(x), 1e-14);
    EXPECT_EQ(nn::relu6(x).item(), std::clamp(x, 0.0, 6.0));
    EXPECT_EQ(nn::leaky_relu(x).item(), std::max(x, 0.01 * x));
    EXPECT_EQ(nn::glu(array({x, 0.0})).item(), x / 2);
  }
}

TEST(Losses, ComputeTheirDefinitions) {
  const Array logits = log(array({{1.0, 3.0, 0.0}, {1.0, 1.0, 2.0}}));
  EXPECT_NEAR(nn::cross_entropy(logits, array({0, 2})).item(), std::log(8) / 2, 1e-14);
  EXPECT_NEAR(nn::cross_entropy(logits, array({-100, 2})).item(), std::log(2), 1e-14);
  EXPECT_NEAR(nn::cross_entropy(logits[1], 2, {.label_smoothing = 1}).item(), std::log(32) / 3, 1e-14);
  EXPECT_NEAR(nn::cross_entropy(logits[1], nn::one_hot(0, 3)).item(), std::log(4), 1e-14);
  EXPECT_TRUE(std::isnan(nn::cross_entropy(logits, array({0, 3})).item()));
  const Array x = array({0.5, -3.0});
  EXPECT_EQ(nn::mse_loss(x, zeros({2})).item(), 4.625);
  EXPECT_EQ(nn::l1_loss(x, zeros({2}), nn::Reduction::sum).item(), 3.5);
  EXPECT_EQ(nn::huber_loss(x, zeros({2})).item(), (0.125 + 2.5) / 2);
  EXPECT_EQ(nn::binary_cross_entropy_with_logits(array({-900.0, 900.0}), ones({2})).item(), 450);
}

TEST(Attention, AveragesTheValuesThatEachQuerySees) {
  const Array keys = reshape(log(array({1.0, 3.0})), {1, 2, 1, 1});
  const Array values = reshape(array({4.0, 8.0}), {1, 2, 1, 1});
  const auto attend = [&](const nn::AttentionOptions& options) {
    return reshape(nn::dot_product_attention(tile(array({{1.0}, {0.0}}), {1, 2, 1, 1}), keys, values, options), {2, 2});
  };
  EXPECT_TRUE(close(attend({}), array({{7.0, 6.0}, {7.0, 6.0}})));
  EXPECT_TRUE(close(attend({.causal = true}), array({{4.0, 4.0}, {7.0, 6.0}})));
  EXPECT_TRUE(close(attend({.mask = array({{false, false}, {false, true}})}), array({{0.0, 0.0}, {8.0, 8.0}})));
}

TEST(Attention, DecodesFromACacheAsItDoesAllAtOnce) {
  const nn::Attention layer{.heads = 4, .kv_heads = 2, .causal = true, .rotary = nn::RotaryOptions{}};
  const Array x = random_array({2, 6, 16}, 1);
  const nn::Variables variables = nn::init(random::key(0), f64, layer, x);
  const auto decode = jit_in_place([&](nn::KvCache& cache, const Array& tokens, const Array& position) {
    return layer(variables, tokens, cache, position);
  });
  nn::KvCache cache = nn::kv_cache(2, 7, 2, 4, f64);
  Arrays parts{decode(cache, x[{slice(), slice(0, 3)}], 0)};
  for (int t = 3; t < 6; ++t) parts.push_back(decode(cache, x[{slice(), slice(t, t + 1)}], t));
  EXPECT_TRUE(close(concatenate(parts, 1), layer(variables, x), 1e-11));
  const Array keys = copy(cache.keys);
  EXPECT_TRUE(all(isnan(decode(cache, x[{slice(), slice(0, 1)}], 7))).item<bool>());
  EXPECT_TRUE(identical(cache.keys, keys));
  EXPECT_REFUSED(layer(variables, x, cache, 2), "nn::Attention: 6 tokens from position 2 do not fit a cache of 7");
}

TEST(Attention, GivesZerosToAQueryWhoseBiasHidesEveryKey) {
  const Array x = reshape(floats({1, 2, 3, 4}), {1, 2, 1, 2});
  EXPECT_TRUE(identical(ravel(nn::dot_product_attention(x, x, x, {.causal = true, .bias = floats({-kInf, 0})})),
                        floats({0, 0, 3, 4})));
}

TEST(Errors, CatchSettingsThatWouldTrainWronglyOrNotAtAll) {
  EXPECT_REFUSED(nn::adam(-1e-3), "nn::adam: the learning rate");
  EXPECT_REFUSED(nn::sgd(kNan), "nn::sgd: the learning rate");
  const Array x = zeros({2, 3, 1, 1, 4}, f32);
  const Array weight = zeros({1, 4, 1, 4}, f32);
  const Array bias = zeros({1, 1, 4}, f32);
  EXPECT_REFUSED(nn::recurrence({.step = nn::elman_cell().step}, x, weight, bias), "nn::recurrence: the cell's states");
  const nn::RecurrenceOptions too_long{.lengths = array({3, 4})};
  EXPECT_REFUSED(nn::recurrence(nn::elman_cell(), x, weight, bias, too_long), "nn::recurrence: a length is 4");

  const auto loss = [](const nn::Scope& scope, const Array& input) {
    return sum(checkpoint([&](const Array& y) { return nn::BatchNorm{}(scope / "norm", y); })(input));
  };
  nn::TrainState state = nn::train_state(nn::init(random::key(0), loss, x), nn::sgd(0.1), random::key(1));
  EXPECT_THAT(error_of([&] { nn::train_step(loss, nn::sgd(0.1))(state, x); }),
              testing::HasSubstr("the buffer 'norm.running_mean' was set inside"));
}

TEST(Rotary, TurnsEachPairByItsAngle) {
  const Array x = reshape(array({1.0, 0.0, 0.0, 1.0}), {1, 1, 1, 4});
  const auto turned = [&](bool interleaved) { return ravel(nn::rotary(x, array({3}), {100, interleaved})); };
  EXPECT_TRUE(close(turned(false), array({std::cos(3), -std::sin(0.3), std::sin(3), std::cos(0.3)})));
  EXPECT_TRUE(close(turned(true), array({std::cos(3), std::sin(3), -std::sin(0.3), std::cos(0.3)})));
}

TEST(Errors, NameTheUsersLineAndTheLayer) {
  const nn::Sequential model{nn::flatten, nn::Linear{3}};
  const Array x = zeros({2, 4, 5}, f32);
  const nn::Scope scope = nn::init(random::key(0), model, x);
  EXPECT_REFUSED(model(scope, x[{0}]), "nn::Linear '1': the parameter '1.weight' is f32[20,3], but this input needs");
  EXPECT_REFUSED(model(scope / "a", x), "nn::Linear 'a.1': there is no parameter 'a.1.weight'");
  EXPECT_REFUSED(nn::Attention{2}(scope, x), "nn::Attention: 2 heads do not divide the features of f32[2,4,5]");
  EXPECT_REFUSED(nn::MaxPool{5}(x), "nn::MaxPool: the window [5] does not fit f32[2,4,5]");
  EXPECT_REFUSED(nn::init(random::key(0), nn::Conv{4}, x), "nn::init: f32[2,4,5] has 1 spatial axes, but the kernel");
  EXPECT_REFUSED(nn::mse_loss(x, x[0]), "nn::mse_loss: the predictions f32[2,4,5] and the targets f32[4,5] differ");
  EXPECT_REFUSED(nn::glu(x), "nn::glu: ");
  EXPECT_REFUSED(nn::gelu(Array()), "nn::gelu: the array is default-constructed");
}

}  // namespace
}  // namespace cotan::test
