// What each op computes, against values worked out from its definition.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "base/lists.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "support/graphs.h"

namespace cotan::test {
namespace {

using namespace ir;
using In = const Values&;
using testing::ElementsAre;

constexpr double kInf = std::numeric_limits<double>::infinity();

int64_t on_integers(Opcode opcode, DType dtype, const std::vector<int64_t>& operands) {
  return evaluate(opcode, dtype, mapped(operands, [&](int64_t x) { return Scalar::from_int(dtype, x); })).to_int();
}

std::string on_floats(Opcode opcode, DType result, const std::vector<double>& operands) {
  return to_string(evaluate(opcode, result, mapped(operands, [](double x) { return Scalar::from_double(f32, x); })));
}

Tensor counting(const Shape& shape) {
  return make_tensor({f32, shape}, [](int64_t i) { return Scalar::from_int(f32, i); });
}

std::vector<double> result_of(const Tensors& inputs, const std::function<Value(In)>& function) {
  return doubles(run(inputs, [&](In x) { return Values{function(x)}; })[0]);
}

TEST(SignedIntegers, AreDefinedForEveryInput) {
  for (const DType dtype : {i8, i16, i32, i64}) {
    SCOPED_TRACE(name_of(dtype));
    const int64_t width = int64_t{8} * size_of(dtype);
    const int64_t lowest = std::numeric_limits<int64_t>::min() >> (64 - width);
    EXPECT_EQ(on_integers(Opcode::add, dtype, {~lowest, 1}), lowest);
    EXPECT_EQ(on_integers(Opcode::multiply, dtype, {~lowest, ~lowest}), 1);
    EXPECT_EQ(on_integers(Opcode::abs, dtype, {lowest}), lowest);
    EXPECT_EQ(on_integers(Opcode::divide, dtype, {-7, 2}), -3);
    EXPECT_EQ(on_integers(Opcode::divide, dtype, {7, 0}), -1);
    EXPECT_EQ(on_integers(Opcode::divide, dtype, {lowest, -1}), lowest);
    EXPECT_EQ(on_integers(Opcode::remainder, dtype, {-7, 2}), -1);
    EXPECT_EQ(on_integers(Opcode::remainder, dtype, {7, 0}), 7);
    EXPECT_EQ(on_integers(Opcode::remainder, dtype, {lowest, -1}), 0);
    EXPECT_EQ(on_integers(Opcode::shift_left, dtype, {1, width - 1}), lowest);
    EXPECT_EQ(on_integers(Opcode::shift_right, dtype, {-5, 1}), -3);
    for (const int64_t count : {width, width + 1, int64_t{-1}}) {
      EXPECT_EQ(on_integers(Opcode::shift_left, dtype, {5, count}), 0);
      EXPECT_EQ(on_integers(Opcode::shift_right, dtype, {5, count}), 0);
      EXPECT_EQ(on_integers(Opcode::shift_right, dtype, {-5, count}), -1);
    }
  }
}

TEST(UnsignedIntegers, TreatAllOnesAsTheLargestValue) {
  for (const DType dtype : {u8, u16, u32, u64}) {
    SCOPED_TRACE(name_of(dtype));
    const int64_t highest = Scalar::from_int(dtype, -1).to_int();
    EXPECT_EQ(on_integers(Opcode::divide, dtype, {7, 0}), highest);
    EXPECT_EQ(on_integers(Opcode::divide, dtype, {7, highest}), 0);
    EXPECT_EQ(on_integers(Opcode::remainder, dtype, {7, highest}), 7);
    EXPECT_EQ(on_integers(Opcode::multiply, dtype, {highest, highest}), 1);
    EXPECT_EQ(on_integers(Opcode::maximum, dtype, {highest, 1}), highest);
    EXPECT_EQ(on_integers(Opcode::abs, dtype, {highest}), highest);
    EXPECT_EQ(on_integers(Opcode::shift_right, dtype, {highest, 8 * size_of(dtype) - 1}), 1);
    EXPECT_EQ(on_integers(Opcode::shift_right, dtype, {highest, 64}), 0);
  }
}

TEST(Bool, HasLogicAndOrder) {
  EXPECT_EQ(on_integers(Opcode::bit_not, boolean, {1}), 0);
  EXPECT_EQ(on_integers(Opcode::bit_not, boolean, {0}), 1);
  EXPECT_EQ(on_integers(Opcode::bit_xor, boolean, {1, 1}), 0);
  EXPECT_EQ(on_integers(Opcode::less, boolean, {0, 1}), 1);
}

TEST(Convert, TruncatesAndSaturatesAFloat) {
  EXPECT_EQ(on_floats(Opcode::convert, i32, {NAN}), "0");
  EXPECT_EQ(on_floats(Opcode::convert, i32, {3e9}), "2147483647");
  EXPECT_EQ(on_floats(Opcode::convert, i32, {-3e9}), "-2147483648");
  EXPECT_EQ(on_floats(Opcode::convert, i32, {-1.9}), "-1");
  EXPECT_EQ(on_floats(Opcode::convert, i64, {0x1p63}), "9223372036854775807");
  EXPECT_EQ(on_floats(Opcode::convert, u64, {0x1p63}), "9223372036854775808");
  EXPECT_EQ(on_floats(Opcode::convert, u8, {-3}), "0");
  EXPECT_EQ(on_floats(Opcode::convert, boolean, {0.25}), "true");
}

TEST(Floats, FollowTheDocumentedRulesAtZerosAndNaN) {
  for (const auto& zeros : {std::vector{0.0, -0.0}, std::vector{-0.0, 0.0}}) {
    EXPECT_EQ(on_floats(Opcode::maximum, f32, zeros), "0");
    EXPECT_EQ(on_floats(Opcode::minimum, f32, zeros), "-0");
  }
  for (const auto& with_nan : {std::vector<double>{NAN, 1}, std::vector<double>{1, NAN}}) {
    EXPECT_THAT(on_floats(Opcode::maximum, f32, with_nan), testing::EndsWith("nan"));
    EXPECT_THAT(on_floats(Opcode::minimum, f32, with_nan), testing::EndsWith("nan"));
    EXPECT_EQ(on_floats(Opcode::less_equal, boolean, with_nan), "false");
    EXPECT_EQ(on_floats(Opcode::not_equal, boolean, with_nan), "true");
  }
  EXPECT_EQ(on_floats(Opcode::negate, f32, {0.0}), "-0");
  EXPECT_EQ(on_floats(Opcode::abs, f32, {-0.0}), "0");
  EXPECT_EQ(on_floats(Opcode::rint, f32, {2.5}), "2");
  EXPECT_EQ(on_floats(Opcode::ceil, f32, {-0.5}), "-0");
  EXPECT_EQ(on_floats(Opcode::fma, f32, {4097, 4097, -16785408}), "1");
}

TEST(ZeroWins, OverInfinityAndNaNOnTheGuardedSide) {
  const Tensors inputs{tensor({f32, {4}}, {0, 0, kInf, 3}), tensor({f32, {4}}, {kInf, NAN, 0, 2})};
  EXPECT_THAT(result_of(inputs, [](In x) { return multiply_zero_wins(x[0], x[1]); }), ElementsAre(0, 0, 0, 6));
  EXPECT_THAT(result_of(inputs, [](In x) { return multiply_left_zero_wins(x[0], x[1]); }),
              ElementsAre(0, 0, testing::IsNan(), 6));
  EXPECT_THAT(result_of(inputs, [](In x) { return divide_zero_wins(x[0], x[1]); }), ElementsAre(0, 0, kInf, 1.5));
}

TEST(Views, PutEachElementWhereTheyAreDefinedTo) {
  const Tensors x{counting({2, 3})};
  EXPECT_THAT(result_of(x, [](In v) { return reshape(transpose(v[0], {1, 0}), {6}); }), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(result_of(x, [](In v) { return slice(v[0], {1, 2}, {-1, -2}, {2, 2}); }), ElementsAre(5, 3, 2, 0));
  EXPECT_THAT(result_of(x, [](In v) { return broadcast(slice_axis(v[0], 1, 1, 1), {2, 1, 2}, {0, 2}); }),
              ElementsAre(1, 1, 4, 4));
  EXPECT_THAT(result_of(x, [](In v) { return concatenate(Values{slice_axis(v[0], 1, 2, 1), v[0]}, 1); }),
              ElementsAre(2, 0, 1, 2, 5, 3, 4, 5));
  EXPECT_THAT(result_of({counting({2}), tensor({f32, {}}, {9})}, [](In v) { return pad(v[0], v[1], {1}, {2}, {5}); }),
              ElementsAre(9, 0, 9, 1, 9));
  EXPECT_THAT(result_of(x, [](In v) { return iota(*v[0].builder, {u8, {2, 3}}, 0); }), ElementsAre(0, 0, 0, 1, 1, 1));
}

TEST(Reduce, OfNothingGivesTheIdentity) {
  const auto of_nothing = [](Reduction kind, DType dtype) {
    return result_of({tensor({dtype, {0}}, {})}, [&](In x) { return reduce(kind, x[0], {0}); })[0];
  };
  EXPECT_EQ(of_nothing(Reduction::product, f32), 1);
  EXPECT_EQ(of_nothing(Reduction::maximum, f32), -kInf);
  EXPECT_EQ(of_nothing(Reduction::maximum, i8), -128);
  EXPECT_EQ(of_nothing(Reduction::minimum, u16), 65535);
  EXPECT_EQ(of_nothing(Reduction::all, boolean), 1);
  EXPECT_EQ(of_nothing(Reduction::any, boolean), 0);
}

TEST(Argmin, FindsTheFirstNaNOrElseTheFirstBestElement) {
  const Tensors x{tensor({f32, {3, 4}}, {3, 1, 1, 3, 0, NAN, -9, NAN, 0.0, -0.0, 0.0, 0.0})};
  EXPECT_THAT(result_of(x, [](In v) { return argmin(v[0], 1); }), ElementsAre(1, 1, 0));
  EXPECT_THAT(result_of(x, [](In v) { return argmax(v[0], 1); }), ElementsAre(0, 1, 0));
}

TEST(Contract, OrdersItsResultAsBatchThenLeftThenRight) {
  // result[b, i, j] = sum over k of x[k, i, b] * y[j, b, k], with x = 4k + 2i + b and y = 4j + 2b + k.
  EXPECT_THAT(result_of({counting({2, 2, 2})}, [](In x) { return contract(x[0], x[0], {2}, {1}, {0}, {2}); }),
              ElementsAre(4, 20, 6, 38, 17, 41, 27, 67));
}

TEST(Indices, ClampByTheirMathematicalValue) {
  const Tensor x = counting({2, 3});
  const Tensor columns = tensor({i8, {3}}, {-1, 1, 100});
  const Tensor huge = Tensor::of(Scalar::from_int(u64, -1));
  const Tensor negative = Tensor::of(Scalar::from_int(i64, -1));
  EXPECT_THAT(result_of({x, columns}, [](In v) { return gather(v[0], sublist(v, 1), 1); }),
              ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(result_of({x, huge, negative}, [](In v) { return gather(v[0], sublist(v, 1), 0); }), ElementsAre(3));
  EXPECT_THAT(result_of({x, negative, huge}, [](In v) { return dynamic_slice(v[0], sublist(v, 1), {1, 2}); }),
              ElementsAre(1, 2));
  EXPECT_THAT(result_of({x, counting({1, 2}), huge, huge},
                        [](In v) { return dynamic_update_slice(v[0], v[1], sublist(v, 2)); }),
              ElementsAre(0, 1, 2, 3, 0, 1));
  EXPECT_THAT(result_of({x, counting({3, 3}), columns}, [](In v) { return scatter_add(v[0], v[1], sublist(v, 2), 0); }),
              ElementsAre(0, 2, 4, 12, 15, 18));
}

}  // namespace
}  // namespace cotan::test
