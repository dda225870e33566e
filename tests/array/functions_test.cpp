// The NumPy-like functions, against values worked out from NumPy's definitions.
#include <cmath>

#include "support/arrays.h"

namespace cotan::test {
namespace {

TEST(Creation, ListsGiveTheirShapeAndType) {
  const Array x = array({{1.0F, 2.0F, 3.0F}, {4.0F, 5.0F, 6.0F}});
  EXPECT_EQ(x.shape(), (Shape{2, 3}));
  EXPECT_EQ(x.dtype(), f32);
  EXPECT_EQ(x.to_vector<int>(), (std::vector{1, 2, 3, 4, 5, 6}));
  EXPECT_TRUE(identical(array(std::vector<std::vector<int>>{{1, 2, 3}, {4, 5, 6}}, f32), x));
  EXPECT_TRUE(identical(array({{{0, 1}}, {{2, 3}}}), counting({2, 1, 2})));
  EXPECT_EQ(array(std::vector{true, false}).to_vector<bool>(), (std::vector{true, false}));
  EXPECT_EQ(array(std::vector<float>{}).shape(), Shape{0});
  EXPECT_EQ(array(UINT64_MAX).item<std::uint64_t>(), UINT64_MAX);
}

TEST(Creation, FilledArraysOwnRowMajorMemory) {
  EXPECT_EQ(zeros({2, 2}).data<double>().size(), 4);
  EXPECT_TRUE(identical(ones({2}, u8), array({1, 1}, u8)));
  EXPECT_TRUE(identical(full({2, 2}, array({1, 2})), array({{1, 2}, {1, 2}})));
  EXPECT_TRUE(identical(full_like(array({1.0F}), 0.1), array({0.1F})));
  EXPECT_TRUE(identical(zeros_like(array({true})), array({false})));
}

TEST(Creation, RangesStopShortAndLinspaceEndsExactly) {
  EXPECT_TRUE(identical(arange(3), array({0, 1, 2}, i64)));
  EXPECT_TRUE(identical(arange(5, -1, -2, i32), array({5, 3, 1})));
  EXPECT_TRUE(identical(arange(1, 2, 0.25), array({1.0, 1.25, 1.5, 1.75})));
  EXPECT_TRUE(identical(arange(INT64_MAX - 2, INT64_MAX), array({INT64_MAX - 2, INT64_MAX - 1})));
  EXPECT_EQ(arange(3, 1).size(), 0);
  EXPECT_TRUE(identical(linspace(1, 2, 5, f32), array({1.0F, 1.25F, 1.5F, 1.75F, 2.0F})));
  EXPECT_EQ(linspace(0, 1, 50)[-1].item(), 1);
  EXPECT_TRUE(identical(linspace(3, 9, 1), array({3.0})));
}

TEST(Creation, DiagonalsCountUpwards) {
  const Array x = counting({2, 3}) + 1;
  EXPECT_TRUE(identical(eye(2, 3, 1, i32), array({{0, 1, 0}, {0, 0, 1}})));
  EXPECT_TRUE(identical(tri(2, 3, 0, i32), array({{1, 0, 0}, {1, 1, 0}})));
  EXPECT_TRUE(identical(tril(x, -1), array({{0, 0, 0}, {4, 0, 0}})));
  EXPECT_TRUE(identical(triu(x, 1), array({{0, 2, 3}, {0, 0, 6}})));
  EXPECT_TRUE(identical(diag(x, 1), array({2, 6})));
  EXPECT_TRUE(identical(diag(x, -1), array({4})));
  EXPECT_EQ(diag(x, 7).size(), 0);
  EXPECT_TRUE(identical(diag(array({1, 2}), 1), array({{0, 1, 0}, {0, 0, 2}, {0, 0, 0}})));
  EXPECT_TRUE(identical(diag(array({1, 2}), -1), array({{0, 0, 0}, {1, 0, 0}, {0, 2, 0}})));
  EXPECT_TRUE(identical(diagonal(counting({2, 2, 3})), array({{0, 9}, {1, 10}, {2, 11}})));
}

TEST(Views, SeeTheCallersMemoryThroughAnyStrides) {
  std::vector<int> memory{0, 1, 2, 3, 4, 5};
  const Array columns = view(memory.data(), {2, 3}, Strides{1, 2});
  memory[5] = 50;
  EXPECT_TRUE(identical(columns, array({{0, 2, 4}, {1, 3, 50}})));
  EXPECT_EQ(view(memory.data(), {6}).data<int>().data(), memory.data());
  expect_everywhere([](const Arrays& in) { return in[0] + in[1]; }, {columns, view(&memory[4], {2, 3}, Strides{0, -2})},
                    array({{4, 4, 4}, {5, 5, 50}}));
}

TEST(Views, HoldTheirOwnerForAsLongAsAnyPartLives) {
  auto memory = std::make_shared<std::vector<double>>(std::vector{1.0, 2.0, 3.0});
  const std::weak_ptr<void> alive = memory;
  std::optional<Array> last = view(f64, memory->data(), {3}, {.owner = memory})[slice(2, none)];
  EXPECT_EQ(address_of(*last), &memory->back());
  EXPECT_THROW(view(f64, reinterpret_cast<char*>(memory->data()) + 1, {1}), Error);
  memory.reset();
  EXPECT_EQ(last->item(), 3);
  last.reset();
  EXPECT_TRUE(alive.expired());
}

TEST(Signs, AreThoseOfTheBits) {
  const Array x = array({-0.0, 0.0, -2.0, 3.0});
  EXPECT_TRUE(identical(sign(x), array({0.0, 0.0, -1.0, 1.0})));
  EXPECT_TRUE(identical(signbit(x), array({true, false, true, false})));
  expect_everywhere([](const Arrays& in) { return copysign(in[0], flip(in[0])); }, {x}, array({0.0, -0.0, 2.0, -3.0}));
  expect_everywhere([](const Arrays& in) { return nextafter(in[0], 3.0); }, {x},
                    array({5e-324, 5e-324, std::nextafter(-2.0, 0.0), 3.0}));
  EXPECT_TRUE(identical(logical_xor(x, array({0, 1, 0, 1})), array({false, true, true, false})));
}

TEST(Signs, OfAZeroQuotientAreThoseOfTheDivision) {
  const Array x = array({-0.0, -0.0, -1.0, 1.0, -1.0});
  const Array y = array({2.0, -2.0, -3.0, -3.0, -double{INFINITY}});
  EXPECT_TRUE(identical(truncate_divide(x, y), array({-0.0, 0.0, 0.0, -0.0, 0.0})));
  EXPECT_TRUE(identical(floor_divide(x, y), array({-0.0, 0.0, 0.0, -1.0, 0.0})));
}

TEST(Logarithms, OfAPowerOfTheBaseAreWhole) {
  const Array exponents = astype(arange(-1074, 1024), f64);
  expect_everywhere([](const Arrays& in) { return log2(in[0]); }, {pow(2.0, exponents)}, exponents);
  EXPECT_TRUE(identical(log10(array({1e-3, 1.0, 1e3, 1e15, 1e22})), array({-3.0, 0.0, 3.0, 15.0, 22.0})));
  EXPECT_DOUBLE_EQ(grad([](const Array& x) { return log10(x); })(1e3).item(), 1e-3 / std::log(10.0));
}

TEST(Logarithms, AddWithoutOverflowAndAreSmoothAtATie) {
  const double inf = INFINITY;
  EXPECT_TRUE(
      identical(logaddexp(array({1e4, -inf, inf, -inf}), array({0.0, -inf, inf, 2.0})), array({1e4, -inf, inf, 2.0})));
  const Array curvature = hessian([](const Array& x) { return logaddexp(x[0], x[1]); })(ones({2}));
  EXPECT_TRUE(identical(curvature, array({{0.25, -0.25}, {-0.25, 0.25}})));
}

TEST(Powers, OfIntegersAreIntegers) {
  expect_everywhere([](const Arrays& in) { return pow(in[0], in[1]); },
                    {array({2, -1, 2, 3, 2}), array({10, -3, -1, 0, 32})}, array({1024, -1, 0, 1, 0}));
}

TEST(Printing, ShowsRowsAndTheTypeAndAbridgesLargeArrays) {
  EXPECT_EQ(to_string(counting({2, 2})), "[[0, 1],\n [2, 3]] : i32[2,2]");
  EXPECT_EQ(to_string(array(0.1F)), "0.1 : f32[]");
  EXPECT_EQ(to_string(counting({2000})), "[0, 1, 2, ..., 1997, 1998, 1999] : i32[2000]");
  EXPECT_EQ(to_string(zeros({0, 3})), "[] : f64[0,3]");
  std::string seen;
  trace([&](const Array& x) { return seen = to_string(x), x; }, zeros({3}));
  EXPECT_EQ(seen, "<symbolic f64[3]>");
}

TEST(Promotion, ArraysFollowNumPy) {
  for (const auto& [a, b, result] : std::vector<std::array<DType, 3>>{{f32, f64, f64},
                                                                      {i8, u8, i16},
                                                                      {u32, i8, i64},
                                                                      {u64, i64, f64},
                                                                      {i16, f32, f32},
                                                                      {i32, f32, f64},
                                                                      {boolean, u8, u8},
                                                                      {u8, u32, u32},
                                                                      {u8, i32, i32}}) {
    EXPECT_EQ((ones({1}, a) + ones({}, b)).dtype(), result);
    EXPECT_EQ(promote_types(b, a), result);
  }
  EXPECT_TRUE(identical(array({1, 3}) / 2, array({0.5, 1.5})));
  EXPECT_TRUE(identical(sqrt(array({4})), array({2.0})));
}

TEST(Promotion, CxxScalarsTakeTheArraysTypeEvenAfterArithmeticAndUnderJit) {
  EXPECT_TRUE(identical(array({1.0F}) * 0.1, array({0.1F})));
  EXPECT_TRUE(identical(array({255}, u8) + 1, array({0}, u8)));
  EXPECT_TRUE(identical(array({1}) + 0.5, array({1.5})));
  const auto blend = [](const Array& x, const Array& rate) { return x * (1 - rate); };
  EXPECT_TRUE(identical(blend(array({2.0F}), 0.25), array({1.5F})));
  const auto compiled = jit(blend);
  EXPECT_TRUE(identical(compiled(array({2.0F}), 0.25), array({1.5F})));
  EXPECT_TRUE(identical(compiled(array({2.0F}), array(0.25)), array({1.5})));
}

TEST(Elementwise, OperandsBroadcastAndCompoundAssignmentRebinds) {
  Array x = counting({2, 1});
  const Array before = x;
  x += array({10, 20});
  EXPECT_TRUE(identical(x, array({{10, 20}, {11, 21}})));
  EXPECT_TRUE(identical(before, counting({2, 1})));
  EXPECT_EQ((zeros({0, 3}) + zeros({1, 1})).shape(), (Shape{0, 3}));
}

TEST(Elementwise, RoundingSignsAndTestsKeepZerosAndNaN) {
  const Array x = array({-2.5F, -0.5F, -0.0F, 1.5F, kInf, kNan});
  EXPECT_TRUE(identical(round(x), array({-2.0F, -0.0F, -0.0F, 2.0F, kInf, kNan})));
  EXPECT_TRUE(identical(trunc(x), array({-2.0F, -0.0F, -0.0F, 1.0F, kInf, kNan})));
  EXPECT_TRUE(close(floor(x) + ceil(x), array({-5.0F, -1.0F, 0.0F, 3.0F, kInf, kNan})));
  EXPECT_TRUE(close(sign(x), array({-1.0F, -1.0F, 0.0F, 1.0F, 1.0F, kNan})));
  EXPECT_TRUE(identical(sign(array({0, 7}, u8)), array({0, 1}, u8)));
  EXPECT_TRUE(identical(relu(x), array({0.0F, 0.0F, 0.0F, 1.5F, kInf, kNan})));
  EXPECT_TRUE(close(clip(x, -1, 1), array({-1.0F, -0.5F, 0.0F, 1.0F, 1.0F, kNan})));
  EXPECT_TRUE(identical(isnan(x) * 4 + isinf(x) * 2 + isfinite(x), array({1, 1, 1, 1, 2, 4})));
}

TEST(Elementwise, ComparisonsLogicAndBitsAreAsInC) {
  const Array x = array({1.0F, 2.0F, 3.0F, kNan});
  EXPECT_TRUE(
      identical(stack({x < 2, x <= 2, x > 2, x >= 2, x == 2, x != 2}),
                array({{1, 0, 0, 0}, {1, 1, 0, 0}, {0, 0, 1, 0}, {0, 1, 1, 0}, {0, 1, 0, 0}, {1, 0, 1, 1}}, boolean)));
  const Array a = array({0, 0, 12, 12});
  const Array b = array({0, 10, 0, 10});
  EXPECT_TRUE(identical(stack({logical_and(a, b), logical_or(a, b), logical_not(a)}),
                        array({{0, 0, 0, 1}, {0, 1, 1, 1}, {1, 1, 0, 0}}, boolean)));
  EXPECT_TRUE(identical(stack({a & b, a | b, a ^ b, ~a})[{slice(), 3}], array({8, 14, 6, -13})));
  EXPECT_TRUE(identical(bitcast(array(1.0F), u32), array(0x3f800000U)));
  EXPECT_TRUE(identical(fma(array(0.1), 10, -1), array(std::fma(0.1, 10, -1))));
  EXPECT_TRUE(identical(pow(array({-3, 2}), 5), array({-243, 32})));
  EXPECT_TRUE(identical(pow(array({2.0F}), -2), array({0.25F})));
}

TEST(Elementwise, FloatRemaindersAreExact) {
  const Array a = random_array({2000}, 1) * exp(random_array({2000}, 2, -5, 60));
  const Array b = random_array({2000}, 3, -3, 3);
  std::vector<double> expected;
  for (int i = 0; i < 2000; ++i) expected.push_back(std::fmod(a.data<double>()[i], b.data<double>()[i]));
  EXPECT_TRUE(identical(fmod(a, b), array(expected)));

  const Array x = array({7.5F, -7.5F, 7.5F, 4.0F, -4.0F, 1.0F, -1.0F, 1.0F});
  const Array y = array({2.0F, 2.0F, -2.0F, -2.0F, 2.0F, 0.1F, kInf, 0.0F});
  EXPECT_TRUE(identical(mod(x, y), array({1.5F, 0.5F, -0.5F, -0.0F, 0.0F, std::fmod(1.0F, 0.1F), kInf, kNan})));
  EXPECT_TRUE(identical(floor_divide(x, y), array({3.0F, -4.0F, -4.0F, -2.0F, -2.0F, 9.0F, -1.0F, kInf})));
}

TEST(Manipulation, AxesMoveAsInNumPy) {
  const Array x = counting({2, 3, 4});
  EXPECT_EQ(reshape(x, {-1, 6}).shape(), (Shape{4, 6}));
  EXPECT_EQ(transpose(x).shape(), (Shape{4, 3, 2}));
  EXPECT_EQ((transpose(x, {1, -1, 0})[{2, 3, 0}].item()), 11);
  EXPECT_EQ(swapaxes(x, 0, -2).shape(), (Shape{3, 2, 4}));
  EXPECT_EQ(moveaxis(x, 0, -1).shape(), (Shape{3, 4, 2}));
  EXPECT_EQ(expand_dims(x, {-1, 1}).shape(), (Shape{2, 1, 3, 4, 1}));
  EXPECT_EQ(squeeze(zeros({1, 2, 1})).shape(), Shape{2});
  EXPECT_EQ(squeeze(zeros({1, 2, 1}), -1).shape(), (Shape{1, 2}));
  EXPECT_TRUE(identical(flip(counting({2, 2}), 1), array({{1, 0}, {3, 2}})));
  EXPECT_TRUE(identical(flip(counting({2, 2})), array({{3, 2}, {1, 0}})));
}

TEST(Manipulation, JoiningUndoesSplitting) {
  const Array x = counting({2, 6});
  EXPECT_TRUE(identical(split(x, 3, 1)[1], array({{2, 3}, {8, 9}})));
  EXPECT_EQ(split(x, {2}, 1)[1].shape(), (Shape{2, 4}));
  EXPECT_TRUE(identical(concatenate(split(x, {0, 1, -1, 9}, -1), -1), x));
  EXPECT_TRUE(identical(stack(unstack(x, 1), 1), x));
  EXPECT_TRUE(identical(stack({array(1.0F), 2}), array({1.0F, 2.0F})));
}

TEST(Manipulation, PaddingTilingRepeatingAndRollingAreAsInNumPy) {
  const Array x = array({{1, 2}, {3, 4}});
  EXPECT_TRUE(identical(pad(x, {{1, 0}, {0, 1}}, 9), array({{9, 9, 9}, {1, 2, 9}, {3, 4, 9}})));
  EXPECT_EQ(pad(x, {{1, 2}}).shape(), (Shape{5, 5}));
  EXPECT_TRUE(identical(tile(x, {2}), array({{1, 2, 1, 2}, {3, 4, 3, 4}})));
  EXPECT_TRUE(identical(tile(x[0], {2, 1}), array({{1, 2}, {1, 2}})));
  EXPECT_TRUE(identical(repeat(x, 2, 1), array({{1, 1, 2, 2}, {3, 3, 4, 4}})));
  EXPECT_TRUE(identical(repeat(x, 2), array({1, 1, 2, 2, 3, 3, 4, 4})));
  EXPECT_TRUE(identical(roll(x, 1), array({{4, 1}, {2, 3}})));
  EXPECT_TRUE(identical(roll(counting({3}), -4, 0), array({1, 2, 0})));
}

/// The positions that Python's slice visits, found by walking.
std::vector<int> walk_slice(int extent, std::optional<int> start, std::optional<int> stop, int step) {
  const auto from_start = [&](int bound) { return bound < 0 ? bound + extent : bound; };
  std::vector<int> positions;
  int i = step > 0 ? std::max(from_start(start.value_or(0)), 0) : std::min(from_start(start.value_or(-1)), extent - 1);
  for (; i >= 0 && i < extent && (!stop || (from_start(*stop) - i) * step > 0); i += step) positions.push_back(i);
  return positions;
}

TEST(Indexing, EverySliceIsPythons) {
  const std::vector<std::optional<int>> bounds{none, -7, -5, -2, -1, 0, 1, 4, 5, 7};
  for (const int extent : {0, 1, 5}) {
    for (const int step : {-9, -2, -1, 1, 3}) {
      for (std::size_t pair = 0; pair < bounds.size() * bounds.size(); ++pair) {
        const auto start = bounds[pair / bounds.size()];
        const auto stop = bounds[pair % bounds.size()];
        EXPECT_EQ(counting({extent})[slice(start, stop, step)].to_vector<int>(), walk_slice(extent, start, stop, step));
      }
    }
  }
}

TEST(Indexing, IntegersDropAxesAndNewaxisAddsThem) {
  const Array x = counting({2, 3, 4});
  EXPECT_TRUE(identical(x[{-1, 1}], array({16, 17, 18, 19})));
  EXPECT_TRUE(identical(x[{ellipsis, 0}], array({{0, 4, 8}, {12, 16, 20}})));
  EXPECT_EQ((x[{newaxis, slice(), ellipsis, newaxis, slice(1, none)}].shape()), (Shape{1, 2, 3, 1, 3}));
}

TEST(Indexing, IndexArraysStayInPlaceOnlyWhenSideBySide) {
  const Array x = counting({2, 3, 4});
  EXPECT_TRUE(identical(x[{slice(), array({0, 2}), array({1, -1})}], array({{1, 11}, {13, 23}})));
  EXPECT_TRUE(identical(x[{array({1, 0}), slice(), array({0, 3})}], array({{12, 16, 20}, {3, 7, 11}})));
  EXPECT_TRUE(identical(x[{1, slice(), array({0, 3})}], array({{12, 16, 20}, {15, 19, 23}})));
  EXPECT_TRUE(identical(x[{slice(), 1, array({0, 3})}], array({{4, 7}, {16, 19}})));
  EXPECT_EQ((x[{counting({2, 1}), counting({3})}].shape()), (Shape{2, 3, 4}));
}

TEST(Indexing, NegativeEntriesCountFromTheEndAndTheRestClamp) {
  const auto pick = [](const Arrays& in) { return take(in[0], in[1]); };
  expect_everywhere(pick, {counting({2, 2}), array({-1, -4, -9, 9, INT32_MIN})}, array({3, 0, 0, 3, 0}));
  expect_everywhere(pick, {counting({1000}), array({-1, 127}, i8)}, array({999, 127}));
  expect_everywhere(pick, {counting({1000}), array({UINT64_MAX})}, array({999}));
}

TEST(Indexing, RunTimePositionsReadAndUpdate) {
  const Array x = array({{3, 1, 2}, {4, 6, 5}});
  EXPECT_TRUE(identical(take(x, array({2, 0}), -1), array({{2, 3}, {5, 4}})));
  EXPECT_TRUE(identical(take_along_axis(x, argmax(x, 1, keepdims), 1), max(x, 1, keepdims)));
  EXPECT_TRUE(identical(take_along_axis(x[slice(0, 1)], array({{0, 1}, {2, 2}}), 1), array({{3, 1}, {2, 2}})));
  EXPECT_TRUE(identical(scatter_add(x, array({0, -1, 0}), 10, 1), array({{23, 1, 12}, {24, 6, 15}})));
  EXPECT_TRUE(identical(dynamic_slice(x, {-1, 5}, {1, 2}), array({{1, 2}})));
  EXPECT_TRUE(identical(dynamic_update_slice(x, array({{0, 0}}), {1, 1}), array({{3, 1, 2}, {4, 0, 0}})));
}

TEST(Reductions, TakeAxesAndKeepThemOnRequest) {
  const Array x = array({{1.0, 5.0, 3.0}, {4.0, 2.0, 9.0}});
  EXPECT_TRUE(identical(sum(x), array(24.0)));
  EXPECT_TRUE(identical(sum(x, -1, keepdims), array({9.0, 15.0})[{slice(), newaxis}]));
  EXPECT_TRUE(identical(prod(x, 0), array({4.0, 10.0, 27.0})));
  EXPECT_TRUE(identical(mean(x, {1, 0}), array(4.0)));
  EXPECT_TRUE(identical(var(x, 1, {}, 1), array({4.0, 13.0})));
  EXPECT_TRUE(identical(stddev(x, 0), array({1.5, 1.5, 3.0})));
  EXPECT_TRUE(identical(max(x, 1) - min(x, 1), array({4.0, 7.0})));
  EXPECT_TRUE(identical(argmin(x, 0), array({0, 1, 0}, i64)));
  EXPECT_TRUE(identical(argmax(x, none, keepdims), full({1, 1}, 5, i64)));
  EXPECT_TRUE(identical(all(x > 1, 1), array({false, true})));
  EXPECT_TRUE(identical(any(x > 8, 1), array({false, true})));
  EXPECT_TRUE(identical(norm(array({3, 4})), array(5.0)));
}

TEST(Reductions, WidenIntegersAndHandleEmptyAxes) {
  EXPECT_TRUE(identical(sum(full({3}, 200, u8)), array(600, u64)));
  EXPECT_TRUE(identical(sum(array({true, true})), array(2, i64)));
  EXPECT_TRUE(identical(sum(zeros({0, 2}), 0), zeros({2})));
  EXPECT_TRUE(identical(logsumexp(zeros({0}, f32)), array(-kInf)));
  EXPECT_EQ(max(zeros({0, 2}), 1).size(), 0);
}

TEST(Reductions, ExponentialSumsDoNotOverflow) {
  const Array x = array({1000.0, 1000 + std::log(3)});
  EXPECT_TRUE(close(logsumexp(x), array(1000 + std::log(4)), 1e-15));
  EXPECT_TRUE(close(softmax(x), array({0.25, 0.75}), 1e-12));
  EXPECT_TRUE(close(log_softmax(x), log(array({0.25, 0.75})), 1e-12));
  EXPECT_TRUE(identical(logsumexp(array({kInf, 0.0F})), array(kInf)));
  EXPECT_TRUE(identical(logsumexp(array({kNan, 0.0F})), array(kNan)));
}

TEST(Products, MatmulBroadcastsLeadingAxesAndTakesVectors) {
  const auto by_definition = [](const Array& a, const Array& b) {
    return sum(expand_dims(a, -1) * expand_dims(b, -3), -2);
  };
  for (const auto& [left, right] : std::vector<std::pair<Shape, Shape>>{{{2, 3}, {3, 4}},
                                                                        {{5, 2, 3}, {3, 4}},
                                                                        {{2, 3}, {6, 5, 3, 4}},
                                                                        {{6, 1, 2, 3}, {5, 3, 4}},
                                                                        {{2, 0}, {0, 3}}}) {
    const Arrays operands{counting(left, i64), counting(right, i64)};
    expect_everywhere([](const Arrays& in) { return matmul(in[0], in[1]); }, operands,
                      by_definition(operands[0], operands[1]));
  }
  const Array v = array({1, 10});
  EXPECT_TRUE(identical(matmul(v, v), array(101)));
  EXPECT_TRUE(identical(matmul(counting({2, 2}), v), array({10, 32})));
  EXPECT_TRUE(identical(matmul(v, counting({2, 2, 2})), array({{20, 31}, {64, 75}})));
}

TEST(Products, TheOthersAreAsInNumPy) {
  EXPECT_EQ(dot(zeros({2, 3}), zeros({5, 3, 4})).shape(), (Shape{2, 5, 4}));
  EXPECT_TRUE(identical(tensordot(counting({2, 2}), counting({2, 2})), array(14)));
  EXPECT_TRUE(identical(tensordot(counting({2, 2}), counting({2, 2}), {0, 1}, {1, 0}), array(13)));
  EXPECT_TRUE(identical(dot_general(counting({2, 2}), counting({2, 2}), {{1}, {0}}, {{0}, {1}}), array({2, 11})));
  EXPECT_TRUE(identical(outer(array({1, 2}), array({3, 4})), array({{3, 4}, {6, 8}})));
  EXPECT_TRUE(identical(cross(eye(3, i32), array({1, 2, 3})), array({{0, -3, 2}, {3, 0, -1}, {-2, 1, 0}})));
}

TEST(Functions, HaveDerivativesThatMatchFiniteDifferences) {
  const std::vector<std::function<Array(const Array&)>> functions{
      [](const Array& x) { return norm(x, 1) * logsumexp(x, 0) + stddev(x, 1); },
      [](const Array& x) { return softmax(x) * log_softmax(x, 0); },
      [](const Array& x) { return mod(x * 5, x[0] + 2) * relu(x) + sign(x) * pow(x, 3); },
      [](const Array& x) { return matmul(tril(x), diag(diagonal(x))) * cross(x, roll(x, 1)); },
      [](const Array& x) { return square(pad(tile(x, {2}), {{1, 0}})[{array({1, -1, 1}), slice(none, none, -2)}]); },
  };
  for (const auto& f : functions) EXPECT_NO_THROW(check_grad(f, random_array({3, 3}, 4)));
}

}  // namespace
}  // namespace cotan::test
