// What the tests share. Each runs on every rank, so none may return early on some ranks only.
#pragma once

#include <cotan/distributed.h>
#include <cotan/nn.h>
#include <gmock/gmock.h>

#include "support/arrays.h"

namespace cotan::test {

/// Compiling on every rank would take most of the tests' time.
inline distributed::DataParallelOptions interpreted(int shards) { return {shards, {.backend = "interpreter"}}; }

inline Array linear_loss(const nn::Scope& scope, const Array& x) { return mean(square(nn::Linear{3}(scope, x))); }

inline Array rows(std::int64_t count, DType dtype = f32) { return astype(random_array({count, 5}, 1), dtype); }

template <class Loss>
nn::TrainState state_for(const Loss& loss, const nn::Optimizer& optimizer, DType dtype = f32) {
  return nn::train_state(nn::init(random::key(0), dtype, loss, rows(2, dtype)), optimizer, random::key(1));
}

template <class Tree>
void expect_identical(const Tree& actual, const Tree& expected) {
  const Arrays a = leaves(actual), b = leaves(expected);
  ASSERT_EQ(a.size(), b.size());
  for (std::size_t i = 0; i < a.size(); ++i) EXPECT_TRUE(identical(a[i], b[i])) << "leaf " << i;
}

class Job : public testing::Test {
 protected:
  bool is_last() const { return ranks.rank() == ranks.size() - 1; }
  std::string last_rank() const { return "rank " + std::to_string(ranks.size() - 1); }

  const distributed::Communicator ranks = distributed::Communicator::world();
  const nn::Optimizer optimizer = nn::sgd(0.1, {.momentum = 0.9});
};

class SeveralRanks : public Job {
 protected:
  void SetUp() override {
    if (ranks.size() == 1) GTEST_SKIP() << "one rank cannot disagree";
  }
};

}  // namespace cotan::test
