#include "control/scan.h"

#include <gmock/gmock.h>

#include "base/lists.h"
#include "interpret/interpret.h"
#include "ops/ops.h"
#include "support/graphs.h"
#include "transform/vmap.h"

namespace cotan::test {
namespace {

using namespace ir;
using In = const Values&;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

const Scan& scan_of(const Node* node) { return *node->op->as<Scan>(); }

/// The types of the ys of each top-level scan.
std::vector<std::string> stacks(const Graph& graph) {
  std::vector<std::string> found;
  for (const Node& node : graph.nodes) {
    const auto* scan = node.op->as<Scan>();
    if (scan == nullptr) continue;
    for (const ValueId y : sublist(node.results, scan->carries)) found.push_back(to_string(graph.types[y]));
  }
  return found;
}

TEST(Scan, OfNoStepsReturnsItsCarryWithGradientOne) {
  const Tensors inputs{tensor({f32, {}}, {3}), tensor({f32, {0}}, {})};
  const Graph graph = trace(types_of(inputs), [](In x) {
    return scan(0, {}, {x[0]}, {x[1]}, [](In s) { return Values{s[0] * s[1], s[0]}; });
  });
  EXPECT_EQ(first_difference(inputs, interpret(graph, inputs)), "");
  EXPECT_THAT(doubles(interpret(gradient(graph, {true, true}), inputs)[0]), ElementsAre(1));
}

TEST(Scan, ReversedLinesItsOutputsUpWithItsInputs) {
  const Tensors inputs{tensor({f32, {3}}, {1, 2, 3})};
  const Graph graph = trace(types_of(inputs), [](In x) {
    const auto step = [](In s) { return Values(2, s[0] * 10 + s[1]); };
    return sublist(scan(3, {}, {zeros(*x[0].builder, {f32, {}})}, x, step, true), 1);
  });
  EXPECT_THAT(doubles(interpret(graph, inputs)[0]), ElementsAre(321, 32, 3));
  EXPECT_THAT(doubles(interpret(gradient(graph, {true}), inputs)[0]), ElementsAre(1, 11, 111));
}

TEST(Scan, LosesThePartsThatNoResultNeeds) {
  const Type one{f32, {}};
  const Graph graph = trace({one, one, {f32, {5}}}, [](In x) {
    // The first carry needs the second. Nothing needs the third, nor what only it reads.
    const auto step = [](In s) { return Values{s[1] + s[2], -s[2], s[3] * s[0] * s[4], s[3]}; };
    return sublist(scan(5, {x[0]}, {x[1], x[1], x[1]}, {x[2]}, step), 0, 1);
  });
  ASSERT_THAT(graph.nodes, SizeIs(1));
  EXPECT_EQ(graph.nodes[0].op->attributes(), "length=5 constants=0 carries=2");
  EXPECT_THAT(graph.nodes[0].operands, SizeIs(2));
  EXPECT_THAT(graph.nodes[0].results, SizeIs(2));
}

Graph horner(int64_t n) {
  return trace({{f64, {n}}, {f64, {7}}}, [&](In x) {
    const auto step = [](In s) { return Values{s[1] * s[0] + broadcast(s[2], {7}, {})}; };
    return scan(n, {x[1]}, {full_like(x[1], 0)}, {x[0]}, step, true);
  });
}

TEST(ScanGradient, OfHornersRuleByItsCoefficientsStoresNothing) {
  const Graph graph = gradient(horner(100), {true, false});
  EXPECT_THAT(find_nodes(graph, "scan"), SizeIs(1));
  EXPECT_THAT(stacks(graph), ElementsAre("f64[100]"));  // The gradient itself.
}

TEST(ScanGradient, DoesNotGrowWithTheLength) {
  const auto lines = [](int64_t n) { return std::ranges::count(to_string(gradient(horner(n), {true, true})), '\n'); };
  EXPECT_EQ(lines(5), lines(5000000));
}

TEST(ScanGradient, HoistsInvariantWorkAndStacksNoInvariantOrCheapValue) {
  const Graph graph = trace({{f32, {3}}, {f32, {3}}, {f32, {20, 3}}}, [](In x) {
    // The weights ride along as a carry that never changes.
    const auto step = [](In s) { return Values{s[0], (s[1] + s[2]) * (s[1] - s[2]) * sqrt(s[0]) * s[1]}; };
    return scan(20, {}, {x[0], x[1]}, {x[2]}, step);
  });
  const Graph backward = gradient(graph, {true, true, false});
  EXPECT_THAT(stacks(backward), testing::Each("f32[20,3]"));
  EXPECT_THAT(stacks(backward), SizeIs(1)) << to_string(backward);
  for (const Node* loop : find_nodes(backward, "scan")) EXPECT_THAT(find_nodes(*scan_of(loop).body, "sqrt"), IsEmpty());
}

TEST(ScanGradient, StacksWhatIsCostlyToComputeAgain) {
  const auto stacks_for = [](const GraphFunction& step) {
    const Graph graph = trace({{f64, {40}}, {f64, {40, 40}}}, [&](In x) { return scan(9, {x[1]}, {x[0]}, {}, step); });
    return stacks(gradient(graph, {true, false}));
  };
  // The state gives back any number of cheap stages.
  EXPECT_THAT(stacks_for([](In s) { return Values{s[1] * (s[1] + s[1] * (s[1] + 1)) * (s[1] - 2)}; }),
              ElementsAre("f64[9,40]"));
  // Here the state is not needed at all: a product is stored, and its square is not.
  EXPECT_THAT(stacks_for([](In s) {
                const Value y = contract(slice_axis(s[0], 0, 0, 30), s[1], {}, {}, {1}, {0});
                return Values{concatenate(Values{y * y * y, slice_axis(y, 0, 0, 10)}, 0)};
              }),
              ElementsAre("f64[9,30]"));
}

TEST(ScanGradient, OfReadingOneElementAStepTouchesOneElementAStep) {
  constexpr int64_t kSize = 20000;
  const Graph graph = trace({{f64, {2, kSize / 2}}}, [](In x) {
    Builder& builder = *x[0].builder;
    const auto step = [](In s) {
      const Value flat = reshape(s[0], {kSize});
      return Values{s[1] + gather(flat, Values{s[2]}, 0) * reshape(dynamic_slice(flat, Values{s[2]}, {1}), {})};
    };
    return scan(kSize, x, {zeros(builder, {f64, {}})}, {iota(builder, {i32, {kSize}}, 0)}, step);
  });
  const Graph backward = gradient(graph, {true});
  EXPECT_THAT(stacks(backward), IsEmpty());
  const Graph& body = *scan_of(find_nodes(backward, "scan").back()).body;
  for (const Node& node : body.nodes) {
    if (body.types[node.results[0]].size() == 1) continue;
    EXPECT_THAT(node.op->name(), testing::AnyOf("scatter_add", "dynamic_update_slice"));
  }
  const auto multiples = [](int64_t factor) {
    return make_tensor({f64, {2, kSize / 2}}, [&](int64_t i) { return Scalar::from_int(f64, factor * i); });
  };
  EXPECT_EQ(first_difference(multiples(2), interpret(backward, Tensors{multiples(1)})[0]), "");
}

TEST(ScanGradient, OfARecurrencesWeightIsOneContractionAfterTheLoop) {
  constexpr int64_t kSteps = 5;
  const auto step = [](In v) {
    return Values{(contract(v[2], transpose(v[0], {1, 0}), {}, {}, {1}, {0}) + broadcast(v[1], {3, 16}, {1}) + v[3]) *
                  v[2]};
  };
  const Types types{{f64, {16, 16}}, {f64, {16}}, {f64, {3, 16}}, {f64, {kSteps, 3, 16}}};
  const Graph looped =
      gradient(trace(types, [&](In x) { return scan(kSteps, {x[0], x[1]}, {x[2]}, {x[3]}, step); }), Mask(4, true));
  const Graph unrolled =
      gradient(trace(types,
                     [&](In x) {
                       Value state = x[2];
                       for (int64_t i = 0; i < kSteps; ++i)
                         state = step({x[0], x[1], state, reshape(slice_axis(x[3], 0, i, 1), {3, 16})})[0];
                       return Values{state};
                     }),
               Mask(4, true));
  EXPECT_EQ(std::ranges::count(looped.nodes, "contract", [](const Node& node) { return node.op->name(); }), 1);
  for (const Node* loop : find_nodes(looped, "scan"))
    EXPECT_THAT(find_nodes(*scan_of(loop).body, "contract"), SizeIs(1));

  Random random(1);  // NOLINT(bugprone-random-generator-seed): a run must repeat.
  const Tensors inputs = mapped(types, [&](const Type& type) {
    return make_tensor(type,
                       [&](int64_t /*position*/) { return Scalar::from_double(f64, random_real(random, -0.5, 0.5)); });
  });
  const Tensors expected = interpret(unrolled, inputs);
  const Tensors actual = interpret(looped, inputs);
  for (std::size_t i = 0; i < expected.size(); ++i)
    EXPECT_THAT(doubles(actual[i]), testing::Pointwise(testing::DoubleNear(1e-13), doubles(expected[i])));
}

TEST(ScanVmap, LeavesACarryThatLanesShareUnbatched) {
  const Graph graph = trace({{f32, {}}, {i32, {}}}, [](In x) {
    return scan(4, {}, x, {}, [](In s) { return Values{s[0] * convert(s[1], f32), s[1] + 1}; });
  });
  const Graph lanes = vmap(graph, {true, false}, 6);
  EXPECT_EQ(to_string(ir::types_of(lanes, find_nodes(lanes, "scan")[0]->results)), "f32[6], i32[]");
}

}  // namespace
}  // namespace cotan::test
