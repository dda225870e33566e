// The derivatives of the large workloads never hold an array with an element for every point and component.
#include <gtest/gtest.h>

#include "gradbench/evals/eval.h"

namespace gradbench {
namespace {

void expect_small_arena(const Workload& work) {
  for (const int threads : {1, 2}) EXPECT_LT(ct::compile(work.trace(), {.threads = threads}).arena_bytes(), 16'000'000);
}

TEST(Arena, OfTheMixtureGradientIsUnder16Megabytes) {
  const Input input{{{"d", 64.0},
                     {"k", 100.0},
                     {"n", 1000.0},
                     {"m", 0.0},
                     {"gamma", 1.0},
                     {"x", ct::zeros({1000, 64})},
                     {"alpha", ct::zeros({100})},
                     {"mu", ct::zeros({100, 64})},
                     {"q", ct::zeros({100, 64})},
                     {"l", ct::zeros({100, 2016})}}};
  expect_small_arena(find_workload("gmm", "jacobian", input));
}

TEST(Arena, OfTheNewtonDirectionIsUnder16Megabytes) {
  const Input input{{{"points", ct::zeros({10'000, 16})}, {"centroids", ct::zeros({1000, 16})}}};
  expect_small_arena(find_workload("kmeans", "dir", input));
}

}  // namespace
}  // namespace gradbench
