// The static-memory form of a Sweeps against its growing tape.
#include "control/sweeps.h"

#include <gmock/gmock.h>

#include "control/print.h"
#include "graph/walk.h"
#include "interpret/interpret.h"
#include "ops/support.h"
#include "support/graphs.h"
#include "support/op_cases.h"
#include "transform/vmap.h"

namespace cotan::test {
namespace {

using namespace ir;

/// `graph` with each Sweeps expanded to a window of this size.
Graph expanded(const Graph& graph, int64_t window_bytes) {
  Builder builder;
  const auto step = [&](const Node& node, const Values& operands) {
    const OpPtr op = node.op->with_regions(
        mapped(node.op->regions(), [&](const GraphPtr& region) { return to_region(expanded(*region, window_bytes)); }));
    const auto* sweeps = op->as<Sweeps>();
    return sweeps != nullptr ? sweeps->expand_within(window_bytes, operands) : builder.add(op, operands);
  };
  return builder.finish(walk(graph, builder.inputs(ir::types_of(graph, graph.inputs)), step));
}

Graph differentiated(const Graph& graph) { return gradient(graph, floats(graph, graph.inputs)); }

/// Of (weight, x, steps).
Graph recurrence() {
  return trace({{f64, {}}, {f64, {}}, {i32, {}}}, [](const Values& x) {
    return while_loop(
        {x[0]}, {x[1], x[2]}, [](const Values& s) { return less(0, s[2]); },
        [](const Values& s) { return Values{s[0] * s[1] * (1 - s[1]), s[2] - 1}; });
  });
}

Tensors recurrence_inputs(int steps) {
  return {tensor({f64, {}}, {3.7}), tensor({f64, {}}, {0.3}), tensor({i32, {}}, {static_cast<double>(steps)})};
}

const Sweeps& last_sweeps(const Graph& graph) { return *find_nodes(graph, "sweeps").back()->op->as<Sweeps>(); }

TEST(Sweeps, EachReverseDerivativeDoublesThePassesOfOneOp) {
  Graph graph = recurrence();
  for (const int passes : {2, 4, 8}) {
    graph = differentiated(graph);
    EXPECT_EQ(last_sweeps(graph).split_passes().size(), passes);
    EXPECT_THAT(find_nodes(graph, "dynamic_update_slice"), testing::IsEmpty());
  }
}

TEST(Sweeps, KeepTheirBitsAtEveryLengthAndWindow) {
  const Graph first = differentiated(recurrence());
  for (const Graph& graph : {first, differentiated(first)}) {
    for (const int64_t window_bytes : {0, 24, 100, 4096}) {
      const Graph loops = expanded(graph, window_bytes);
      verify(loops);
      for (const int steps : {0, 1, 2, 3, 4, 5, 7, 12, 13, 25}) {
        const Tensors inputs = recurrence_inputs(steps);
        ASSERT_EQ(first_difference(interpret(graph, inputs), interpret(loops, inputs)), "")
            << steps << " steps in " << window_bytes << " bytes";
      }
    }
  }
}

TEST(Sweeps, KeepTheirBitsInEveryCaseWithAWindowOfOneStep) {
  for (const OpCase& op_case : control_cases()) {
    const Graph graph = vmap(differentiated(op_case.graph()), Mask(op_case.inputs.size(), true), 2);
    const Tensors inputs = sample_inputs(ir::types_of(graph, graph.inputs), 3);
    EXPECT_EQ(first_difference(interpret(graph, inputs), interpret(expanded(graph, 0), inputs)), "") << op_case;
  }
}

/// How many times the forward step runs when `steps` are reversed in a window of `window` of them.
int64_t forward_steps(int64_t steps, int64_t window) {
  const Type one{f64, {}};
  const Graph body = trace({{i64, {}}, one, one}, [](const Values& s) { return Values{s[1] + 1, s[2] + s[1]}; });
  const Graph loops = expanded(trace({{i64, {}}, one, one},
                                     [&](const Values& x) {
                                       const OpPtr op = std::make_shared<Sweeps>(to_region(body), 1, std::vector{0, 1});
                                       return Values{x[0].builder->add(op, x)[1]};
                                     }),
                               8 * window);
  // The forward step is the only place where a float has 1 added to it.
  const std::function<Graph(const Graph&)> counted = [&](const Graph& graph) {
    Builder builder;
    const auto step = [&](const Node& node, const Values& operands) {
      if (node.op->name() == "add" && splat_of(operands[1]) == Scalar::from_double(f64, 1)) {
        builder.add(std::make_shared<Print>(""), {});
      }
      const auto region = [&](const GraphPtr& inner) { return to_region(counted(*inner)); };
      return builder.add(node.op->with_regions(mapped(node.op->regions(), region)), operands);
    };
    return builder.finish(walk(graph, builder.inputs(ir::types_of(graph, graph.inputs)), step));
  };
  testing::internal::CaptureStderr();
  const Tensors sum =
      interpret(counted(loops), Tensors{Tensor::of(Scalar::from_int(i64, steps)), tensor(one, {0}), tensor(one, {0})});
  const std::string lines = testing::internal::GetCapturedStderr();
  EXPECT_EQ(sum[0].at(0).to_double(), steps * (steps - 1) / 2);
  return std::ssize(lines);
}

TEST(Sweeps, RepeatNothingInTheWindowAndHalfTheStepsForEachDoublingBeyondIt) {
  EXPECT_EQ(forward_steps(16, 16), 16);
  EXPECT_EQ(forward_steps(32, 16), 32 + 16);
  EXPECT_EQ(forward_steps(1024, 16), 1024 + 6 * 512);
}

}  // namespace
}  // namespace cotan::test
