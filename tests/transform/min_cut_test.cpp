#include "transform/min_cut.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "support/random_data.h"

namespace cotan::test {
namespace {

using ir::Network;

TEST(MinCut, CostsAsLittleAsTheBestOfAllPartitions) {
  constexpr int kVertices = 8;
  Random random(1);  // NOLINT(bugprone-random-generator-seed): a run must repeat.
  for (int trial = 0; trial < 200; ++trial) {
    Network network(kVertices);
    std::vector<std::array<int64_t, 3>> edges(20);
    for (auto& [from, to, cost] : edges) {
      from = random_integer(random, 0, kVertices - 1);
      to = random_integer(random, 0, kVertices - 1);
      cost = random_integer(random, 0, 9);
      network.add_edge(static_cast<int>(from), static_cast<int>(to), cost);
    }
    const auto cost_of = [&](unsigned with_sink) {
      int64_t total = 0;
      for (const auto& [from, to, cost] : edges) total += (~with_sink >> from & with_sink >> to & 1U) != 0 ? cost : 0;
      return total;
    };
    int64_t best = INT64_MAX;
    for (unsigned others = 0; others < 1U << (kVertices - 2); ++others) best = std::min(best, cost_of(others << 2 | 2));
    const std::vector<bool> cut = network.cut();
    unsigned found = 0;
    for (int v = 0; v < kVertices; ++v) found |= cut[v] ? 1U << v : 0;
    ASSERT_EQ(found & 3, 1U << Network::kSink);
    ASSERT_EQ(cost_of(found), best);
  }
}

}  // namespace
}  // namespace cotan::test
