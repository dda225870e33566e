// A second statement of the summation orders, written from docs/numerics.md, that pins the interpreter's bits.
#include <gtest/gtest.h>

#include <cmath>

#include "ops/contract.h"
#include "ops/ops.h"
#include "support/graphs.h"

namespace cotan::test {
namespace {

using namespace ir;

template <class T, class Combine>
T model_reduction(const std::vector<T>& x, T identity, Combine combine) {
  if (x.size() <= 16) {
    T total = x[0];
    for (std::size_t i = 1; i < x.size(); ++i) total = combine(total, x[i]);
    return total;
  }
  std::vector<std::vector<T>> lanes((x.size() + 127) / 128, std::vector<T>(16, identity));
  for (std::size_t i = 0; i < x.size(); ++i) lanes[i / 128][i % 16] = combine(lanes[i / 128][i % 16], x[i]);
  std::vector<T> blocks;
  for (const std::vector<T>& l : lanes) {
    const auto eight = [&](int i) { return combine(l[i], l[i + 8]); };
    const auto four = [&](int i) { return combine(eight(i), eight(i + 4)); };
    const auto two = [&](int i) { return combine(four(i), four(i + 2)); };
    blocks.push_back(combine(two(0), two(1)));
  }
  return model_reduction(blocks, identity, combine);
}

template <class T>
T model_contraction(const std::vector<T>& a, const std::vector<T>& b) {
  std::vector<T> chains((a.size() + 127) / 128, T(-0.0));
  for (std::size_t i = 0; i < a.size(); ++i) chains[i / 128] = std::fma(a[i], b[i], chains[i / 128]);
  T total = chains[0];
  for (std::size_t c = 1; c < chains.size(); ++c) total += chains[c];
  return total;
}

constexpr std::array kLengths{1,   2,   3,   15,   16,   17,   31,    33,    127,   128,
                              129, 256, 257, 1000, 2048, 2049, 16384, 16385, 40000, 270000};

template <class T>
class Order : public testing::Test {
 protected:
  static constexpr DType kType = sizeof(T) == 4 ? f32 : f64;

  std::vector<T> draw(int n, double low, double high) {
    std::vector<T> x(n);
    for (T& element : x) element = static_cast<T>(random_real(random_, low, high));
    return x;
  }

  static Tensor array(const std::vector<T>& x, Shape shape) {
    return tensor({kType, std::move(shape)}, {x.begin(), x.end()});
  }
  static std::string mismatch(double expected, const Tensor& actual) {
    return first_difference(tensor({kType, {}}, {expected}), actual);
  }

  static Tensor reduced(Reduction kind, const Tensor& x, const Axes& axes) {
    return run({x}, [&](const Values& v) { return Values{reduce(kind, v[0], axes)}; })[0];
  }

  static Tensor contracted(const Tensor& a, const Tensor& b, const Axes& lhs, const Axes& rhs) {
    return run({a, b}, [&](const Values& v) { return Values{contract(v[0], v[1], {}, {}, lhs, rhs)}; })[0];
  }

 private:
  Random random_{7};  // NOLINT(bugprone-random-generator-seed): a run must repeat.
};
using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(Order, Floats);

TYPED_TEST(Order, OfASumAndOfAProductIsTheDocumentedOne) {
  using T = TypeParam;
  for (const int n : kLengths) {
    const std::vector<T> terms = this->draw(n, -1, 1);
    const std::vector<T> factors = this->draw(n, 0.99, 1.01);
    EXPECT_EQ(this->mismatch(model_reduction(terms, T(-0.0), std::plus{}),
                             this->reduced(Reduction::sum, this->array(terms, {n}), {0})),
              "")
        << n;
    EXPECT_EQ(this->mismatch(model_reduction(factors, T(1), std::multiplies{}),
                             this->reduced(Reduction::product, this->array(factors, {n}), {0})),
              "")
        << n;
  }
}

TYPED_TEST(Order, OfAContractionIsTheDocumentedOne) {
  for (const int n : kLengths) {
    const auto a = this->draw(n, -1, 1);
    const auto b = this->draw(n, -1, 1);
    EXPECT_EQ(
        this->mismatch(model_contraction(a, b), this->contracted(this->array(a, {n}), this->array(b, {n}), {0}, {0})),
        "")
        << n;
  }
}

TYPED_TEST(Order, FlattensSeveralAxesRowMajorOrAsListed) {
  using T = TypeParam;
  const std::vector<T> a = this->draw(7 * 45, -1, 1);
  const std::vector<T> b = this->draw(7 * 45, -1, 1);
  const Tensor x = this->array(a, {7, 45});
  EXPECT_EQ(this->mismatch(model_reduction(a, T(-0.0), std::plus{}), this->reduced(Reduction::sum, x, {0, 1})), "");
  EXPECT_EQ(this->mismatch(model_contraction(a, b),
                           this->contracted(x.permuted({1, 0}), this->array(b, {7, 45}), {1, 0}, {0, 1})),
            "");
}

TYPED_TEST(Order, KeepsASumOfMinusZerosAndMakesAnEmptySumPlusZero) {
  using T = TypeParam;
  for (const int n : {0, 1, 16, 17, 300}) {
    const Tensor zeros = this->array(std::vector<T>(n, T(-0.0)), {n});
    const double expected = n == 0 ? 0.0 : -0.0;
    EXPECT_EQ(this->mismatch(expected, this->reduced(Reduction::sum, zeros, {0})), "") << n;
    EXPECT_EQ(this->mismatch(expected, this->contracted(zeros, this->array(std::vector<T>(n, 1), {n}), {0}, {0})), "")
        << n;
  }
}

TYPED_TEST(Order, OfAScatterIsThatOfItsIndices) {
  const auto updates = this->draw(200, -1, 1);
  TypeParam expected = 0.25;
  for (const TypeParam update : updates) expected += update;
  const Tensors result = run({this->array({0.25}, {1}), this->array(updates, {20, 10})}, [](const Values& v) {
    return Values{reshape(scatter_add(v[0], v[1], Values{zeros(*v[0].builder, {i32, {20, 10}})}, 0), {})};
  });
  EXPECT_EQ(this->mismatch(expected, result[0]), "");
}

TEST(Contraction, SumsInItsAccumulatorTypeAndRoundsOnce) {
  const Tensors operands{tensor({f32, {3}}, {0x1p24, 1, 1}), tensor({f32, {3}}, {1, 1, 1})};
  const auto sum_in = [&](DType accumulator) {
    return Contract({}, {}, {0}, {0}, accumulator, f32).evaluate(operands)[0].at(0).to_double();
  };
  EXPECT_EQ(sum_in(f32), 0x1p24);
  EXPECT_EQ(sum_in(f64), 0x1p24 + 2);
}

}  // namespace
}  // namespace cotan::test
