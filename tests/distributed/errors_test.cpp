#include <mpi.h>

#include "distributed/job.h"
#include "support/refusals.h"

namespace cotan::test {
namespace {

using distributed::Communicator;
using distributed::data_parallel;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

/// What the first step throws.
template <class Loss, class... Batch>
std::string error_of_step(const Communicator& ranks, const Loss& loss, nn::TrainState state, const Batch&... batch) {
  const nn::Optimizer optimizer = nn::sgd(0.1, {.momentum = 0.9});
  return error_of([&] { data_parallel(ranks, loss, optimizer, interpreted(4))(state, batch...); });
}

auto is_located(const std::string& problem) {
  return AllOf(StartsWith(__FILE__), HasSubstr(": distributed::data_parallel: " + problem));
}

TEST_F(Job, TheShardsMustBeAPowerOfTwo) {
  for (const int shards : {6, 0, -4}) {
    const std::string problem = "distributed::data_parallel: the number of shards must be a power of two";
    EXPECT_REFUSED(data_parallel(ranks, linear_loss, optimizer, {shards}), problem);
  }
}

TEST_F(Job, TheRanksMustBeAPowerOfTwo) {
  if (ranks.size() < 4) GTEST_SKIP() << "it needs three ranks of four";
  MPI_Comm three = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, ranks.rank() < 3 ? 0 : MPI_UNDEFINED, 0, &three);
  const auto start = [&] { data_parallel(Communicator::from_handle(MPI_Comm_c2f(three)), linear_loss, optimizer); };
  EXPECT_THAT(error_of(start),
              HasSubstr(ranks.rank() < 3 ? "ranks must be a power of two, not 3" : "is the handle of no communicator"));
  if (three != MPI_COMM_NULL) MPI_Comm_free(&three);
}

TEST_F(SeveralRanks, MustNotOutnumberTheShards) {
  EXPECT_THAT(error_of([&] { data_parallel(ranks, linear_loss, optimizer, {1}); }), HasSubstr(" shards, not 1"));
}

TEST_F(Job, ABatchMustDivide) {
  const nn::TrainState state = state_for(linear_loss, optimizer);
  EXPECT_THAT(error_of_step(ranks, linear_loss, state, rows(6)),
              is_located("a batch of 6 rows does not divide into 4 shards: (f32[6,5])"));
  const auto loss = [](const nn::Scope& scope, const Array& x, const Array& /*y*/) { return linear_loss(scope, x); };
  EXPECT_THAT(error_of_step(ranks, loss, state, rows(8), rows(4)), HasSubstr("differ: (f32[8,5], f32[4,5])"));
}

TEST_F(Job, TheResultsMustBeScalars) {
  const nn::TrainState state = state_for(linear_loss, optimizer);
  const auto unreduced = [](const nn::Scope& /*scope*/, const Array& x) { return x; };
  EXPECT_THAT(error_of_step(ranks, unreduced, state, rows(8)),
              is_located("the loss must be a float scalar, not f32[2,5]"));
  const auto with_rows = [](const nn::Scope& scope, const Array& x) { return std::pair(linear_loss(scope, x), x); };
  EXPECT_THAT(error_of_step(ranks, with_rows, state, rows(8)), is_located("result 1 of the loss is f32[2,5]"));
}

TEST_F(Job, AStepCannotBeTraced) {
  const auto step = data_parallel(ranks, linear_loss, optimizer, interpreted(4));
  nn::TrainState state = state_for(linear_loss, optimizer);
  EXPECT_THAT(error_of([&] { trace([&](const Array& x) { return step(state, x); }, rows(8)); }),
              is_located("a step communicates"));
}

TEST_F(SeveralRanks, MustAgreeOnTheShards) {
  EXPECT_THAT(error_of([&] { data_parallel(ranks, linear_loss, optimizer, {is_last() ? 1 : 8}); }),
              is_located("the ranks disagree on the number of shards: rank 0 has 8, but " + last_rank() + " has 1"));
}

TEST_F(SeveralRanks, MustAgreeOnEveryConstantOfTheLoss) {
  const Array table = where(arange(5000) == 2500, is_last() ? 2.0F : 1.0F, ones({5000}, f32));
  const auto loss = [&](const nn::Scope& scope, const Array& x) { return mean(linear_loss(scope, x) * table); };
  EXPECT_THAT(error_of_step(ranks, loss, state_for(linear_loss, optimizer), rows(8)),
              is_located("the ranks disagree on the program of the loss"));
}

TEST_F(SeveralRanks, MustAgreeOnTheOptimiser) {
  const nn::Optimizer own = nn::sgd(is_last() ? 0.1 : 0.2);
  nn::TrainState state = state_for(linear_loss, own);
  EXPECT_THAT(error_of([&] { data_parallel(ranks, linear_loss, own, interpreted(4))(state, rows(8)); }),
              is_located("the ranks disagree on the program of the optimiser"));
}

TEST_F(SeveralRanks, MustAgreeOnTheInitialState) {
  nn::TrainState state = state_for(linear_loss, optimizer);
  if (is_last()) state.variables.parameters["bias"] *= -1;
  EXPECT_THAT(error_of_step(ranks, linear_loss, state, rows(8)),
              is_located("the ranks disagree on the values of the state"));
  if (is_last()) state.variables.buffers["extra"] = zeros({2});
  EXPECT_THAT(error_of_step(ranks, linear_loss, state, rows(8)),
              is_located("the ranks disagree on the names, types and shapes of the state"));
}

TEST_F(SeveralRanks, ThatDisagreeInMidRunKeepTheirStateAndCanGoOn) {
  const auto step = data_parallel(ranks, linear_loss, optimizer, interpreted(4));
  nn::TrainState state = state_for(linear_loss, optimizer), stale = state;
  step(state, rows(8));
  nn::TrainState expected = state;
  EXPECT_THAT(error_of([&] { step(state, rows(is_last() ? 12 : 8)); }),
              HasSubstr("the batch: rank 0 has (f32[8,5]), but " + last_rank() + " has (f32[12,5])"));
  EXPECT_THAT(error_of([&] { step(is_last() ? stale : state, rows(8)); }),
              HasSubstr("the number of steps taken: rank 0 has 1, but " + last_rank() + " has 0"));
  expect_identical(step(state, rows(12)), step(expected, rows(12)));
  expect_identical(state, expected);
}

TEST_F(SeveralRanks, AllHearOfOneThatThrowsWhileTracing) {
  const auto loss = [&](const nn::Scope& scope, const Array& x) {
    if (is_last()) throw std::out_of_range("no such layer");
    return linear_loss(scope, x);
  };
  EXPECT_THAT(error_of_step(ranks, loss, state_for(linear_loss, optimizer), rows(8)),
              is_located(last_rank() + " failed: no such layer"));
}

TEST_F(SeveralRanks, MustMakeTheSameCall) {
  const auto step = data_parallel(ranks, linear_loss, optimizer, interpreted(4));
  nn::TrainState state = state_for(linear_loss, optimizer);
  EXPECT_THAT(
      error_of([&] { is_last() ? distributed::save_checkpoint(ranks, "", state) : void(step(state, rows(8))); }),
      HasSubstr("rank 0 has data_parallel, but " + last_rank() + " has save_checkpoint"));
}

TEST_F(SeveralRanks, DoNotWaitForOneThatHasLeft) {
  const auto step =
      data_parallel(Communicator::from_handle(MPI_Comm_c2f(MPI_COMM_WORLD)), linear_loss, optimizer, interpreted(4));
  nn::TrainState state = state_for(linear_loss, optimizer);
  step(state, rows(8));
  if (is_last()) return;
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT(error_of([&] { step(state, rows(8)); }), is_located(last_rank() + " has left"));
  }
}

}  // namespace
}  // namespace cotan::test
