#include "distributed/tree_sum.h"

#include <cotan/elementwise.h>

#include <algorithm>

#include "distributed/contents.h"

namespace cotan::distributed::detail {

TreeSum::TreeSum(const std::vector<ArrayType>& types, int shards, int ranks, const CompileOptions& options, Where where)
    : own_shards_(shards / ranks), ranks_(ranks) {
  std::map<DType, std::int64_t> lengths;
  for (const ArrayType& type : types) lengths[type.dtype] += count_elements(type);
  for (const auto& [dtype, length] : lengths) {
    sections_.push_back({dtype, std::max<std::int64_t>(1, (length + ranks - 1) / ranks)});
  }
  // The second partial also receives what other ranks send.
  const int depth = std::max<int>(2, std::bit_width(static_cast<unsigned>(own_shards_)));
  for (int i = 0; i < depth; ++i) partials_.push_back(allocate(types));

  // On the host, where MPI reads and writes.
  const CompileOptions on_host{.backend = options.backend == "interpreter" ? "interpreter" : "cpu",
                               .threads = options.threads,
                               .cpu = options.cpu,
                               .use_cache = options.use_cache};
  add_ = jit_in_place([](Array& sum, const Array& term) { sum += term; }, on_host, where);
  // This compiles it now, because a failure in the middle of an exchange would leave the partner waiting.
  for (std::size_t section = 0; section < sections_.size(); ++section) add_next(0, section, 0, 1);
}

TreeSum::Partial TreeSum::allocate(const std::vector<ArrayType>& types) const {
  Partial partial;
  std::map<DType, std::byte*> next;
  for (const Section& section : sections_) {
    next[section.dtype] = partial.sections.emplace_back(section.block_bytes() * ranks_).data();
  }
  for (const ArrayType& type : types) {
    partial.arrays.push_back(view_of(next[type.dtype], type));
    next[type.dtype] += count_elements(type) * size_of(type.dtype);
  }
  return partial;
}

std::span<std::byte> TreeSum::blocks(int partial, std::size_t section, int first, int count) {
  const std::size_t bytes = sections_[section].block_bytes();
  return std::span(partials_[partial].sections[section]).subspan(first * bytes, count * bytes);
}

void TreeSum::add_next(int partial, std::size_t section, int first, int count) {
  // Block by block, so that one executable serves every round.
  const ArrayType type{sections_[section].dtype, {sections_[section].block_length}};
  for (int block = first; block < first + count; ++block) {
    Array sum = view_of(blocks(partial, section, block, 1).data(), type);
    add_(sum, view_of(blocks(partial + 1, section, block, 1).data(), type));
  }
}

void TreeSum::sum_own(const std::function<void(int, const Arrays&)>& compute) {
  int top = 0;
  for (int shard = 0; shard < own_shards_; ++shard, ++top) {
    compute(shard, partials_[top].arrays);
    // As in counting in binary, each trailing one of the index completes a subtree.
    for (int carries = std::countr_one(static_cast<unsigned>(shard)); carries > 0; --carries) {
      --top;
      for (std::size_t section = 0; section < sections_.size(); ++section) add_next(top, section, 0, ranks_);
    }
  }
}

void TreeSum::sum_across(Link& link, const Site& site) {
  for (std::size_t section = 0; section < sections_.size(); ++section) {
    int first = 0, count = ranks_;
    // Neighbours pair first, since their subtrees are siblings. Addition commutes, so it matters not which of them
    // adds.
    for (int bit = 1; bit < ranks_; bit *= 2) {
      const int partner = link.rank() ^ bit;
      count /= 2;
      if (link.rank() > partner) first += count;
      link.exchange(partner, blocks(0, section, first ^ count, count), partner, blocks(1, section, first, count), site);
      add_next(0, section, first, count);
    }
    for (int bit = ranks_ / 2; bit > 0; bit /= 2) {
      const int partner = link.rank() ^ bit;
      link.exchange(partner, blocks(0, section, first, count), partner, blocks(0, section, first ^ count, count), site);
      first &= ~count;
      count *= 2;
    }
  }
}

}  // namespace cotan::distributed::detail
