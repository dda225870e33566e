// Running reductions, sorts and searches against plain loops and the standard library.
#include "numerics/sorting.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "array/tracing.h"
#include "control/regions.h"
#include "support/arrays.h"

namespace cotan::test {
namespace {

using testing::HasSubstr;
using Positions = std::vector<std::int64_t>;

/// With many ties, both zeros, infinities and NaN.
Array awkward(const Shape& shape, unsigned seed) {
  const Array x = round(random_array(shape, seed, -20, 20));
  return where(x == 7, kNan, where(abs(x) == 9, x * kInf, x));
}

/// The stable order of each row of a matrix.
Array order_by(const Array& x, bool (*precedes)(double, double)) {
  Arrays rows;
  for (const Array& row : unstack(x, 0)) {
    const std::vector<double> values = row.to_vector();
    Positions order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, precedes, [&](std::int64_t i) { return values[i]; });
    rows.push_back(array(order));
  }
  return stack(rows);
}

bool rises(double a, double b) { return !std::isnan(a) && (std::isnan(b) || a < b); }

/// The definition in docs/numerics.md.
std::vector<float> running_sums(const std::vector<float>& x) {
  std::vector<float> totals;
  for (auto block = x.begin(); x.size() > 16 && x.end() - block >= 16; block += 16) {
    totals.push_back(std::accumulate(block, block + 16, -0.0F));
  }
  if (!totals.empty()) totals = running_sums(totals);
  std::vector<float> sums;
  for (std::size_t i = 0; i < x.size(); ++i)
    sums.push_back((i == 0 ? -0.0F : i % 16 == 0 ? totals[i / 16 - 1] : sums.back()) + x[i]);
  return sums;
}

TEST(Cumulative, SumsHaveTheDocumentedOrderInBothDirections) {
  for (const int n : {1, 16, 17, 48, 100, 273, 5000}) {
    SCOPED_TRACE(n);
    const Array x = astype(random_array({n, 3}, n), f32);
    const Array expected = array(running_sums(x[{slice(), 1}].to_vector<float>()));
    EXPECT_TRUE(identical(cumsum(x, 0)[{slice(), 1}], expected));
    EXPECT_TRUE(identical(flip(cumsum(flip(x[{slice(), 1}]), 0, reversed)), expected));
    expect_everywhere([](const Arrays& v) { return cumsum(transpose(v[0]), -1); }, {x}, transpose(cumsum(x, 0)));
  }
}

TEST(Cumulative, FollowsNumPy) {
  const Array x = array({{3, 1, 4}, {1, 5, 2}}, i8);
  EXPECT_TRUE(identical(cumsum(x), array({3, 4, 8, 9, 14, 16}, i64)));
  EXPECT_TRUE(identical(cumprod(x, 1, reversed), array({{12, 4, 4}, {10, 10, 2}}, i64)));
  EXPECT_TRUE(identical(cummin(x, 0), array({{3, 1, 4}, {1, 1, 2}}, i8)));
  EXPECT_TRUE(identical(cummax(array({1.F, 0.F, kNan, 9.F})), array({1.F, 1.F, kNan, kNan})));
  EXPECT_TRUE(identical(cummax(arange(40) == 21), arange(40) >= 21));
  EXPECT_TRUE(identical(cumsum(array(2.5)), array({2.5})));
  EXPECT_TRUE(identical(cumsum(zeros({0, 20}), 1), zeros({0, 20})));
  EXPECT_THAT(error_of([&] { cumsum(x, 2); }), HasSubstr("cumsum: "));
}

TEST(Cumulative, ProductsHaveEveryDerivativeAtZeros) {
  const auto last = [](const Array& x) { return cumprod(x)[-1]; };
  const Array i = arange(40);
  const Array one_zero = where(i == 3, 0.0, where(i == 35, 5.0, ones({40})));
  EXPECT_TRUE(close(grad(last)(one_zero), where(i == 3, 5.0, zeros({40})), 0));
  const Array pair = astype(i == 3, f64) + astype(i == 20, f64);
  EXPECT_TRUE(close(hessian(last)(where(i == 20, 0.0, one_zero)), 5 * (outer(pair, pair) - diag(pair)), 0));
}

TEST(Sort, IsStableAtEveryKindOfLength) {
  for (const int n : {1, 2, 9, 17, 28, 57, 112, 113, 700, 3001}) {
    SCOPED_TRACE(n);
    const Array x = awkward({3, n}, n);
    const Array order = order_by(x, rises);
    expect_everywhere([](const Arrays& v) { return argsort(v[0]); }, {x}, order);
    EXPECT_TRUE(identical(sort(transpose(x), 0), transpose(take_along_axis(x, order, 1))));
    EXPECT_TRUE(identical(argsort(x, 1, descending), order_by(-x, rises)));
  }
}

TEST(Sort, TakesEveryRealTypeAndEmptyArrays) {
  EXPECT_TRUE(identical(sort(array({0, -128, 127}, i8), -1, descending), array({127, 0, -128}, i8)));
  EXPECT_TRUE(identical(argsort(array({{1, 0}, {1, 0}}, boolean), none), array({1, 3, 0, 2}, i64)));
  EXPECT_TRUE(identical(sort(zeros({0, 200})), zeros({0, 200})));
  EXPECT_TRUE(identical(argsort(zeros({2, 0})), zeros({2, 0}, i64)));
  EXPECT_THAT(error_of([] { sort(zeros({2}, c64)); }), HasSubstr("sort: "));
}

TEST(Sort, GivesAPermutationForAComparisonThatIsNoOrder) {
  using Comparison = ir::Value (*)(ir::Value, ir::Value);
  const std::vector<Comparison> comparisons{
      [](ir::Value a, ir::Value b) { return ir::equal((a * 7 + b * 13) & 16, 0); },
      [](ir::Value a, ir::Value b) { return ir::not_equal(a, b); },
  };
  for (const Comparison precedes : comparisons) {
    const auto shuffle = [&](const Array& x) {
      const ir::GraphPtr region = ir::make_region(ir::Types(2, {i64, {}}), [&](ir::Builder&, const ir::Values& pair) {
        return ir::Values{precedes(pair[0], pair[1])};
      });
      return detail::build([&](ir::Value v) { return ir::sort(std::array{v}, 0, region)[0]; }, x);
    };
    for (const int n : {10, 30, 2500}) {
      const Array shuffled = jit(shuffle)(arange(n));
      EXPECT_TRUE(identical(shuffled, shuffle(arange(n))));
      EXPECT_TRUE(identical(sort(shuffled), arange(n)));
    }
  }
}

TEST(TopK, IsTheStartOfAStableOrderInWhichNanWins) {
  const Array x = awkward({3, 90}, 5);
  const Array order = order_by(x, [](double a, double b) { return rises(b, a); });
  for (const int k : {0, 1, 8, 60, 90}) {
    const Array first = order[{slice(), slice(0, k)}];
    expect_everywhere([&](const Arrays& v) { return top_k(v[0], k).second; }, {x}, first);
    EXPECT_TRUE(identical(top_k(transpose(x), k, 0).first, transpose(take_along_axis(x, first, 1))));
  }
  expect_everywhere([](const Arrays& v) { return top_k(v[0], 4).second; }, {where(arange(40) == 2, 1, -kInf)},
                    array({2, 0, 1, 3}, i64));
  EXPECT_TRUE(identical(top_k(zeros({40}, u8), 3).second, arange(3)));
  EXPECT_TRUE(identical(top_k(ones({40}, boolean), 3).second, arange(3)));
  EXPECT_THAT(error_of([&] { top_k(x, 91); }), HasSubstr("top_k: cannot take 91 of the 90 elements"));
}

TEST(Searchsorted, CountsWhatGoesBefore) {
  const Arrays inputs{array({1.F, 2.F, 2.F, 5.F, kNan}), array({0.F, 2.F, 3.F, kInf, kNan})};
  expect_everywhere([](const Arrays& v) { return searchsorted(v[0], v[1]); }, inputs, array({0, 1, 3, 4, 4}, i64));
  EXPECT_TRUE(identical(searchsorted(inputs[0], inputs[1], Side::right), array({0, 3, 3, 4, 5}, i64)));
  EXPECT_TRUE(identical(searchsorted(zeros({0}), 1.5), array(0, i64)));
}

TEST(Sequences, HaveSparseJacobians) {
  const Array x = random_array({3, 20}, 1);
  const auto expect_nonzeros = [&](const std::function<Array(const Array&)>& f, std::int64_t count) {
    const auto [value, jacobian] = sparse_jacobian(f)(x);
    EXPECT_EQ(jacobian.nonzeros(), count);
    EXPECT_TRUE(close(jacobian.to_dense(), reshape(jacfwd(f)(x), {-1, 60}), 1e-12));
  };
  expect_nonzeros([](const Array& v) { return cumsum(v, 1); }, 3 * 210);
  expect_nonzeros([](const Array& v) { return cumprod(v, 1, reversed); }, 3 * 210);
  expect_nonzeros([](const Array& v) { return sort(v); }, 3 * 400);
  expect_nonzeros([](const Array& v) { return top_k(v, 2).first; }, 3 * 40);
}

}  // namespace
}  // namespace cotan::test
