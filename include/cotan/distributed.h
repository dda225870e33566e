// Training on several MPI ranks, with the same bits on any number of them. See docs/distributed.md.
//
// Every rank must make the same calls, in the same order. When a call fails on one rank, it throws Error on them all.
#pragma once

#include <cotan/nn/training.h>

namespace cotan::distributed {
namespace detail {
class Link;
struct Access;
}  // namespace detail

/// The ranks that train together. Copies share one connection, which only one thread may use at a time. Once a rank has
/// dropped its last copy or exited, the others' calls throw Error.
class Communicator {
 public:
  /// All the ranks of the job. Unless the program has started MPI, this does, and MPI ends when the process exits.
  static Communicator world(Where where = Where::current());
  /// The ranks of your own communicator, given as `MPI_Comm_c2f(communicator)`. Messages travel on a duplicate of it.
  static Communicator from_handle(std::int64_t fortran_handle, Where where = Where::current());

  int rank() const;
  int size() const;
  /// What this rank has sent to the others so far, without MPI's own headers.
  std::int64_t bytes_sent() const;

 private:
  friend struct detail::Access;
  explicit Communicator(std::shared_ptr<detail::Link> link) : link_(std::move(link)) {}

  std::shared_ptr<detail::Link> link_;
};

struct DataParallelOptions {
  /// The number of parts of a batch: a power of two, and at least the number of ranks. The bits depend on it.
  int shards = 8;
  CompileOptions compile = {};
};

namespace detail {

/// One rank's part in `data_parallel`: its executables, by the types and structure of their arguments. Copies share
/// them.
class Replica {
 public:
  /// A tree with the structure of the loss's result.
  using Prototype = std::shared_ptr<const void>;
  using Loss = std::function<std::pair<Arrays, Prototype>(const nn::Scope& scope, const Arrays& shard)>;

  Replica(const Communicator& ranks, nn::Optimizer optimizer, DataParallelOptions options, Where where);

  /// Updates `state`, and returns what `loss` gives, combined over the shards.
  std::pair<Arrays, Prototype> step(nn::TrainState& state, const std::string& structure, const Arrays& batch,
                                    const Loss& loss) const;

 private:
  class Steps;
  std::shared_ptr<Steps> steps_;
};

}  // namespace detail

/// The function `step(state, batch...)`, as from `nn::train_step`, whose gradient is the mean of the shards' gradients.
///
/// Every rank passes the same state and the whole batch, of which it reads only its own shards. Arrays are split along
/// their first axis, and scalars go to every shard. `loss(scope, shard...)` gives a float scalar, or a tree of scalars
/// that starts with one. The step returns that tree, with its floats averaged over the shards and its integers summed.
template <class Loss>
auto data_parallel(const Communicator& ranks, Loss loss, nn::Optimizer optimizer, DataParallelOptions options = {},
                   Where where = Where::current()) {
  const detail::Replica replica(ranks, std::move(optimizer), std::move(options), where);
  return [loss = std::move(loss), replica](nn::TrainState& state, const auto&... batch) {
    const auto arguments = cotan::detail::lift(batch...);
    using Result = cotan::detail::Lifted<decltype(loss(
        std::declval<const nn::Scope&>(), std::declval<const cotan::detail::Lifted<decltype(batch)>&>()...))>;
    const auto flat = [&](const nn::Scope& scope, const Arrays& shard) {
      const auto call = [&](const auto&... each) { return Result(loss(scope, each...)); };
      const auto result = std::make_shared<const Result>(std::apply(call, with_leaves(arguments, shard)));
      return std::pair(leaves(*result), detail::Replica::Prototype(result));
    };
    const auto [results, prototype] =
        replica.step(state, typeid(arguments).name() + cotan::detail::structure_of(arguments), leaves(arguments), flat);
    return with_leaves(*static_cast<const Result*>(prototype.get()), results);
  };
}

/// Checks that the ranks hold one state, which rank 0 writes with `nn::save_checkpoint`. It returns on no rank before
/// the file is whole.
void save_checkpoint(const Communicator& ranks, const std::string& path, const nn::TrainState& state,
                     std::map<std::string, std::string> metadata = {}, Where where = Where::current());
/// The checkpoint at `path`, which must be like `fresh`, or `fresh` itself if there is no such file. Rank 0 reads it
/// and sends it to the others.
nn::TrainState resume(const Communicator& ranks, const std::string& path, nn::TrainState fresh,
                      Where where = Where::current());

}  // namespace cotan::distributed
