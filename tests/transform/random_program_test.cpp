// The transforms on random programs, and the reach of the generator itself.
#include "support/random_program.h"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "base/lists.h"
#include "control/scan.h"
#include "interpret/interpret.h"
#include "ops/elementwise.h"
#include "support/graphs.h"
#include "support/random_data.h"
#include "transform/jvp.h"
#include "transform/vjp.h"
#include "transform/vmap.h"

namespace cotan::test {
namespace {

using namespace ir;

constexpr RandomOptions kSmall{.max_elements = 64};

Tensors random_values(Random& random, const Graph& graph, const std::vector<ValueId>& values) {
  return mapped(ir::types_of(graph, values), [&](const Type& type) { return random_tensor(random, type, false); });
}

/// The sum of the products of corresponding elements, and the sum of their sizes.
std::pair<double, double> dot(const Tensors& a, const Tensors& b) {
  double sum = 0;
  double size = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    const std::vector<double> left = doubles(a[k]);
    const std::vector<double> right = doubles(b[k]);
    for (std::size_t i = 0; i < left.size(); ++i) {
      const double term = left[i] * right[i];
      sum += term;
      size += std::abs(term);
    }
  }
  return {sum, size};
}

/// Its inputs, and every float that it computes outside regions.
Tensors float_values(Graph graph, const Tensors& inputs) {
  const std::vector<ValueId> all = range(0, graph.types.size());
  graph.outputs = filtered(all, floats(graph, all));
  return joined(inputs, interpret(graph, inputs));
}

TEST(RandomPrograms, VerifyAndDoNotDependOnTheLayoutOfTheirInputs) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const auto [graph, inputs] = random_program(seed, {.max_elements = 1024});
    verify(graph);
    const Tensors copies = mapped(inputs, [](const Tensor& x) { return x.copy(); });
    ASSERT_EQ(first_difference(interpret(graph, copies), interpret(graph, inputs)), "") << "seed " << seed;
    ASSERT_EQ(first_difference(copies, inputs), "") << "seed " << seed << " changed its inputs";
  }
}

TEST(RandomPrograms, HaveTheSameBitsAloneAsInABatch) {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    const Graph graph = random_program(seed, kSmall).graph;
    Random random(seed);
    const Mask batched = mapped(graph.inputs, [&](ValueId) { return one_in(random, 2); });
    const Graph lanes = vmap(graph, batched, 3);
    verify(lanes);
    const Tensors inputs = random_values(random, lanes, lanes.inputs);
    ASSERT_EQ(first_difference(loop_over_lanes(graph, batched, 3, inputs), interpret(lanes, inputs)), "")
        << "seed " << seed;
  }
}

TEST(RandomPrograms, KeepTheirBitsUnderDifferentiationAndHaveAdjointModes) {
  int compared = 0;
  for (uint64_t trial = 0; trial < 800; ++trial) {
    SCOPED_TRACE(trial);
    // Each program runs in mixed precision, and again in f64, where rounding cannot hide a wrong rule.
    const bool singles = trial % 2 == 0;
    const auto [graph, inputs] = random_program(trial / 2, {.max_elements = kSmall.max_elements, .singles = singles});
    Random random(trial / 2);
    const Mask wrt = floats(graph, graph.inputs);
    const Mask of = floats(graph, graph.outputs);
    const Tensors direction = random_values(random, graph, filtered(graph.inputs, wrt));
    const Tensors weights = random_values(random, graph, filtered(graph.outputs, of));
    const Tensors outputs = interpret(graph, inputs);
    const Tensors forward = interpret(jvp(graph, wrt), joined(inputs, direction));
    const Tensors reverse = interpret(vjp(graph, wrt, of), joined(inputs, weights));
    ASSERT_EQ(first_difference(outputs, sublist(forward, 0, of.size())), "");
    ASSERT_EQ(first_difference(outputs, sublist(reverse, 0, of.size())), "");

    if (singles) continue;
    const auto [left, left_size] = dot(filtered(sublist(forward, of.size()), of), weights);
    const auto [right, right_size] = dot(sublist(reverse, of.size()), direction);
    // Among huge values, cancellation inside the program leaves nothing to compare.
    const auto moderate = [](const Tensor& x) {
      return std::ranges::all_of(doubles(x), [](double v) { return std::abs(v) < 1e4; });
    };
    if (!std::ranges::all_of(joined(float_values(graph, inputs), forward, reverse), moderate) || left_size == 0)
      continue;
    EXPECT_NEAR(left, right, 1e-9 * (1 + left_size + right_size));
    ++compared;
  }
  EXPECT_GT(compared, 150);
}

void collect_features(const Graph& graph, int depth, std::set<std::string>& seen) {
  for (const Type& type : graph.types) {
    seen.emplace(name_of(type.dtype));
    for (const int64_t extent : type.shape) seen.insert(extent > 16384 ? "huge" : std::to_string(extent));
  }
  for (const Node& node : graph.nodes) {
    seen.emplace(node.op->name());
    if (const auto* scan = node.op->as<Scan>(); scan != nullptr && scan->reverse) seen.insert("reversed");
    for (const GraphPtr& region : node.op->regions()) {
      if (depth > 0) seen.insert("nested");
      collect_features(*region, depth + 1, seen);
    }
  }
}

TEST(RandomPrograms, ReachEveryOpTypeAndThreshold) {
  std::set<std::string> seen;
  for (uint64_t seed = 0; seed < 600; ++seed) {
    collect_features(random_program(seed, {.max_elements = 30000, .gradient = false}).graph, 0, seen);
  }
  for (int opcode = 0; opcode <= static_cast<int>(Opcode::bitcast); ++opcode) {
    EXPECT_TRUE(seen.contains(std::string(name_of(static_cast<Opcode>(opcode))))) << opcode;
  }
  for (const char* feature : {"constant",
                              "iota",
                              "broadcast",
                              "reshape",
                              "transpose",
                              "slice",
                              "pad",
                              "concatenate",
                              "reduce_sum",
                              "reduce_product",
                              "reduce_max",
                              "reduce_min",
                              "reduce_all",
                              "reduce_any",
                              "contract",
                              "gather",
                              "scatter_add",
                              "dynamic_slice",
                              "dynamic_update_slice",
                              "scan",
                              "while",
                              "cond",
                              "checkpoint",
                              "reversed",
                              "nested",
                              "rarely",
                              "exp",
                              "sin",
                              "pow",
                              "bool",
                              "i8",
                              "i16",
                              "i32",
                              "i64",
                              "u8",
                              "u16",
                              "u32",
                              "u64",
                              "f32",
                              "f64",
                              "c64",
                              "c128",
                              "complex",
                              "imag",
                              "complex_multiply",
                              "complex_divide",
                              "complex_contract",
                              "fft",
                              "0",
                              "1",
                              "2",
                              "3",
                              "15",
                              "16",
                              "17",
                              "31",
                              "32",
                              "33",
                              "127",
                              "128",
                              "129",
                              "huge"}) {
    EXPECT_TRUE(seen.contains(feature)) << feature;
  }
}

TEST(RandomPrograms, KeepToTheCapOnElements) {
  for (uint64_t seed = 0; seed < 500; ++seed) {
    for (const Type& type : random_program(seed, {.max_elements = 200, .gradient = false}).graph.types) {
      ASSERT_LE(type.size(), 200) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace cotan::test
