// The shrinker that the hunt for miscompiles uses.
#include "support/shrink.h"

#include <gtest/gtest.h>

#include "interpret/interpret.h"
#include "ops/ops.h"
#include "support/graphs.h"

namespace cotan::test {
namespace {

TEST(Shrinking, LeavesTheFaultyNodeWithTheValuesThatItMet) {
  const ir::Graph graph = trace({{f64, {2}}, {f64, {2}}}, [](const ir::Values& x) {
    const ir::Value product = x[0] * x[1];
    return ir::Values{x[0] - x[1], product / (x[1] + x[1]) - x[0]};
  });
  const auto divides = [](const RandomProgram& program) { return !find_nodes(program.graph, "divide").empty(); };
  const RandomProgram small = shrink({graph, {tensor({f64, {2}}, {3, 8}), tensor({f64, {2}}, {1, 2})}}, divides);
  verify(small.graph);
  EXPECT_EQ(small.graph.nodes.size(), 1);
  EXPECT_EQ(small.inputs.size(), 2);
  EXPECT_EQ(doubles(interpret(small.graph, small.inputs).at(0)), (std::vector{1.5, 4.0}));
}

}  // namespace
}  // namespace cotan::test
