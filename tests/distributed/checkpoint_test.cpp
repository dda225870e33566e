#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "distributed/job.h"

namespace cotan::test {
namespace {

using testing::HasSubstr;

/// Each rank has its own path, as on machines that share no disk.
class Checkpoint : public Job {
 protected:
  void TearDown() override { std::filesystem::remove(path); }

  const std::string path = testing::TempDir() + "cotan-rank-" + std::to_string(::getpid()) + ".safetensors";
  const nn::TrainState fresh = state_for(linear_loss, optimizer, bf16);
};

TEST_F(Checkpoint, WithoutAFileARunStartsAfresh) { expect_identical(distributed::resume(ranks, path, fresh), fresh); }

TEST_F(Checkpoint, EveryRankResumesFromTheFileOfTheFirst) {
  nn::TrainState state = fresh;
  distributed::data_parallel(ranks, linear_loss, optimizer, interpreted(4))(state, rows(8, bf16));
  distributed::save_checkpoint(ranks, path, state);
  EXPECT_EQ(std::filesystem::exists(path), ranks.rank() == 0);
  expect_identical(distributed::resume(ranks, path, fresh), state);
}

TEST_F(Checkpoint, TroubleWithTheFileReachesEveryRank) {
  EXPECT_THAT(error_of([&] { distributed::save_checkpoint(ranks, path + "/none", fresh); }), HasSubstr("cannot write"));
  distributed::save_checkpoint(ranks, path, state_for(linear_loss, optimizer, f32));
  EXPECT_THAT(error_of([&] { distributed::resume(ranks, path, fresh); }), HasSubstr("but should be bf16[3]"));
  std::ofstream(path) << "not a checkpoint";
  EXPECT_THAT(error_of([&] { distributed::resume(ranks, path, fresh); }), HasSubstr(".safetensors"));
}

TEST_F(Checkpoint, StatesThatHaveComeApartAreNotSaved) {
  if (ranks.size() == 1) GTEST_SKIP() << "one rank cannot disagree";
  nn::TrainState state = fresh;
  if (is_last()) state.key = random::key(9);
  EXPECT_THAT(error_of([&] { distributed::save_checkpoint(ranks, path, state); }),
              HasSubstr("distributed::save_checkpoint: the ranks disagree on the values of the state"));
  EXPECT_FALSE(std::filesystem::exists(path));
}

}  // namespace
}  // namespace cotan::test
