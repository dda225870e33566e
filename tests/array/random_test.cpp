// The random generator: its cipher, its independence from how it is run, and its distributions.
#include <gmock/gmock.h>

#include <cmath>

#include "support/arrays.h"

namespace cotan::test {
namespace {

using testing::HasSubstr;

constexpr int kSamples = 200000;

/// Kolmogorov's test that the samples are uniform on [0, 1], at a level of 0.001.
void expect_uniform(const Array& samples) {
  std::vector<double> sorted = samples.to_vector();
  std::ranges::sort(sorted);
  const auto n = static_cast<double>(sorted.size());
  double distance = 0;
  for (std::size_t i = 0; i < sorted.size(); ++i) distance = std::max(distance, std::abs(sorted[i] - (i + 0.5) / n));
  EXPECT_LT(distance * std::sqrt(n), 1.95);
}

void expect_frequency(const Array& events, double p) {
  EXPECT_NEAR(mean(astype(events, f64)).item(), p, 4 * std::sqrt(p * (1 - p) / events.size()));
}

TEST(RandomKeys, AreThePublishedAnswersOfThreefry) {
  const auto expect_cipher = [](uint64_t key, uint64_t counter, uint32_t first, uint32_t second) {
    expect_everywhere([](const Arrays& in) { return random::fold_in(random::key(in[0]), in[1]); },
                      {array(key), array(counter)}, array({first, second}));
  };
  expect_cipher(0, 0, 0x6b200159, 0x99ba4efe);
  expect_cipher(UINT64_MAX, UINT64_MAX, 0x1cb996fc, 0xbb002be7);
  expect_cipher(0x13198a2e03707344, 0x243f6a8885a308d3, 0xc4923a9c, 0x483df7a0);
  EXPECT_EQ(random::bits(random::key(0), {}, u64).item<uint64_t>(), 0x6b20015999ba4efe);
  EXPECT_EQ(random::bits(random::key(0)).item<uint32_t>(), 0x6b200159U ^ 0x99ba4efeU);
  EXPECT_TRUE(identical(random::split(random::key(7), 5)[3], random::fold_in(random::key(7), 3)));
}

TEST(RandomDraws, DependOnTheKeyAndThePositionAlone) {
  const std::vector<std::function<Array(const Array&, const Shape&)>> draws{
      [](const Array& key, const Shape& shape) { return random::bits(key, shape, u8); },
      [](const Array& key, const Shape& shape) { return random::uniform(key, shape, f32, -1, 3); },
      [](const Array& key, const Shape& shape) { return random::normal(key, shape); },
      [](const Array& key, const Shape& shape) { return random::randint(key, shape, -5, 9, i32); },
      [](const Array& key, const Shape& shape) { return random::bernoulli(key, 0.3, shape); },
  };
  const Array keys = random::split(random::key(1), 3);
  for (const auto& draw : draws) {
    const auto table = [&](const Array& key) { return draw(key, {5, 7}); };
    const Array expected = reshape(draw(keys[2], {100})[slice(0, 35)], {5, 7});
    expect_everywhere([&](const Arrays& in) { return table(in[0]); }, {keys[2]}, expected);
    EXPECT_TRUE(identical(jit(vmap(table))(keys)[2], expected));
    EXPECT_EQ(draw(keys[0], {0, 3}).shape(), (Shape{0, 3}));
  }
}

TEST(RandomDraws, HaveTheirDistributions) {
  const Array keys = random::split(random::key(2), 6);
  for (const DType dtype : {f32, f64}) {
    const Array u = random::uniform(keys[0], {kSamples}, dtype, -3, 5);
    const Array z = random::normal(keys[1], {kSamples}, dtype);
    EXPECT_EQ(z.dtype(), dtype);
    expect_uniform((u + 3) / 8);
    expect_uniform((1 + erf(z / std::sqrt(2))) / 2);
    expect_frequency(abs(z) > 3, std::erfc(3 / std::sqrt(2)));
    expect_frequency((z > 0) == (roll(z, 1) > 0), 0.5);
    expect_frequency((z > 0) == (u > 1), 0.5);
  }
  expect_frequency(random::bernoulli(keys[2], 0.01, Shape{kSamples}), 0.01);
  const Array dice = random::randint(keys[3], {kSamples}, -2, 4, i8);
  for (int face = -3; face <= 4; ++face) expect_frequency(dice == face, face >= -2 && face < 4 ? 1.0 / 6 : 0);
  // With only 64 random bits, one residue of this count would be twice as likely as the others.
  const Array huge = random::randint(keys[4], {kSamples}, 0, uint64_t{3} << 62, u64);
  expect_uniform(huge / 0x3p62);
  expect_frequency(huge % 3 == 0, 1.0 / 3);
}

TEST(RandomDraws, StayWithinTheirBounds) {
  const Array key = random::key(3);
  EXPECT_TRUE(all(random::uniform(key, {1000}, f32, 1, std::nextafter(1.0F, 2.0F)) == 1));
  expect_uniform(random::uniform(key, {1000}, f64, -1e308, 1e308) / 1e308 / 2 + 0.5);
  EXPECT_TRUE(all(random::uniform(key, {100}, f64, 2, 1) == 2));
  EXPECT_TRUE(all(random::randint(key, {100}, 4, -4) == 4));
  EXPECT_EQ(max(random::randint(key, {5000}, 0, 256, u8)).item(), 255);
  EXPECT_TRUE(identical(random::bernoulli(key, array({0.0, 1.0})), array({false, true})));
  const auto draw = [&](const Array& high) { return random::uniform(key, {}, f64, 0, high); };
  EXPECT_TRUE(identical(grad(draw)(array(3.0)), random::uniform(key)));
}

TEST(RandomDraws, RefuseBadArguments) {
  const Array key = random::key(4);
  EXPECT_THAT(error_of([&] { random::normal(random::split(key)); }),
              HasSubstr("random::normal: a key is a u32[2], not u32[2,2]"));
  EXPECT_THAT(error_of([] { random::key(0.5); }), HasSubstr("f64[] is not an integer scalar"));
  EXPECT_THAT(error_of([&] { random::uniform(key, {2}, i32); }), HasSubstr("f32 or f64, not i32"));
  EXPECT_THAT(error_of([&] { random::bits(key, {-1}); }), HasSubstr("random_test.cpp"));
  EXPECT_THAT(error_of([&] { random::uniform(key, {2}, f64, zeros({3})); }), HasSubstr("f64[3]"));
  EXPECT_THAT(error_of([&] { random::randint(key, {2}, 0, 300, u8); }), HasSubstr("u8"));
}

}  // namespace
}  // namespace cotan::test
