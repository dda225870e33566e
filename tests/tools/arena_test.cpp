// The derivatives of the large workloads never hold an array with an element for every point and component.
#include <gtest/gtest.h>

#include "gradbench/evals/eval.h"

namespace gradbench {
namespace {

void expect_small_arena(const Workload& work) {
  for (const int threads : {1, 2}) EXPECT_LT(ct::compile(work.trace(), {.threads = threads}).arena_bytes(), 16'000'000);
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
