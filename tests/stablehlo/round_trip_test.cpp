// Export and then import gives the same bits.
#include <gtest/gtest.h>

#include "base/lists.h"
#include "interpret/interpret.h"
#include "stablehlo/stablehlo.h"
#include "support/graphs.h"
#include "support/op_cases.h"
#include "support/random_program.h"

namespace cotan::test {
namespace {

void expect_same_bits(const ir::Graph& graph, const ir::Tensors& inputs) {
  const std::string text = stablehlo::export_graph(graph);
  ir::Graph restored;
  ASSERT_NO_THROW(restored = stablehlo::import_graph(text, "exported")) << text;
  verify(restored);
  ASSERT_EQ(first_difference(interpret(graph, inputs), interpret(restored, inputs)), "") << to_string(graph);
}

TEST(RoundTrip, KeepsTheBitsOfEveryOpCaseAndItsGradient) {
  for (const DType real : {f32, f64}) {
    for (const OpCase& op_case : op_cases(real)) {
      SCOPED_TRACE(op_case.name);
      const ir::Graph graph = op_case.graph();
      const ir::Tensors inputs = sample_inputs(op_case.inputs, 1);
      expect_same_bits(graph, inputs);
      if (contains(floats(graph, graph.outputs), true))
        expect_same_bits(gradient(graph, floats(graph, graph.inputs)), inputs);
    }
  }
}

TEST(RoundTrip, KeepsTheBitsOfRandomPrograms) {
  for (uint64_t seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    const RandomProgram program = random_program(seed, {.max_elements = 600, .halves = seed % 4 == 0});
    ASSERT_NO_FATAL_FAILURE(expect_same_bits(program.graph, program.inputs));
  }
}

}  // namespace
}  // namespace cotan::test
