// f16 and bf16 compute and accumulate in f32, and round once for each op.
#include "support/arrays.h"

namespace cotan::test {
namespace {

TEST(Half, AccumulatesInSinglePrecision) {
  const Array count = astype(3072, bf16);
  expect_everywhere([](const Arrays& in) { return sum(in[0]); }, {ones({3072}, bf16)}, count);
  expect_everywhere([](const Arrays& in) { return dot(in[0], in[0]); }, {ones({3072}, bf16)}, count);
  expect_everywhere([](const Arrays& in) { return cumsum(in[0])[-1]; }, {ones({3072}, bf16)}, count);
  expect_everywhere([](const Arrays& in) { return mean(in[0]); }, {astype(full({1024}, 500), f16)}, astype(500, f16));
  const auto repeated = [](const Array& x) { return sum(broadcast_to(x, {3072})); };
  expect_everywhere([&](const Arrays& in) { return grad(repeated)(in[0]); }, {ones({}, bf16)}, count);
  const auto looked_up = [](const Array& table, const Array& at) { return sum(table[at]); };
  expect_everywhere([&](const Arrays& in) { return grad(looked_up)(in[0], in[1])[0]; },
                    {ones({2}, bf16), zeros({3072}, i32)}, count);
}

TEST(Half, AWrittenCastRounds) {
  expect_elementwise([](const Arrays& in) { return in[0] - astype(astype(in[0], f16), f32); },
                     {floats({2049, 2051, 70000})}, floats({1, -1, -kInf}));
}

TEST(Half, IsRoundedOnceFromDoublePrecision) {
  // By way of f32, each would become a tie and go down.
  expect_elementwise([](const Arrays& in) { return astype(astype(in[0], f16), f64); },
                     {array({2049 + 0x1p-30, -0x1p-25 - 0x1p-70, 65519.9999999, 1e300})},
                     array({2050.0, -0x1p-24, 65504.0, double{kInf}}));
  expect_elementwise([](const Arrays& in) { return astype(astype(in[0], bf16), i64); },
                     {array({(1 << 30) + (1 << 22) + 1}, i32)}, array({(1 << 30) + (1 << 23)}, i64));
}

TEST(Half, ConvertsEveryValueAndEveryMidpointAlikeOnEveryProcessor) {
  for (const DType half : {f16, bf16}) {
    const Array all = bitcast(astype(arange(1 << 16), u16), half);
    const auto around = [=](const Array& x) {
      const Array wide = astype(x, f32);
      const Array middle = bitcast(wide / 2 + roll(wide, 1) / 2, i32);
      return stack({astype(wide, half), astype(bitcast(middle - 1, f32), half), astype(bitcast(middle, f32), half),
                    astype(bitcast(middle + 1, f32), half)});
    };
    const Array expected = around(all);
    EXPECT_TRUE(identical(expected[0], all));
    EXPECT_TRUE(identical(compile(trace(around, all))(all)[0], expected));
#ifdef __x86_64__
    EXPECT_TRUE(identical(compile(trace(around, all), {.cpu = "x86-64"})(all)[0], expected));
#endif
  }
  EXPECT_TRUE(identical(astype(bitcast(array({0x0001, 0x03ff, 0x3c00, 0x7bff, 0xfc00}, u16), f16), f32),
                        floats({0x1p-24, 0x3ffp-24, 1, 65504, -kInf})));
}

TEST(Half, PromotesAsInNumPy) {
  const auto with = [](DType a, DType b) { return (ones({}, a) + ones({}, b)).dtype(); };
  EXPECT_EQ(with(f16, i8), f16);
  EXPECT_EQ(with(f16, i16), f32);
  EXPECT_EQ(with(f16, bf16), f32);
  EXPECT_EQ(with(bf16, c64), c64);
  EXPECT_EQ((ones({}, bf16) * 0.1).dtype(), bf16);
}

TEST(Half, GoesThroughTheLibrary) {
  const Array a = array({{4, 2}, {2, 10}}, bf16);
  EXPECT_TRUE(identical(cholesky(a), array({{2, 0}, {1, 3}}, f32)));
  EXPECT_TRUE(identical(det(a), astype(36, f32)));
  EXPECT_TRUE(identical(sort(ravel(a)), array({2, 2, 4, 10}, bf16)));
  EXPECT_TRUE(identical(real(rfft(a[0])), floats({6, 2})));
  EXPECT_TRUE(identical(softmax(zeros({4}, f16)), astype(full({4}, 0.25), f16)));
  EXPECT_EQ(to_string(array({0.1, -300.0}, bf16)), "[0.1, -300] : bf16[2]");
}

}  // namespace
}  // namespace cotan::test
