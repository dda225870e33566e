// Each type rule names the op and the actual types.
#include <cotan/error.h>
#include <gtest/gtest.h>

#include "ops/ops.h"
#include "support/graphs.h"

namespace cotan::test {
namespace {

using namespace ir;

class TypeError : public testing::Test {
 protected:
  static std::string of(const std::function<void()>& mistake) {
    try {
      mistake();
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  }

  Builder builder;
  Value m = builder.input({f32, {2, 3}});
  Value v = builder.input({f32, {4}});
  Value s = builder.input({f64, {}});
  Value i = builder.input({i32, {}});
  Value b = builder.input({boolean, {4}});
  Value none = builder.input({f32, {0}});
};

TEST_F(TypeError, OfAnElementwiseOp) {
  EXPECT_EQ(of([&] { m + v; }), "add: operands must have one type, not f32[2,3], f32[4]");
  EXPECT_EQ(of([&] { b* b; }), "multiply: is not defined for bool[4]");
  EXPECT_EQ(of([&] { sqrt(i); }), "sqrt: is not defined for i32[]");
  EXPECT_EQ(of([&] { v & v; }), "bit_and: is not defined for f32[4]");
  EXPECT_EQ(of([&] { select(b, m, m); }), "select: the condition must be bool[2,3], not bool[4]");
  EXPECT_EQ(of([&] { bitcast(v, i64); }), "bitcast: cannot turn f32[4] into i64");
  EXPECT_EQ(of([&] { multiply_zero_wins(i, i); }), "multiply_zero_wins: takes floats, not i32[], i32[]");
}

TEST_F(TypeError, OfAnOversizedType) {
  EXPECT_EQ(of([&] { broadcast(s, {1LL << 40, 1LL << 40}, {}); }),
            "shape [1099511627776,1099511627776] has too many elements");
}

TEST_F(TypeError, OfAView) {
  EXPECT_EQ(of([&] { broadcast(v, {4, 3}, {1}); }), "broadcast: cannot make f32[4] the axes [1] of [4,3]");
  EXPECT_EQ(of([&] { reshape(m, {4}); }), "reshape: cannot reshape f32[2,3] to [4]: 6 != 4 elements");
  EXPECT_EQ(of([&] { transpose(m, {1, 1}); }), "transpose: [1,1] is not a permutation of the axes of f32[2,3]");
  EXPECT_EQ(of([&] { slice(v, {1}, {-1}, {3}); }), "slice: start=[1] step=[-1] shape=[3] does not lie inside f32[4]");
  EXPECT_EQ(of([&] { slice(v, {0}, {1LL << 62}, {5}); }),
            "slice: start=[0] step=[4611686018427387904] shape=[5] does not lie inside f32[4]");
  EXPECT_EQ(of([&] { pad(v, s, {0}, {1}, {5}); }), "pad: cannot pad f32[4] with f64[]");
  EXPECT_EQ(of([&] { pad(v, convert(s, f32), {2}, {1}, {5}); }),
            "pad: f32[4] does not fit at start=[2] step=[1] shape=[5]");
  EXPECT_EQ(of([&] { concatenate(Values{m, v}, 0); }), "concatenate: cannot join f32[2,3] and f32[4] along axis 0");
  EXPECT_EQ(of([&] { concatenate({}, 0); }), "concatenate: needs at least one operand");
}

TEST_F(TypeError, OfASum) {
  EXPECT_EQ(of([&] { reduce(Reduction::sum, m, {2}); }), "reduce_sum: f32[2,3] has no axis 2");
  EXPECT_EQ(of([&] { reduce(Reduction::maximum, m, {1, 1}); }), "reduce_max: axis 1 of f32[2,3] is repeated");
  EXPECT_EQ(of([&] { reduce(Reduction::all, v, {0}); }), "reduce_all: is not defined for f32[4]");
  EXPECT_EQ(of([&] { argmin(none, 0); }), "argmin: axis 0 of f32[0] is empty");
  EXPECT_EQ(of([&] { contract(m, v, {}, {}, {1}, {0}); }), "contract: cannot contract f32[2,3] with f32[4]: 3 != 4");
  EXPECT_EQ(of([&] { contract(v, s, {}, {}, {}, {}); }),
            "contract: cannot contract f32[4] with f64[]: the element types differ");
}

TEST_F(TypeError, OfAnIndex) {
  EXPECT_EQ(of([&] { gather(m, Values{v}, 0); }), "gather: indices must be integers of one shape, not f32[4]");
  EXPECT_EQ(of([&] { gather(m, Values{i, i}, 1); }), "gather: f32[2,3] has no 2 axes from axis 1");
  EXPECT_EQ(of([&] { gather(none, Values{i}, 0); }), "gather: cannot index an empty axis of f32[0]");
  EXPECT_EQ(of([&] { scatter_add(m, v, Values{i}, 0); }),
            "scatter_add: updates to f32[2,3] must be f32[3], not f32[4]");
  EXPECT_EQ(of([&] { dynamic_slice(v, Values{i}, {5}); }),
            "dynamic_slice: a block of shape [5] does not fit in f32[4]");
  EXPECT_EQ(of([&] { dynamic_update_slice(m, m, Values{i}); }),
            "dynamic_update_slice: f32[2,3] needs one integer scalar per axis, not (i32[])");
}

TEST_F(TypeError, OfAScan) {
  const auto swap = [](const Values& x) { return Values{x[1]}; };
  EXPECT_EQ(of([&] { scan(4, {}, {s}, {v}, swap); }), "scan: carry 0 enters the body as f64[] but leaves it as f32[]");
  EXPECT_EQ(of([&] { scan(3, {s}, {}, {v}, swap); }),
            "scan: 3 steps of this body take (f64[], f32[3]), not (f64[], f32[4])");
}

}  // namespace
}  // namespace cotan::test
