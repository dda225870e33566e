#include <gmock/gmock.h>

#include "base/check.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "ops/source.h"
#include "support/graphs.h"

namespace cotan::test {
namespace {

using namespace ir;
using testing::HasSubstr;
using testing::ThrowsMessage;

Graph sum_times_first() {
  return trace({{f32, {2}}, {f32, {2}}}, [](const Values& x) { return Values{(x[0] + x[1]) * x[0]}; });
}

TEST(Printer, IndentsRegionsUnderTheirOps) {
  const Graph graph = trace({{f32, {}}, {f32, {3}}}, [](const Values& x) {
    return scan(3, {}, {x[0]}, {x[1]}, [](const Values& s) { return Values{s[0] * 0.1 + s[1], s[0]}; }, true);
  });
  EXPECT_EQ(to_string(graph), R"(graph(%0: f32[], %1: f32[3]) {
  %2: f32[], %3: f32[3] = scan(%0, %1) length=3 constants=0 carries=1 reverse graph(%0: f32[], %1: f32[]) {
    %2: f32[] = constant() 0.1
    %3: f32[] = multiply(%0, %2)
    %4: f32[] = add(%3, %1)
    return %4, %0
  }
  return %2, %3
}
)");
}

TEST(Builder, DropsDeadNodesAndKeepsUnusedInputs) {
  const Graph graph = trace({{f32, {}}, {f32, {}}}, [](const Values& x) {
    sqrt(x[1]);
    return Values{-x[0]};
  });
  EXPECT_EQ(graph.inputs.size(), 2U);
  ASSERT_EQ(graph.nodes.size(), 1U);
  EXPECT_EQ(graph.nodes[0].op->name(), "negate");
}

TEST(Builder, AddsNoNodeForAViewOrConversionThatChangesNothing) {
  Builder builder;
  const Value x = builder.input({f32, {2, 3}});
  const Value fill = builder.input({f32, {}});
  for (const Value same :
       {convert(x, f32), reshape(x, {2, 3}), transpose(x, {0, 1}), broadcast(x, {2, 3}, {0, 1}), slice_axis(x, 1, 0, 3),
        pad(x, fill, {0, 0}, {1, 1}, {2, 3}), concatenate(Values{x}, 0), reduce(Reduction::sum, x, {})}) {
    EXPECT_EQ(same.id, x.id);
  }
}

TEST(Builder, RefusesAValueOfAnotherGraph) {
  Builder one;
  Builder other;
  EXPECT_THROW(one.input({f32, {}}) + other.input({f32, {}}), InternalError);
}

TEST(Verifier, NamesEachKindOfDamage) {
  const auto refusal = [](const std::function<void(Graph&)>& damage, const char* message) {
    Graph graph = sum_times_first();
    damage(graph);
    EXPECT_THAT([&] { verify(graph); }, ThrowsMessage<InternalError>(HasSubstr(message)));
  };
  refusal([](Graph& g) { std::swap(g.nodes[0], g.nodes[1]); }, "%2 is used before it is defined");
  refusal([](Graph& g) { g.nodes[0].results = {0}; }, "%0 is defined twice");
  refusal([](Graph& g) { g.outputs = {9}; }, "%9 has no type");
  refusal([](Graph& g) { g.types[3].dtype = f64; }, "multiply gives (f32[2]), not (f64[2])");
  refusal([](Graph& g) { g.types[1].shape = {3}; }, "add: operands must have one type");
}

TEST(Op, EqualsAnotherOnlyWithTheSameAttributesAndBits) {
  const auto of = [](double value) { return Constant(Tensor::of(Scalar::from_double(f32, value))); };
  EXPECT_TRUE(of(0.0).equals(of(0.0)));
  EXPECT_FALSE(of(0.0).equals(of(-0.0)));
  EXPECT_TRUE(Elementwise(Opcode::add).equals(Elementwise(Opcode::add, i8)));
  EXPECT_FALSE(Elementwise(Opcode::convert, i8).equals(Elementwise(Opcode::convert, u8)));
  EXPECT_FALSE(Reduce(Reduction::sum, {0}).equals(Reduce(Reduction::product, {0})));
  EXPECT_TRUE(Iota({i32, {2, 2}}, 0).equals(Iota({i32, {2, 2}}, 0)));
  EXPECT_FALSE(Iota({i32, {2, 2}}, 0).equals(Iota({i32, {2, 2}}, 1)));
}

}  // namespace
}  // namespace cotan::test
