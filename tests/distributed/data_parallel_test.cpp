#include <mpi.h>

#include "distributed/job.h"

namespace {
std::int64_t bytes_given_to_mpi = 0;
}

// MPI's profiling interface lets a program stand in for a function, which gives a count that is not the library's own.
extern "C" int MPI_Sendrecv(const void* sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                            void* recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm,
                            MPI_Status* status) {
  int size = 0;
  MPI_Type_size(sendtype, &size);
  bytes_given_to_mpi += std::int64_t{sendcount} * size;
  return PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype, source, recvtag, comm,
                       status);
}

namespace cotan::test {
namespace {

using distributed::Communicator;
using distributed::data_parallel;

Array noisy_loss(const nn::Scope& scope, const Array& x) {
  const nn::Sequential model{nn::Linear{16}, nn::BatchNorm{}, relu, nn::Dropout{0.25}, nn::Linear{31}};
  return mean(square(model(scope, x) - 1));
}

Arrays balanced_sum(std::span<const Arrays> terms) {
  if (terms.size() == 1) return terms[0];
  const std::size_t half = terms.size() / 2;
  return tree_map(std::plus(), balanced_sum(terms.first(half)), balanced_sum(terms.subspan(half)));
}

/// A step as docs/distributed.md defines it, eagerly and in one process.
Array defined_step(nn::TrainState& state, const nn::Optimizer& optimizer, const Array& x, int shards) {
  const Array keys = random::split(state.key);
  std::vector<Arrays> terms;
  for (const Array& shard : split(x, shards)) {
    const Array key = random::fold_in(keys[1], terms.size());
    const auto objective = [&](const NamedArrays& parameters) {
      const nn::Scope scope = nn::Scope::training(parameters, state.variables.buffers, key);
      const Array loss = noisy_loss(scope, shard);
      return std::pair(loss, scope.buffers());
    };
    const auto [value, gradients] = value_and_grad(objective, has_aux)(state.variables.parameters);
    terms.push_back(tree_map([&](const Array& a) { return a / shards; }, leaves(gradients, value.second, value.first)));
  }
  const auto [means, loss] = with_leaves(std::pair(state.variables, Array()), balanced_sum(terms));
  optimizer.update(state.variables.parameters, state.optimizer, means.parameters);
  state.variables.buffers = means.buffers;
  state.key = keys[0];
  return loss;
}

TEST_F(Job, CompiledStepsHaveTheBitsOfTheDefinition) {
  const auto step = data_parallel(ranks, noisy_loss, optimizer, {.shards = 8});
  nn::TrainState state = state_for(noisy_loss, optimizer), expected = state;
  for (int i = 0; i < 3; ++i) expect_identical(step(state, rows(32)), defined_step(expected, optimizer, rows(32), 8));
  expect_identical(state, expected);
}

TEST_F(Job, EveryFloatTypeAndNumberOfShardsHasTheBitsOfTheDefinition) {
  for (const auto& [dtype, shards] : {std::pair(f16, 4), {bf16, 16}, {f64, 4}}) {
    const auto step = data_parallel(ranks, noisy_loss, optimizer, interpreted(shards));
    nn::TrainState state = state_for(noisy_loss, optimizer, dtype), expected = state;
    const Array x = rows(32, dtype);
    expect_identical(step(state, x), defined_step(expected, optimizer, x, shards));
    expect_identical(state, expected);
  }
}

TEST_F(Job, OneShardOnYourOwnCommunicatorIsTrainStep) {
  const Communicator alone = Communicator::from_handle(MPI_Comm_c2f(MPI_COMM_SELF));
  const auto step = data_parallel(alone, noisy_loss, optimizer, interpreted(1));
  const auto plain = nn::train_step(noisy_loss, optimizer, {.backend = "interpreter"});
  nn::TrainState state = state_for(noisy_loss, optimizer), expected = state;
  for (int i = 0; i < 2; ++i) expect_identical(step(state, rows(6)), plain(expected, rows(6)));
  expect_identical(state, expected);
  EXPECT_EQ(alone.bytes_sent(), 0);
}

TEST_F(Job, TheMeanOfTheShardsGradientsIsThatOfTheBatch) {
  const auto step = data_parallel(ranks, linear_loss, optimizer, interpreted(4));
  const auto plain = nn::train_step(linear_loss, optimizer, {.backend = "interpreter"});
  nn::TrainState state = state_for(linear_loss, optimizer, f64), expected = state;
  for (const int count : {8, 12, 8}) {
    EXPECT_TRUE(close(step(state, rows(count, f64)), plain(expected, rows(count, f64)), 1e-12));
  }
  EXPECT_TRUE(close(state.variables.parameters["weight"], expected.variables.parameters["weight"], 1e-12));
}

TEST_F(Job, ARankSendsLessThanTwiceTheGradient) {
  for (const DType dtype : {f32, bf16}) {
    const auto step = data_parallel(ranks, noisy_loss, optimizer, interpreted(8));
    nn::TrainState state = state_for(noisy_loss, optimizer, dtype);
    const std::int64_t gradient = nn::count_elements(state.variables.parameters) * size_of(dtype);
    for (int i = 0; i < 2; ++i) {
      const std::int64_t counted = ranks.bytes_sent(), given = bytes_given_to_mpi;
      step(state, rows(16, dtype));
      const std::int64_t sent = ranks.bytes_sent() - counted;
      EXPECT_EQ(sent, bytes_given_to_mpi - given);
      EXPECT_GE(sent, 2 * gradient * (ranks.size() - 1) / ranks.size());
      EXPECT_LT(sent, 2 * gradient);
    }
  }
}

TEST_F(Job, ScalarsReachEveryShardAndIntegerResultsAreSummed) {
  const auto loss = [](const nn::Scope& scope, const Array& x, const Array& gain, const Array& ids) {
    return std::tuple(linear_loss(scope, x), astype(gain, f64), sum(ids), sum(x) * gain);
  };
  const auto step = data_parallel(ranks, loss, optimizer, interpreted(4));
  nn::TrainState state = state_for(linear_loss, optimizer);
  const auto [value, gain, total, scaled] = step(state, rows(8), 1.5, arange(8));
  EXPECT_EQ(scaled.dtype(), f32);
  EXPECT_EQ(std::get<3>(step(state, rows(8), array(2.5), 2 * arange(8))).dtype(), f64);
  EXPECT_EQ(gain.item(), 1.5);
  EXPECT_EQ(total.item<int>(), 28);
}

TEST_F(Job, BuffersThatTheLossLeavesAloneKeepTheirValues) {
  nn::TrainState state = state_for(linear_loss, optimizer);
  const NamedArrays buffers{
      {"count", array(7)}, {"empty", zeros({0}, i16)}, {"mask", array({true, false})}, {"table", floats({0.1, -3e38})}};
  state.variables.buffers = buffers;
  data_parallel(ranks, linear_loss, optimizer, interpreted(8))(state, rows(8));
  expect_identical(state.variables.buffers, buffers);
}

TEST_F(Job, ARankReadsOnlyItsOwnRows) {
  const auto step = data_parallel(ranks, linear_loss, optimizer, interpreted(4));
  nn::TrainState state = state_for(linear_loss, optimizer), expected = state;
  const Array own = reshape(repeat(arange(ranks.size()) == ranks.rank(), 8 / ranks.size()), {8, 1});
  step(state, where(own, rows(8), kNan));
  step(expected, rows(8));
  expect_identical(state, expected);
}

}  // namespace
}  // namespace cotan::test
