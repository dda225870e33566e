#include "sparse/supports.h"

#include <bit>
#include <utility>

#include "base/check.h"

namespace cotan::sparse {
namespace {

constexpr Index kBlock = 64;
/// The place of the block that holds column 0.
constexpr std::uint32_t kFirstLeaf = (std::uint32_t{1} << 31) / kBlock;
constexpr std::size_t kRecentUnions = 1 << 12;
/// They take 8 GiB.
constexpr std::size_t kMostNodes = 1 << 28;

std::uint64_t hash(std::uint64_t a, std::uint64_t b) {
  constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
  const std::uint64_t mixed = ((a ^ (a >> 32)) * kOdd + b) * kOdd;
  return mixed ^ (mixed >> 32);
}

int depth(std::uint32_t place) { return static_cast<int>(std::bit_width(place)); }

std::uint32_t common_ancestor(std::uint32_t a, std::uint32_t b) {
  const int level = std::min(depth(a), depth(b));
  a >>= depth(a) - level;
  b >>= depth(b) - level;
  return a >> depth(a ^ b);
}

/// Which child of `ancestor` leads to `place`.
unsigned side_of(std::uint32_t place, std::uint32_t ancestor) {
  return (place >> (depth(place) - depth(ancestor) - 1)) & 1;
}

}  // namespace

Supports::Supports() : nodes_(kData + 1), table_(1024), recent_(kRecentUnions) {}

Supports::Slot& Supports::slot_of(std::uint32_t tag, const Node* node) {
  // Slots are in the order of their tags, so that the table grows in one sweep.
  for (std::size_t i = tag * table_.size() >> 32;; ++i) {
    Slot& slot = table_[i & (table_.size() - 1)];
    if (slot.set == kZero || (node != nullptr && slot.tag == tag && nodes_[slot.set] == *node)) return slot;
  }
}

Support Supports::append(const Node& node) {
  if (nodes_.size() >= kMostNodes) fail("the function is too dense: its dependences need over {} sets", kMostNodes);
  nodes_.push_back(node);
  return static_cast<Support>(nodes_.size() - 1);
}

Support Supports::intern(const Node& node) {
  if (4 * interned_ >= 3 * table_.size()) {
    for (const Slot& old : std::exchange(table_, std::vector<Slot>(2 * table_.size()))) {
      if (old.set != kZero) slot_of(old.tag, nullptr) = old;
    }
  }
  const auto tag = static_cast<std::uint32_t>(hash(node.content, node.place));
  Slot& slot = slot_of(tag, &node);
  if (slot.set == kZero) {
    slot = {tag, append(node)};
    ++interned_;
  }
  return slot.set;
}

Support Supports::only(Index column) {
  // No union gives a new set of one, so the table need not hold it.
  return append({std::uint64_t{1} << (column % kBlock), kFirstLeaf + column / kBlock, 1});
}

Supports::Node Supports::branch(std::uint32_t place, Support low, Support high) const {
  return {static_cast<std::uint64_t>(high) << 32 | static_cast<std::uint64_t>(low), place, size(low) + size(high)};
}

Support Supports::merge(Support a, Support b) {
  if (std::max(size(a), size(b)) <= kBlock) return merge_nodes(a, b);
  Union& recent = recent_[hash(a, b) % kRecentUnions];
  if (recent.a != a || recent.b != b) recent = {a, b, merge_nodes(a, b)};
  return recent.result;
}

Support Supports::merge_nodes(Support a, Support b) {
  const Node x = nodes_[a];
  const Node y = nodes_[b];
  const std::uint32_t place = common_ancestor(x.place, y.place);
  Node merged;
  if (place >= kFirstLeaf) {
    merged = {x.content | y.content, place, std::popcount(x.content | y.content)};
  } else {
    const auto half = [&](Support set, const Node& node, unsigned side) {
      if (node.place == place) return node.child(side);
      return side_of(node.place, place) == side ? set : kZero;
    };
    const Support low = either(half(a, x, 0), half(b, y, 0));
    merged = branch(place, low, either(half(a, x, 1), half(b, y, 1)));
  }
  if (merged.size == x.size) return a;
  return merged.size == y.size ? b : intern(merged);
}

Support Supports::total(std::span<Support> terms) {
  // In pairs, because each partial sum of a running total would copy a path of the trie.
  for (std::size_t step = 1; step < terms.size(); step *= 2) {
    for (std::size_t i = 0; i + step < terms.size(); i += 2 * step) terms[i] = either(terms[i], terms[i + step]);
  }
  return terms.empty() ? kZero : terms[0];
}

void Supports::append_columns(Support set, Indices& columns) const {
  if (set <= kData) return;
  const Node& node = nodes_[set];
  if (node.place < kFirstLeaf) {
    append_columns(node.child(0), columns);
    return append_columns(node.child(1), columns);
  }
  for (std::uint64_t bits = node.content; bits != 0; bits &= bits - 1) {
    columns.push_back(static_cast<Index>(node.place - kFirstLeaf) * kBlock + std::countr_zero(bits));
  }
}

}  // namespace cotan::sparse
