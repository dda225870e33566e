#include <gmock/gmock.h>

#include <cmath>

#include "support/arrays.h"

namespace cotan::test {
namespace {

Array signal(const Array& x) { return reshape(x, {1, -1, 1}); }

TEST(Convolution, WithStrideDilationAndPaddingHasGradientsWhosePaddingIsNegative) {
  const auto correlate = [](const Array& x, const Array& w) {
    return ravel(conv(signal(x), reshape(w, {-1, 1, 1}), {.strides = {2}, .padding = {{4, 4}}, .dilation = {3}}));
  };
  const auto total = [&](const Array& x, const Array& w) { return sum(correlate(x, w)); };
  const Arrays inputs{floats({1, 2, 3, 4, 5}), floats({1, 10})};
  expect_everywhere([&](const Arrays& in) { return correlate(in[0], in[1]); }, inputs, floats({0, 20, 41, 3, 5}));
  expect_everywhere([&](const Arrays& in) { return grad(total)(in[0], in[1]); }, inputs, floats({1, 10, 1, 10, 1}));
  expect_everywhere([&](const Arrays& in) { return grad<1>(total)(in[0], in[1]); }, inputs, floats({9, 6}));
}

TEST(Convolution, KeepsItsGroupsApart) {
  const Array x = reshape(floats({1, 2, 3, 4}), {1, 1, 4});
  const Array kernel = reshape(floats({1, 100, 10, 1000}), {1, 2, 2});
  expect_everywhere([](const Arrays& in) { return ravel(conv(in[0], in[1], {}, 2)); }, {x, kernel}, floats({21, 4300}));
}

TEST(Convolution, NamesWhatDoesNotFit) {
  EXPECT_THAT(error_of([] { conv(zeros({1, 5, 3}), zeros({2, 4, 1})); }),
              testing::HasSubstr("a group has 3 input features, but the kernel takes 4"));
  EXPECT_THAT(error_of([] { max_pool(zeros({1, 5, 3}), {2, 2}); }),
              testing::HasSubstr("has 1 spatial axes, but the window has 2 entries"));
  EXPECT_THAT(error_of([] { conv(zeros({1, 5, 1}), zeros({2, 1, 1}), {.strides = {0}}); }),
              testing::HasSubstr("must be positive"));
}

TEST(Pooling, LeavesThePaddingOut) {
  const WindowOptions overhanging{.padding = {{0, 2}}};
  const auto average = [&](const Array& x) { return ravel(avg_pool(signal(x), {4}, overhanging)); };
  const Arrays inputs{floats({-1, -2, -3, -6, -5, -7})};
  expect_everywhere([&](const Arrays& in) { return ravel(max_pool(signal(in[0]), {4}, overhanging)); }, inputs,
                    floats({-1, -5}));
  expect_everywhere([&](const Arrays& in) { return average(in[0]); }, inputs, floats({-3, -6}));
  expect_everywhere([&](const Arrays& in) { return grad([&](const Array& x) { return sum(average(x)); })(in[0]); },
                    inputs, floats({0.25, 0.25, 0.25, 0.25, 0.5, 0.5}));
}

TEST(BatchNorm, UsesTheBiasedVariance) {
  const auto [result, mean, variance] =
      batch_norm_training(array({{1., 0.}, {5., 2.}}), array({2., 3.}), array({10., 0.}), {.epsilon = 0});
  EXPECT_TRUE(identical(result, array({{8., -3.}, {12., 3.}})));
  EXPECT_TRUE(identical(mean, array({3., 1.})));
  EXPECT_TRUE(identical(variance, array({4., 1.})));
}

TEST(BatchNorm, KeepsEveryDigitOfEpsilon) {
  const Array one = ones({1}, f64);
  const Array zero = zeros({1}, f64);
  const Program program = trace([&](const Array& x) { return batch_norm(x, one, zero, zero, x * 0); }, one);
  const Array expected = array({1 / std::sqrt(1e-5)});
  EXPECT_TRUE(identical(program({one})[0], expected));
  EXPECT_TRUE(identical(from_stablehlo(to_stablehlo(program))({one})[0], expected));
}

}  // namespace
}  // namespace cotan::test
