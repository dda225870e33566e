// Sets of columns that share their memory, so that a union costs only as much as its operands differ.
#pragma once

#include "sparse/pattern.h"

namespace cotan::sparse {

/// Names the columns that one element depends on. Equal sets have equal names.
using Support = std::int32_t;
/// No columns, and the element is zero.
constexpr Support kZero = 0;
/// No columns, and the element may be anything.
constexpr Support kData = 1;

/// Each set is a binary trie over blocks of 64 columns, without the nodes that have one child. No node is stored twice.
class Supports {
 public:
  Supports();

  /// Ask once for each column.
  Support only(Index column);
  /// That of a sum.
  Support either(Support a, Support b) {
    return a == b || a <= kData || b <= kData ? std::max(a, b) : merge(std::min(a, b), std::max(a, b));
  }
  Support product(Support a, Support b) { return a == kZero || b == kZero ? kZero : either(a, b); }
  /// That of the sum of `terms`, which it overwrites.
  Support total(std::span<Support> terms);

  Index size(Support set) const { return nodes_[set].size; }
  /// In increasing order.
  void append_columns(Support set, Indices& columns) const;
  std::int64_t node_count() const { return std::ssize(nodes_); }

 private:
  struct Node {
    std::uint64_t content = 0;  ///< A bit for each column of a block, or the two children.
    std::uint32_t place = 0;    ///< In the full tree, whose root is 1 and where the children of p are 2p and 2p + 1.
    Index size = 0;

    Support child(unsigned side) const { return static_cast<Support>(content >> (32 * side)); }
    bool operator==(const Node&) const = default;
  };
  struct Slot {
    std::uint32_t tag = 0;  ///< The hash of the node.
    Support set = kZero;
  };
  struct Union {
    Support a = kZero, b = kZero, result = kZero;
  };

  Support merge(Support a, Support b);
  Support merge_nodes(Support a, Support b);
  Node branch(std::uint32_t place, Support low, Support high) const;
  Support intern(const Node& node);
  Support append(const Node& node);
  /// The slot that holds `node`, or else a free one.
  Slot& slot_of(std::uint32_t tag, const Node* node);

  std::vector<Node> nodes_;
  std::vector<Slot> table_;  ///< Open addressing.
  std::size_t interned_ = 0;
  std::vector<Union> recent_;  ///< Unions of large sets, which a broadcast asks for many times.
};

}  // namespace cotan::sparse
