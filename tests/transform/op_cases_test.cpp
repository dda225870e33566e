// Every op case through every transform: derivatives against finite differences, and vmap against a loop.
#include "support/op_cases.h"

#include <gtest/gtest.h>

#include "base/complex.h"
#include "base/lists.h"
#include "interpret/interpret.h"
#include "support/graphs.h"
#include "transform/jvp.h"
#include "transform/vjp.h"
#include "transform/vmap.h"

namespace cotan::test {
namespace {

using namespace ir;

Graph checked(Graph graph) {
  verify(graph);
  EXPECT_EQ(to_string(remove_dead_nodes(graph)), to_string(graph)) << "a transform left dead nodes";
  return graph;
}

Tensors samples(const Graph& graph, const std::vector<ValueId>& values, uint64_t seed) {
  return sample_inputs(ir::types_of(graph, values), seed);
}

std::vector<double> flattened(const Tensors& tensors) {
  std::vector<double> all;
  for (const Tensor& x : tensors) all = joined(all, doubles(x));
  return all;
}

double dot(const Tensors& a, const Tensors& b) {
  const std::vector<double> left = flattened(a);
  return std::inner_product(left.begin(), left.end(), flattened(b).begin(), 0.0);
}

/// `inputs`, with those in `wrt` moved by `step` times their `direction`.
Tensors moved(Tensors inputs, const Mask& wrt, const Tensors& direction, double step) {
  auto along = direction.begin();
  for (const int i : filtered(range(0, wrt.size()), wrt)) {
    const std::vector<double> x = doubles(inputs[i]);
    const std::vector<double> dx = doubles(*along++);
    inputs[i] = make_tensor(inputs[i].type, [&](int64_t k) { return Scalar::from_double(f64, x[k] + step * dx[k]); });
  }
  return inputs;
}

/// Forward mode must match central differences, and reverse mode must be its adjoint. Both keep the primal bits.
void check_derivatives(const Graph& graph, const Mask& wrt, uint64_t seed) {
  constexpr double kStep = 1e-6;
  const Mask of = floats(graph, graph.outputs);
  const Tensors inputs = samples(graph, graph.inputs, seed);
  const Tensors direction = samples(graph, filtered(graph.inputs, wrt), seed + 100);
  const Tensors weights = samples(graph, filtered(graph.outputs, of), seed + 200);

  const Tensors outputs = interpret(graph, inputs);
  const Tensors forward = interpret(checked(jvp(graph, wrt)), joined(inputs, direction));
  const Tensors reverse = interpret(checked(vjp(graph, wrt, of)), joined(inputs, weights));
  EXPECT_EQ(first_difference(outputs, sublist(forward, 0, of.size())), "");
  EXPECT_EQ(first_difference(outputs, sublist(reverse, 0, of.size())), "");

  const Tensors tangents = filtered(sublist(forward, of.size()), of);
  const auto at = [&](double step) {
    return flattened(filtered(interpret(graph, moved(inputs, wrt, direction, step)), of));
  };
  const std::vector<double> above = at(kStep);
  const std::vector<double> below = at(-kStep);
  const std::vector<double> slopes = flattened(tangents);
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    ASSERT_NEAR(slopes[i], (above[i] - below[i]) / (2 * kStep), 1e-6 * (1 + std::abs(slopes[i]))) << "element " << i;
  }
  const double expected = dot(tangents, weights);
  EXPECT_NEAR(dot(sublist(reverse, of.size()), direction), expected, 1e-11 * (1 + std::abs(expected)));
}

/// Every way to choose some of the `allowed` flags.
std::vector<Mask> subsets(const Mask& allowed) {
  std::vector<Mask> all{Mask(allowed.size())};
  for (const int i : filtered(range(0, allowed.size()), allowed)) {
    for (Mask mask : std::vector(all)) {
      mask[i] = true;
      all.push_back(mask);
    }
  }
  return all;
}

void check_vmap(const Graph& graph, const Mask& batched, int64_t size) {
  const Graph mapped_graph = checked(vmap(graph, batched, size));
  const Tensors inputs = samples(mapped_graph, mapped_graph.inputs, size);
  EXPECT_EQ(first_difference(loop_over_lanes(graph, batched, size, inputs), interpret(mapped_graph, inputs)), "")
      << to_string(mapped_graph);
}

std::vector<OpCase> smooth_cases() {
  std::vector<OpCase> cases = op_cases();
  std::erase_if(cases, [](const OpCase& c) {
    return !c.smooth || !contains(mapped(c.inputs, [](const Type& t) { return part_type(t.dtype); }), f64);
  });
  return cases;
}

class Derivative : public testing::TestWithParam<OpCase> {};
class Vmap : public testing::TestWithParam<OpCase> {};
INSTANTIATE_TEST_SUITE_P(OpCases, Derivative, testing::ValuesIn(smooth_cases()), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(OpCases, Vmap, testing::ValuesIn(op_cases()), testing::PrintToStringParamName());

TEST_P(Derivative, MatchesFiniteDifferencesForEveryChoiceOfInputs) {
  const Graph graph = GetParam().graph();
  for (const Mask& wrt : subsets(floats(graph, graph.inputs))) {
    for (const uint64_t seed : {1, 2, 3}) check_derivatives(graph, wrt, seed);
  }
}

TEST_P(Derivative, MatchesFiniteDifferencesToSecondOrderInAllFourModes) {
  const Graph graph = GetParam().graph();
  for (const Mask& wrt : subsets(floats(graph, graph.inputs))) {
    for (const Graph& first : {jvp(graph, wrt), vjp(graph, wrt)})
      check_derivatives(first, floats(first, first.inputs), 4);
  }
}

TEST_P(Derivative, MatchesFiniteDifferencesThroughVmap) {
  const Graph graph = GetParam().graph();
  for (const Mask& batched : subsets(Mask(graph.inputs.size(), true))) {
    check_derivatives(vmap(graph, batched, 2), floats(graph, graph.inputs), 5);
  }
}

TEST_P(Vmap, HasTheBitsOfALoopForEveryMixOfBatchedInputs) {
  const Graph graph = GetParam().graph();
  for (const Mask& batched : subsets(Mask(graph.inputs.size(), true))) {
    for (const int64_t size : {0, 1, 3, 7}) check_vmap(graph, batched, size);
  }
}

TEST_P(Vmap, NestsInItself) {
  const Graph graph = GetParam().graph();
  for (Mask batched : subsets(Mask(graph.inputs.size(), true))) {
    const Graph inner = vmap(graph, batched, 2);
    check_vmap(inner, batched, 3);
    batched.flip();
    check_vmap(inner, batched, 3);
  }
}

TEST_P(Vmap, OfTheGradientHasTheBitsOfALoop) {
  const Graph graph = GetParam().graph();
  const Graph reverse = vjp(graph, floats(graph, graph.inputs));
  for (std::size_t i = 0; i < reverse.inputs.size(); ++i) {
    Mask batched(reverse.inputs.size());
    batched[i] = true;
    check_vmap(reverse, batched, 3);
  }
}

}  // namespace
}  // namespace cotan::test
