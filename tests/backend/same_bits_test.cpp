// The Exact promise: the CPU backend gives the interpreter's bits.
//
// Each --gtest_random_seed draws other programs, and `make hunt` draws many more.
#include <gtest/gtest.h>

#include "backend/cpu/cpu.h"
#include "base/lists.h"
#include "interpret/interpret.h"
#include "plan/plan.h"
#include "support/graphs.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/op_cases.h"
#include "support/random_data.h"
#include "transform/vmap.h"

namespace cotan::test {
namespace {

uint64_t first_seed() { return uint64_t{100'000} * GTEST_FLAG_GET(random_seed); }

/// Runs the program on the next few machines, and notes what the planner chose for them. Half of the
/// time, the outputs have random strides.
class Checker {
 public:
  plan::Choices choices{};

  void check(const RandomProgram& program, int machine_count) {
    const ir::Tensors expected = interpret(program.graph, program.inputs);
    for (int i = 0; i < machine_count; ++i) {
      const auto& [name, machine] = machines()[turn_++ % machines().size()];
      SCOPED_TRACE(name);
      const backend::Options options = random_layouts(random_, expected);
      const plan::Plan plan = cpu::make_plan(program.graph, strides_of(program.inputs), machine, options);
      include(choices, plan.choices);
      ASSERT_EQ(first_difference(expected, run_compiled(program.graph, program.inputs, machine, options)), "")
          << to_string(program.graph) << to_string(plan);
    }
  }

 private:
  std::size_t turn_ = 0;
  Random random_{first_seed()};
};

TEST(SameBits, HoldForRandomProgramsThatReachEveryChoiceOfThePlanner) {
  Checker checker;
  for (uint64_t seed = first_seed(); seed < first_seed() + 900; ++seed) {
    SCOPED_TRACE("program " + std::to_string(seed));
    ASSERT_NO_FATAL_FAILURE(checker.check(
        random_program(seed, {.max_elements = seed % 3 == 0 ? 40'000 : 2000, .halves = seed % 5 == 0}), 1));
  }
  for (uint64_t seed = first_seed(); seed < first_seed() + 190; ++seed) {
    SCOPED_TRACE("model " + std::to_string(seed));
    ASSERT_NO_FATAL_FAILURE(checker.check(random_model(seed), 1));
  }
  for (const RandomProgram& program : {large_product(), distant_maps()})
    ASSERT_NO_FATAL_FAILURE(checker.check(program, static_cast<int>(machines().size())));
  for (std::size_t c = 0; c < static_cast<std::size_t>(plan::kFirstGpuChoice); ++c) {
    EXPECT_TRUE(checker.choices[c][0]) << "Choice " << c << " was never declined";
    EXPECT_TRUE(checker.choices[c][1]) << "Choice " << c << " was never taken";
  }
}

TEST(SameBits, HoldForEveryOpCaseAndItsGradient) {
  Checker checker;
  for (const DType real : {f32, f64}) {
    for (const OpCase& op_case : op_cases(real)) {
      SCOPED_TRACE(op_case.name);
      const ir::Graph graph = op_case.graph();
      const ir::Tensors inputs = sample_inputs(op_case.inputs, 1);
      checker.check({graph, inputs}, 1);
      if (contains(floats(graph, graph.outputs), true))
        checker.check({gradient(graph, floats(graph, graph.inputs)), inputs}, 1);
    }
  }
}

TEST(SameBits, HoldWhenOutputsOverwriteInputs) {
  int donated = 0;
  for (uint64_t seed = first_seed(); seed < first_seed() + 400; ++seed) {
    SCOPED_TRACE(seed);
    const auto [graph, given] =
        seed % 20 == 1 ? random_model(seed / 20 + 1) : random_program(seed, {.max_elements = 2000});
    const Donation donation(graph, given, seed);
    if (!donation.has_donor()) continue;
    ++donated;
    const cpu::Machine& machine = machines()[seed % machines().size()].machine;
    ASSERT_EQ(donation.difference(*cpu::compile(graph, strides_of(donation.inputs), machine, donation.options)), "")
        << to_string(graph);
  }
  EXPECT_GT(donated, 100);
}

TEST(SameBits, HoldForAShortRowThatIsRepeated) {
  Random random(first_seed());
  for (const auto& [rows, length] : {std::pair{15, 4}, {9, 4}, {23, 3}}) {
    const ir::Tensors inputs{random_tensor(random, {f64, {length}}, false)};
    const Shape shape{rows, length};
    const ir::Graph graph =
        trace(types_of(inputs), [&](const ir::Values& x) { return ir::Values{ir::broadcast(x[0], shape, {1})}; });
    for (const auto& [name, machine] : machines())
      ASSERT_EQ(first_difference(interpret(graph, inputs), run_compiled(graph, inputs, machine)), "") << name;
  }
}

TEST(SameBits, HoldBetweenARowAloneAndTheSameRowInABatch) {
  for (uint64_t seed = first_seed(); seed < first_seed() + 80; ++seed) {
    SCOPED_TRACE(seed);
    const ir::Graph graph = random_program(seed, {.max_elements = 600, .max_ops = 6, .vmap = false}).graph;
    const cpu::Machine& machine = machines()[seed % machines().size()].machine;
    Random random(seed);
    const int64_t rows = one_of(random, std::vector<int64_t>{2, 7, 19, 64});
    const ir::Graph batched = vmap(graph, ir::Mask(graph.inputs.size(), true), rows);
    const ir::Tensors inputs = mapped(ir::types_of(batched, batched.inputs),
                                      [&](const Type& type) { return random_tensor(random, type, true); });
    const auto row = [chosen = random_integer(random, 0, rows - 1)](const Tensor& x) {
      return Tensor{{x.type.dtype, sublist(x.type.shape, 1)},
                    sublist(x.strides, 1),
                    x.data + chosen * x.strides[0] * size_of(x.type.dtype),
                    x.owner};
    };
    ASSERT_EQ(first_difference(run_compiled(graph, mapped(inputs, row), machine),
                               mapped(run_compiled(batched, inputs, machine), row)),
              "");
  }
}

}  // namespace
}  // namespace cotan::test
