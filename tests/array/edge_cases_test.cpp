// Computations that other tensor compilers have got wrong, each run eagerly and compiled, with inputs and as constants.
#include <sys/mman.h>

#include <cmath>
#include <numbers>

#include "support/arrays.h"

namespace cotan::test {
namespace {

using Unary = std::function<Array(const Array&)>;

/// The derivative of an elementwise function, at each element, by reverse mode.
Unary slope(const Unary& f) {
  return grad([f](const Array& x) { return sum(f(x)); });
}
Unary forward_slope(const Unary& f) {
  return [f](const Array& x) { return jvp(f, x, ones_like(x)).second; };
}

ListFunction of_first(const Unary& f) {
  return [f](const Arrays& in) { return f(in[0]); };
}

void expect_slopes(const Unary& f, const Array& x, const Array& expected, Where where = Where::current()) {
  expect_elementwise(of_first(slope(f)), {x}, expected, where);
  expect_elementwise(of_first(forward_slope(f)), {x}, expected, where);
}

TEST(SpecialPoints, APolynomialWithArrayExponentsIsSmoothAtZero) {
  const auto polynomial = [](const Array& x, const Array& c, const Array& p) { return sum(c * pow(x, p)); };
  for (const DType exponents : {f32, i8}) {
    const Arrays inputs{array(0.0F), floats({7, 5, 3, 2}), array({0, 1, 2, 3}, exponents)};
    expect_everywhere([&](const Arrays& in) { return grad(polynomial)(in[0], in[1], in[2]); }, inputs, array(5.0F));
    expect_everywhere([&](const Arrays& in) { return grad(grad(polynomial))(in[0], in[1], in[2]); }, inputs,
                      array(6.0F));
    expect_everywhere([&](const Arrays& in) { return jacfwd(jacfwd(polynomial))(in[0], in[1], in[2]); }, inputs,
                      array(6.0F));
  }
}

TEST(SpecialPoints, TheMixedDerivativesOfPowAgreeAtExponentZero) {
  const auto power = [](const Array& x, const Array& y) { return pow(x, y); };
  const Arrays inputs{floats({4}), floats({0})};
  expect_elementwise([&](const Arrays& in) { return vmap(grad<1>(grad<0>(power)))(in[0], in[1]); }, inputs,
                     floats({0.25}));
  expect_elementwise([&](const Arrays& in) { return vmap(grad<0>(grad<1>(power)))(in[0], in[1]); }, inputs,
                     floats({0.25}));
}

TEST(SpecialPoints, NormAndAbsHaveSlopeZeroAtZero) {
  const auto squared_norm = [](const Array& x) { return square(norm(x)); };
  expect_everywhere(of_first(grad(squared_norm)), {zeros({3}, f32)}, zeros({3}, f32));
  expect_slopes(abs, floats({0, -2, 2}), floats({0, -1, 1}));
}

TEST(SpecialPoints, TheBranchNotTakenLeaksNoNaN) {
  expect_slopes([](const Array& x) { return where(x > 0, sqrt(x), 3 * x); }, floats({0, -1, 4}), floats({3, 3, 0.25}));
}

TEST(SpecialPoints, TiesShareTheDerivativeEqually) {
  expect_everywhere(of_first(grad([](const Array& x) { return max(x); })), {floats({5, 1, 5, 5})},
                    floats({1.0 / 3, 0, 1.0 / 3, 1.0 / 3}));
  expect_slopes([](const Array& x) { return maximum(x, 0) + minimum(x, 0); }, floats({0}), floats({1}));
  expect_slopes([](const Array& x) { return clip(x, 0, none) + clip(x, none, 0); }, floats({0}), floats({1}));
}

TEST(SpecialPoints, AProductWithZerosHasTheProductOfTheOthersAsItsDerivative) {
  const auto product = [](const Array& x) { return prod(x); };
  expect_everywhere(of_first(grad(product)), {floats({4, 0, 5})}, floats({0, 20, 0}));
  expect_everywhere(of_first(hessian(product)), {floats({0, 0, 5})}, array({{0, 5, 0}, {5, 0, 0}, {0, 0, 0}}, f32));
}

TEST(SpecialPoints, LogsumexpOfAnImpossibleRowIsMinusInfinityWithZeroGradient) {
  const Array x = array({{-kInf, -kInf}, {0.0F, 0.0F}});
  const auto rows = [](const Array& terms) { return logsumexp(terms, 1); };
  expect_everywhere(of_first(rows), {x}, floats({-kInf, std::numbers::ln2}));
  expect_everywhere(of_first(grad([&](const Array& terms) { return logsumexp(rows(terms)); })), {x},
                    array({{0.0F, 0.0F}, {0.5F, 0.5F}}));
}

TEST(SpecialPoints, SaturatedFunctionsKeepTheRelativeAccuracyOfTheirSlopes) {
  expect_slopes(tanh, floats({12}), floats({1.5100538e-10}));
  expect_slopes(sigmoid, floats({20}), floats({2.0611536e-9}));
  expect_slopes(softplus, floats({-200, 0, 200}), floats({0, 0.5, 1}));
  expect_slopes(slope(softplus), floats({-200, 0, 200}), floats({0, 0.25, 0}));
}

TEST(Rewrites, MultiplyingOrAddingZeroIsNotSkipped) {
  expect_elementwise([](const Arrays& in) { return in[0] * 0; }, {floats({kInf, kNan, 2})}, floats({kNan, kNan, 0}));
  expect_elementwise([](const Arrays& in) { return 1 / (in[0] + zeros_like(in[0])); }, {floats({-0.0})},
                     floats({kInf}));
}

TEST(Rewrites, TheLogOfAPowerIsNotAProduct) {
  expect_elementwise([](const Arrays& in) { return log(pow(in[0], in[1])); }, {floats({-3, 0, -2}), floats({2, 0, 3})},
                     floats({std::log(9), 0, kNan}));
}

TEST(Rewrites, AProductIsNeverContractedIntoItsConsumer) {
  expect_everywhere([](const Arrays& in) { return softmax(in[0] * in[1]); },
                    {array({{3e10, 1e10, -2e10}, {1.1e11, 7e11, 5e11}}, f32), array(0.3F)}, eye(2, 3, 0, f32));
  const Array a = floats({0.1, 0.7, 1.3});
  expect_elementwise([](const Arrays& in) { return in[0] * in[0] - in[1] * in[1]; }, {a, copy(a)}, floats({0, 0, 0}));
}

TEST(Batching, AScatterEqualsALoopForEveryAxisAndMixOfBatchedOperands) {
  constexpr int kLanes = 4;
  const auto add_rows = [](const Array& x, const Array& at, const Array& rows) { return scatter_add(x, at, rows); };
  const Arrays one_lane{zeros({3, 2}, f32), array({2, 0, 2}), array({{1, 2}, {10, 20}, {100, 200}}, f32)};
  const Array lane_result = array({{10, 20}, {0, 0}, {101, 202}}, f32);
  for (int axis = 0; axis < 3; ++axis) {
    for (int mix = 1; mix < 8; ++mix) {
      Arrays inputs = one_lane;
      std::vector<std::optional<int>> in_axes(3);
      for (int i = 0; i < 3; ++i) {
        if ((mix >> i & 1) == 0) continue;
        in_axes[i] = std::min(axis, inputs[i].ndim());
        inputs[i] = stack(Arrays(kLanes, inputs[i]), std::min(axis, inputs[i].ndim()));
      }
      expect_everywhere([&](const Arrays& in) { return vmap(add_rows, in_axes, axis)(in[0], in[1], in[2]); }, inputs,
                        stack(Arrays(kLanes, lane_result), axis));
    }
  }
}

TEST(Batching, TheGradientOfAClampedReadGoesToWhatWasRead) {
  const Arrays inputs{floats({1, 2, 3, 4}), array({0, 9, 3})};
  const auto windows = [](const Array& x, const Array& starts) {
    return sum(vmap([&](const Array& start) { return dynamic_slice(x, {start}, {2}); })(starts));
  };
  expect_everywhere([&](const Arrays& in) { return grad(windows)(in[0], in[1]); }, inputs, floats({1, 1, 2, 2}));
  const auto picked = [](const Array& x, const Array& at) { return sum(x[at]); };
  expect_everywhere([](const Arrays& in) { return in[0][in[1]]; }, inputs, floats({1, 4, 4}));
  expect_everywhere([&](const Arrays& in) { return grad(picked)(in[0], in[1]); }, inputs, floats({1, 0, 0, 2}));
}

TEST(Integers, EveryOperationIsDefinedForEveryInput) {
  const Arrays division{array({-7, 7}), array({2, -2})};
  expect_elementwise([](const Arrays& in) { return floor_divide(in[0], in[1]); }, division, array({-4, -4}));
  expect_elementwise([](const Arrays& in) { return in[0] % in[1]; }, division, array({1, -1}));
  const Arrays shifts{array({5, 5, -5}), array({32, 33, 40})};
  expect_elementwise([](const Arrays& in) { return in[0] << in[1]; }, shifts, array({0, 0, 0}));
  expect_elementwise([](const Arrays& in) { return in[0] >> in[1]; }, shifts, array({0, 0, -1}));
  expect_elementwise([](const Arrays& in) { return astype(in[0], i32); }, {floats({kNan, 3e9, -3e9, -1.9})},
                     array({0, INT32_MAX, INT32_MIN, -1}));
  expect_elementwise([](const Arrays& in) { return truncate_divide(in[0], in[1]); },
                     {array({7, INT32_MIN}), array({0, -1})}, array({-1, INT32_MIN}));
}

TEST(Integers, AnOffsetBeyondThirtyTwoBitsIsReachedFromAThirtyTwoBitIndex) {
  constexpr std::int64_t kRows = 65540;
  constexpr std::int64_t kColumns = 32768;
  void* memory =
      mmap(nullptr, kRows * kColumns, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  auto* bytes = static_cast<std::uint8_t*>(memory);
  bytes[(kRows - 1) * kColumns + 5] = 9;
  const Array table = view(bytes, {kRows, kColumns});
  const Array row = array(65539);
  const auto read = [](const Array& x, const Array& i) { return x[i][5]; };
  EXPECT_EQ(read(table, row).item<int>(), 9);
  for (const char* backend : {"interpreter", "cpu"}) {
    EXPECT_EQ(jit(read, {.backend = backend})(table, row).item<int>(), 9);
    // Only the index is made a constant: capturing the table would copy two gigabytes.
    EXPECT_EQ(jit([&](const Array& x) { return read(x, row); }, {.backend = backend})(table).item<int>(), 9);
  }
  munmap(memory, kRows * kColumns);
}

Unary smoothing(int steps) {
  return [steps](Array x) {
    for (int i = 0; i < steps; ++i) x = 0.5 * (x[slice(none, -1)] + x[slice(1, none)]);
    return x;
  };
}

TEST(CompileTime, AnUnrolledStencilGivesTheRightValues) {
  for (const int steps : {8, 20, 40, 100}) {
    expect_everywhere(of_first(smoothing(steps)), {arange(256, f32)}, arange(256 - steps, f32) + steps / 2);
  }
}

TEST(CompileTime, TheCodeOfAnUnrolledStencilGrowsLinearly) {
  const auto code_size = [](int steps) { return compile(trace(smoothing(steps), arange(256, f32))).llvm().size(); };
  EXPECT_LE(code_size(100), 2 * 5 * code_size(20));
}

TEST(Aliasing, ADonatedMatrixIsAddedToItsTranspose) {
  for (const char* backend : {"interpreter", "cpu"}) {
    const Arrays state{array({{1, 2}, {3, 4}}, f32), array({{5, 6}, {7, 8}}, f32)};
    const auto step = [](const Array& a, const Array& /*b*/) { return std::pair(a + transpose(a), a); };
    compile(trace(step, state[0], state[1]), {.backend = backend}).run(state, state);
    EXPECT_TRUE(identical(state[0], array({{2, 5}, {5, 8}}, f32))) << backend;
    EXPECT_TRUE(identical(state[1], array({{1, 2}, {3, 4}}, f32))) << backend;
  }
}

}  // namespace
}  // namespace cotan::test
