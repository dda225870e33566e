// Derivatives at the points where the chain rule needs care, and how lean their graphs are.
#include <cotan/error.h>
#include <gmock/gmock.h>

#include "base/lists.h"
#include "interpret/interpret.h"
#include "ops/ops.h"
#include "support/graphs.h"
#include "transform/jvp.h"
#include "transform/linearize.h"
#include "transform/vjp.h"
#include "transform/vmap.h"

namespace cotan::test {
namespace {

using namespace ir;
using In = const Values&;
using Names = std::vector<std::string_view>;
using testing::ElementsAre;

Graph graph_of(const Types& inputs, const std::function<Value(In)>& function) {
  return trace(inputs, [&](In x) { return Values{function(x)}; });
}

Names op_names(const Graph& graph) {
  return mapped(graph.nodes, [](const Node& node) { return node.op->name(); });
}

/// The Jacobian of a graph from one vector to one array, row-major. Both modes must give it.
std::vector<double> jacobian(const Graph& graph, const Tensor& x) {
  const Type& output = graph.types[graph.outputs[0]];
  const auto basis = [](const Type& type) {
    const int64_t n = type.size();
    return make_tensor({type.dtype, prepended(n, type.shape)},
                       [&](int64_t i) { return Scalar::from_int(type.dtype, i / n == i % n ? 1 : 0); });
  };
  const Tensor columns =
      interpret(vmap(jvp(graph, {true}), {false, true}, x.type.size()), Tensors{x, basis(x.type)})[1];
  const Tensor rows = interpret(vmap(vjp(graph, {true}), {false, true}, output.size()), Tensors{x, basis(output)})[1];
  EXPECT_EQ(doubles(columns.permuted(joined(range(1, columns.type.rank()), Axes{0}))), doubles(rows));
  return doubles(rows);
}

struct Derivatives {
  std::vector<double> first, second;
};

/// The gradient and the Hessian of the sum of `function`.
Derivatives derivatives(const std::vector<double>& at, const std::function<Value(Value)>& function) {
  const Tensor x = tensor({f32, {std::ssize(at)}}, at);
  const Graph graph = graph_of({x.type}, [&](In v) {
    const Value y = function(v[0]);
    return reduce(Reduction::sum, y, range(0, y.rank()));
  });
  return {jacobian(graph, x), jacobian(gradient(graph, {true}), x)};
}

TEST(Derivative, OfAnUntakenBranchLeaksNoNaN) {
  const auto [first, second] = derivatives({0, -1, 4}, [](Value x) { return select(less(0, x), sqrt(x), 3 * x); });
  EXPECT_THAT(first, ElementsAre(3, 3, 0.25));
  EXPECT_THAT(second, ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, -1.0 / 32));
}

TEST(Derivative, OfAnUntakenBranchStaysCleanThroughProductsAndViews) {
  const auto [first, second] = derivatives({0, 1}, [](Value x) {
    const auto reversed = [](Value v) { return slice_axis(v, 0, 1, 2, -1); };
    return select(reversed(less(0, x)), reversed(1 / x * (1 / x)), 0);
  });
  EXPECT_THAT(first, ElementsAre(0, -2));
  EXPECT_THAT(second, ElementsAre(0, 0, 0, 6));
}

TEST(Derivative, OfAnUntakenBranchStaysCleanFromOneStepOfAScanToTheNext) {
  const auto [first, second] = derivatives({0, 16}, [](Value x) {
    // The root is taken one step before the select that discards it.
    const auto step = [](In s) { return Values{sqrt(s[0]), s[1] + select(less(0, s[0]), s[0], 0)}; };
    return scan(2, {}, {x, full_like(x, 0)}, {}, step)[1];
  });
  EXPECT_THAT(first, ElementsAre(0, 1.125));
  EXPECT_THAT(second, ElementsAre(0, 0, 0, -1.0 / 256));
}

TEST(Derivative, OfTheLoserOfAMaximumLeaksNoNaN) {
  EXPECT_THAT(derivatives({0, 4}, [](Value x) { return maximum(sqrt(x), 1); }).first, ElementsAre(0, 0.25));
  EXPECT_THAT(derivatives({0, 4}, [](Value x) { return reduce(Reduction::maximum, sqrt(x), {0}); }).first,
              ElementsAre(0, 0.25));
}

TEST(Derivative, OfAGuardedProductIsRightWhereTheCotangentCrossesZero) {
  // (x^2 - 1)^2: at 1 the cotangent of the select is a true zero, with a slope.
  const auto well = [](Value x) {
    const Value y = select(less(x, 9), x * x - 1, 0);
    return y * y;
  };
  EXPECT_THAT(derivatives({1}, well).first, ElementsAre(0));
  EXPECT_THAT(derivatives({1}, well).second, ElementsAre(8));
}

TEST(Derivative, SharesTiesEqually) {
  const auto third = static_cast<double>(1.0F / 3);
  EXPECT_THAT(derivatives({5, 1, 5, 5}, [](Value x) { return reduce(Reduction::maximum, x, {0}); }).first,
              ElementsAre(third, 0, third, third));
  EXPECT_THAT(derivatives({0}, [](Value x) { return maximum(x, 0) + minimum(x, 0); }).first, ElementsAre(1));
  EXPECT_THAT(derivatives({2}, [](Value x) { return maximum(x, x); }).first, ElementsAre(1));
}

TEST(Derivative, OfAbsIsZeroAtZero) {
  EXPECT_THAT(derivatives({-2, 0, 3}, [](Value x) { return abs(x); }).first, ElementsAre(-1, 0, 1));
}

TEST(Derivative, OfAProductIsRightAtZerosToSecondOrder) {
  const auto product = [](Value x) { return reduce(Reduction::product, x, {0}); };
  EXPECT_THAT(derivatives({4, 0, 5}, product).first, ElementsAre(0, 20, 0));
  EXPECT_THAT(derivatives({0, 0, 5}, product).second, ElementsAre(0, 5, 0, 5, 0, 0, 0, 0, 0));
}

TEST(Derivative, OfAQuotientSurvivesADivisorWhoseSquareOverflows) {
  EXPECT_THAT(derivatives({0x1p70}, [](Value x) { return 0x1p100 / x; }).first, ElementsAre(-0x1p-40));
}

TEST(Derivative, StopsAtStopGradientAndPassesAConversion) {
  EXPECT_THAT(derivatives({3}, [](Value x) { return stop_gradient(x) * x; }).first, ElementsAre(3));
  EXPECT_THAT(derivatives({3}, [](Value x) { return convert(x, f64) * convert(x, f64); }).first, ElementsAre(6));
}

TEST(Derivative, GoesToTheElementsThatClampedIndicesRead) {
  const Tensors inputs{tensor({f32, {4}}, {1, 2, 3, 4}), tensor({i32, {3}}, {0, 9, 3})};
  const auto gradient_of_lanes = [&](const std::function<Value(In)>& read) {
    const Graph lanes = vmap(graph_of({inputs[0].type, {i32, {}}}, read), {false, true}, 3);
    return doubles(interpret(gradient(lanes, {true, false}), inputs)[0]);
  };
  EXPECT_THAT(gradient_of_lanes([](In x) { return dynamic_slice(x[0], Values{x[1]}, {2}); }), ElementsAre(1, 1, 2, 2));
  EXPECT_THAT(gradient_of_lanes([](In x) { return gather(x[0], Values{x[1]}, 0); }), ElementsAre(1, 0, 0, 2));
}

TEST(Derivative, WithRespectToAnIntegerIsRefused) {
  const Graph graph = graph_of({{i32, {2}}}, [](In x) { return x[0]; });
  EXPECT_THAT([&] { vjp(graph, {true}); }, testing::ThrowsMessage<Error>(testing::HasSubstr("with respect to i32[2]")));
}

/// The ops that reverse mode adds for the first input.
Names backward_ops(const Types& inputs, const std::function<Value(In)>& function) {
  Graph graph = vjp(graph_of(inputs, function), prepended(true, Mask(inputs.size() - 1, false)));
  graph.outputs.erase(graph.outputs.begin());
  return op_names(remove_dead_nodes(graph));
}

TEST(LeanGradient, OfASquareHasOneMultiply) {
  EXPECT_THAT(backward_ops({{f32, {3}}}, [](In x) { return x[0] * x[0]; }), ElementsAre("add", "multiply"));
}

TEST(LeanGradient, IsGuardedOnlyUpstreamOfASelectAndOnlyAgainstWhatMayNotBeFinite) {
  const Type v{f32, {}};
  const Names names =
      backward_ops({v, v, {boolean, {}}}, [](In x) { return select(x[2], x[0] * x[1] * 2, x[1]) * x[1]; });
  EXPECT_EQ(std::ranges::count(names, "multiply"), 2);
  EXPECT_EQ(std::ranges::count(names, "multiply_left_zero_wins"), 1);
}

TEST(LeanGradient, OfAMatrixProductIsOneContraction) {
  const Types matrices{{f32, {3, 3}}, {f32, {3, 3}}};
  for (const int lhs : {0, 1}) {
    for (const int rhs : {0, 1}) {
      EXPECT_THAT(backward_ops(matrices, [&](In x) { return contract(x[0], x[1], {}, {}, {lhs}, {rhs}); }),
                  ElementsAre("contract"));
      EXPECT_THAT(backward_ops(matrices, [&](In x) { return contract(x[1], x[0], {}, {}, {lhs}, {rhs}); }),
                  ElementsAre("contract"));
    }
  }
}

TEST(LeanGradient, ScattersIntoTheRunningCotangent) {
  const Type index{i32, {}};
  const auto reads = [](In x) { return gather(x[0], Values{x[1]}, 0) + gather(x[0], Values{x[2]}, 0); };
  EXPECT_THAT(backward_ops({{f32, {9}}, index, index}, reads),
              ElementsAre("constant", "broadcast", "scatter_add", "scatter_add"));
  const auto dense_then_read = [](In x) {
    const Value total = reduce(Reduction::sum, x[0], {0});
    return total + gather(x[0], Values{x[1]}, 0);
  };
  EXPECT_THAT(backward_ops({{f32, {9}}, index}, dense_then_read), ElementsAre("broadcast", "scatter_add"));
}

TEST(Linearize, KeepsTheOperandOfABroadcastAndNoConstant) {
  const Graph graph =
      graph_of({{f32, {50, 3}}, {f32, {3}}}, [](In x) { return x[0] * unreduce(x[1], {50, 3}, {0}) * 2; });
  const Linearized parts = linearize(graph, {true, false});
  verify(parts.known);
  verify(parts.linear);
  ASSERT_EQ(parts.residuals, 1);
  EXPECT_EQ(to_string(parts.linear.types[parts.linear.inputs[0]]), "f32[3]");
}

TEST(LeanVmap, LeavesWhatLanesShareUnbatched) {
  const Graph graph =
      graph_of({{f32, {3, 4}}, {f32, {4}}}, [](In x) { return contract(sqrt(x[0]), x[1], {}, {}, {1}, {0}); });
  const Graph lanes = vmap(graph, {false, true}, 9);
  EXPECT_THAT(op_names(lanes), ElementsAre("sqrt", "contract", "transpose"));
  EXPECT_EQ(lanes.types[lanes.nodes[0].results[0]].shape, (Shape{3, 4}));
}

TEST(LeanVmap, NumbersTheLanesOfAGatherOnlyIfBothOperandsAreBatched) {
  const Graph graph = graph_of({{f32, {5}}, {i32, {2}}}, [](In x) { return gather(x[0], Values{x[1]}, 0); });
  EXPECT_THAT(op_names(vmap(graph, {true, false}, 3)), ElementsAre("gather"));
  EXPECT_THAT(op_names(vmap(graph, {false, true}, 3)), ElementsAre("gather"));
  EXPECT_THAT(op_names(vmap(graph, {true, true}, 3)), ElementsAre("iota", "gather"));
}

TEST(Transforms, TakeAChainOfAHundredThousandNodes) {
  constexpr int kNodes = 100000;
  const Graph chain = graph_of({{f64, {}}}, [](In x) {
    Value sum = x[0];
    for (int i = 0; i < kNodes; ++i) sum = sum + x[0];
    return sum;
  });
  const Graph lanes = vmap(vjp(chain, {true}), {true, true}, 2);
  const Tensor x = tensor({f64, {2}}, {1, 2});
  EXPECT_THAT(doubles(interpret(lanes, Tensors{x, x})[1]), ElementsAre(kNodes + 1, 2 * (kNodes + 1)));
}

}  // namespace
}  // namespace cotan::test
