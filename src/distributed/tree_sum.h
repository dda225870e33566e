// The sum of every shard's arrays, in a balanced tree by shard index, whichever ranks hold the shards.
#pragma once

#include "distributed/link.h"

namespace cotan::distributed::detail {

/// Rank r adds the r-th run of consecutive shards, which is a subtree. The numbers of shards and ranks are powers of
/// two.
class TreeSum {
 public:
  /// Each shard gives arrays of these types. This allocates and compiles all that the sums need.
  TreeSum(const std::vector<ArrayType>& types, int shards, int ranks, const CompileOptions& options, Where where);

  /// Sums this rank's shards. `compute(i, terms)` must overwrite `terms` with the arrays of the i-th of them.
  void sum_own(const std::function<void(int, const Arrays&)>& compute);
  /// Then sums over the ranks, by recursive halving and doubling. Each sends 2 (ranks - 1) / ranks of the bytes.
  void sum_across(Link& link, const Site& site);
  /// Views of the result, which the next sum overwrites.
  const Arrays& total() const { return partials_.front().arrays; }

 private:
  /// All the arrays of one type lie end to end, cut into one block for each rank, so that messages are few and long.
  struct Section {
    DType dtype;
    std::int64_t block_length = 0;

    std::size_t block_bytes() const { return block_length * size_of(dtype); }
  };
  /// The sum of a subtree.
  struct Partial {
    std::vector<std::vector<std::byte>> sections;
    Arrays arrays;
  };

  Partial allocate(const std::vector<ArrayType>& types) const;
  std::span<std::byte> blocks(int partial, std::size_t section, int first, int count);
  /// Adds those blocks of the next partial to this one's.
  void add_next(int partial, std::size_t section, int first, int count);

  int own_shards_, ranks_;
  std::vector<Section> sections_;
  std::vector<Partial> partials_;  ///< A stack, with the largest subtree first.
  std::function<void(Array&, const Array&)> add_;
};

}  // namespace cotan::distributed::detail
