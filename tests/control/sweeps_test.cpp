// The static-memory form of a Sweeps against its growing tape.
#include "control/sweeps.h"

#include <gmock/gmock.h>

#include "control/print.h"
#include "control/tapes.h"
#include "graph/walk.h"
#include "interpret/interpret.h"
#include "ops/support.h"
#include "support/graphs.h"
#include "support/op_cases.h"
#include "support/random_program.h"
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

/// `graph` with an empty line printed wherever an f64 has 1 added to it.
Graph with_increments_printed(const Graph& graph) {
  Builder builder;
  const auto step = [&](const Node& node, const Values& operands) {
    if (node.op->name() == "add" && splat_of(operands[1]) == Scalar::from_double(f64, 1)) {
      builder.add(std::make_shared<Print>(""), {});
    }
    const auto inner = [](const GraphPtr& region) { return to_region(with_increments_printed(*region)); };
    return builder.add(node.op->with_regions(mapped(node.op->regions(), inner)), operands);
  };
  return builder.finish(walk(graph, builder.inputs(ir::types_of(graph, graph.inputs)), step));
}

/// How many steps forwards the gradient of a loop takes, with a window and a tape of so many steps.
int64_t forward_steps(int steps, int window, int tape) {
  const Type one{f64, {}};
  // It counts up to a limit, and sums the counts times a weight.
  const Graph loop = trace({one, one}, [&](const Values& x) {
    const Values zero(2, full_like(x[0], 0));
    return sublist(while_loop(
                       x, zero, [](const Values& s) { return less(s[2], s[1]); },
                       [](const Values& s) { return Values{s[2] + 1, s[3] + s[0] * s[2]}; }),
                   1);
  });
  const Graph graph = expanded(keep_tapes(gradient(loop, {true, false}), 8 * tape), 8 * window);
  testing::internal::CaptureStderr();
  const Tensors slope =
      interpret(with_increments_printed(graph), Tensors{tensor(one, {3}), tensor(one, {1.0 * steps})});
  const std::string lines = testing::internal::GetCapturedStderr();
  EXPECT_EQ(slope[0].at(0).to_double(), steps * (steps - 1) / 2);
  return std::ssize(lines);
}

TEST(Sweeps, RunTheLoopOnceMoreAndHalfOfItForEachDoublingBeyondTheWindow) {
  EXPECT_EQ(forward_steps(16, 16, 0), 2 * 16);
  EXPECT_EQ(forward_steps(32, 16, 0), 2 * 32 + 16);
  EXPECT_EQ(forward_steps(1024, 16, 0), 2 * 1024 + 6 * 512);
}

TEST(Tapes, SpareALoopThatFitsItsSecondRun) {
  EXPECT_EQ(forward_steps(8, 16, 8), 8);
  EXPECT_EQ(forward_steps(9, 16, 8), 2 * 9);
}

TEST(Tapes, KeepTheBitsOfEveryCaseAndOfRandomPrograms) {
  const auto expect_same = [](const Graph& graph, const Tensors& inputs) {
    for (const int64_t tape_bytes : {64, 4096}) {
      EXPECT_EQ(first_difference(interpret(graph, inputs), interpret(keep_tapes(graph, tape_bytes), inputs)), "");
    }
  };
  for (const OpCase& op_case : control_cases()) {
    SCOPED_TRACE(op_case);
    const Graph first = differentiated(op_case.graph());
    for (const Graph& graph : {first, differentiated(first), vmap(first, floats(first, first.inputs), 2)}) {
      for (const int seed : {1, 2, 3}) expect_same(graph, sample_inputs(ir::types_of(graph, graph.inputs), seed));
    }
  }
  for (uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const auto [graph, inputs] = random_program(seed, {.max_elements = 16});
    expect_same(differentiated(graph), inputs);
  }
}

}  // namespace
}  // namespace cotan::test
