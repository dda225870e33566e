// The derivatives of the large workloads never hold an array with an element for every point and component.
#include <gtest/gtest.h>

#include "array/array_data.h"
#include "array/program_data.h"
#include "gradbench/evals/eval.h"
#include "plan/plan.h"

namespace gradbench {
namespace {

/// Plans depend on the widths of vectors and caches, so these span what processors have, whatever this one is.
std::vector<ct::plan::Target> processors() {
  std::vector<ct::plan::Target> targets;
  for (const auto& [bytes, registers] : {std::pair{16, 32}, {32, 16}, {64, 32}}) {
    for (const auto& [l1, l2] : {std::pair{32, 256}, {32, 512}, {32, 1024}, {48, 1280}, {48, 2048}, {64, 2048}}) {
      for (const int threads : {1, 2}) {
        targets.push_back({.vector_bytes = bytes,
                           .vector_registers = registers,
                           .l1_bytes = l1 << 10,
                           .l2_bytes = l2 << 10,
                           .threads = threads});
      }
    }
  }
  return targets;
}

void expect_small_arena(const Workload& work) {
  const ct::Program program = work.trace();
  const ct::detail::ProgramData& data = *ct::detail::Access::data(program);
  for (const ct::plan::Target& target : processors()) {
    const ct::plan::Plan plan = ct::plan::make_plan(data.graph, data.strides, target);
    EXPECT_LT(plan.workspace.bytes(), 16'000'000) << "vectors of " << target.vector_bytes << ", L2 of "
                                                  << target.l2_bytes << ", threads " << target.threads << '\n'
                                                  << to_string(plan);
  }
  EXPECT_LT(ct::compile(program, {.threads = 2}).arena_bytes(), 16'000'000);
}

Workload mixture_gradient(std::int64_t k) {
  const Input input{{{"d", 64.0},
                     {"k", static_cast<double>(k)},
                     {"n", 1000.0},
                     {"m", 0.0},
                     {"gamma", 1.0},
                     {"x", ct::zeros({1000, 64})},
                     {"alpha", ct::zeros({k})},
                     {"mu", ct::zeros({k, 64})},
                     {"q", ct::zeros({k, 64})},
                     {"l", ct::zeros({k, 2016})}}};
  return find_workload("gmm", "jacobian", input);
}

TEST(Arena, OfTheMixtureGradientIsUnder16Megabytes) {
  // With few components, the arrays between the two large products fit in any cache.
  for (const std::int64_t k : {30, 100}) expect_small_arena(mixture_gradient(k));
}

TEST(Arena, OfTheNewtonDirectionIsUnder16Megabytes) {
  const Input input{{{"points", ct::zeros({10'000, 16})}, {"centroids", ct::zeros({1000, 16})}}};
  expect_small_arena(find_workload("kmeans", "dir", input));
}

}  // namespace
}  // namespace gradbench
