// Under Fast, whole programs stay within the envelope that is estimated for them.
#include "backend/envelope.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/complex.h"
#include "base/lists.h"
#include "interpret/interpret.h"
#include "plan/passes.h"
#include "support/harness.h"
#include "support/random_data.h"
#include "support/random_program.h"

namespace cotan::test {
namespace {

/// Returns how many elements moved within a finite bound.
int expect_within(const Tensor& exact, const Tensor& fast, const Tensor& bound) {
  if (is_complex(exact.type.dtype)) {
    return expect_within(part_of(exact, Part::real), part_of(fast, Part::real), bound) +
           expect_within(part_of(exact, Part::imag), part_of(fast, Part::imag), bound);
  }
  int moved = 0;
  for (int64_t i = 0; i < exact.type.size(); ++i) {
    const double a = exact.at(i).to_double();
    const double b = fast.at(i).to_double();
    if (a == b || (std::isnan(a) && std::isnan(b)) || std::isinf(bound.at(i).to_double())) continue;
    EXPECT_LE(std::abs(a - b), bound.at(i).to_double()) << "element " << i << " is " << b << ", not " << a;
    ++moved;
  }
  return moved;
}

TEST(Envelope, HoldsForRandomPrograms) {
  int moved = 0;
  const uint64_t first = uint64_t{100'000} * GTEST_FLAG_GET(random_seed);
  for (uint64_t seed = first; seed < first + 400; ++seed) {
    SCOPED_TRACE(seed);
    const ir::Graph graph = random_program(seed, {.max_elements = 400, .max_ops = 6, .vmap = false}).graph;
    const std::string text = to_string(graph);
    if (text.find("contract") == std::string::npos && text == to_string(plan::fuse_multiply_adds(graph))) continue;
    Random random(seed);
    const ir::Tensors inputs =
        mapped(ir::types_of(graph, graph.inputs), [&](const Type& type) { return random_tensor(random, type, false); });
    const ir::Tensors exact = interpret(graph, inputs);
    const ir::Tensors fast = run_compiled(graph, inputs, machines()[0].machine, {.backend = "blas", .fast = true});
    if (first_difference(exact, fast).empty()) continue;
    const ir::Tensors bounds = backend::estimate_envelope(graph, inputs);
    for (std::size_t i = 0; i < exact.size(); ++i) moved += expect_within(exact[i], fast[i], bounds[i]);
  }
  EXPECT_GT(moved, 50);
}

}  // namespace
}  // namespace cotan::test
