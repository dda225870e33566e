// The best order, by dynamic programming over subsets of the tensors, from the smallest up. A subset is kept only
// while it could be part of a tree that beats the bound, which in a sparse network leaves few of them.
#include <array>
#include <bit>
#include <map>
#include <unordered_map>

#include "contract/search.h"

namespace cotan::contraction {
namespace {

/// A bit for each tensor, and one for the output.
using Members = std::uint32_t;
constexpr Members kOutput = Members{1} << kMostOptimalTensors;

/// All the labels that have the same holders, as one.
struct Bond {
  Members holders;
  double extent;
};
constexpr std::size_t kBondWords = 4;
constexpr std::size_t kWordBits = 64;
using Bonds = std::array<std::uint64_t, kBondWords>;

constexpr std::size_t kWorkPerProduct = 20;
constexpr std::size_t kWorkPerLookup = 40;
constexpr std::size_t kWorkPerSubset = 400;

/// The cheapest way yet to contract some tensors into one.
struct Subset {
  Members members = 0;
  Members neighbours = 0;
  Bonds open{};
  double size = 1;
  double cost = 0;
  const Subset* left = nullptr;
  const Subset* right = nullptr;
};

/// The subsets with one number of members, by increasing cost.
struct Level {
  std::vector<Subset> subsets;
  std::vector<Members> members;  ///< Of each again, since most pairs are rejected on these alone.
};

std::vector<Bond> bonds_of(const Network& network) {
  std::vector<Members> holders(network.extents.size());
  for (std::size_t i = 0; i < network.tensors.size(); ++i) {
    for (const int label : network.tensors[i]) holders[label] |= Members{1} << i;
  }
  for (const int label : network.output) holders[label] |= kOutput;
  std::map<Members, double> extents;
  for (std::size_t label = 0; label < holders.size(); ++label) {
    if (holders[label] == 0) continue;
    double& extent = extents.try_emplace(holders[label], 1).first->second;
    extent = times(extent, network.extents[label]);
  }
  std::vector<Bond> bonds;
  for (const auto& [members, extent] : extents) bonds.push_back({members, extent});
  return bonds;
}

class Programme {
 public:
  Programme(const Network& network, double bound, OuterProducts outer, Budget& budget)
      : bonds_(bonds_of(network)),
        count_(static_cast<int>(network.tensors.size())),
        all_((Members{1} << count_) - 1),
        memory_limit_(network.memory_limit),
        bound_(bound * (1 - 0x1p-46)),  // The same tree, with its costs added in another order, must not beat it.
        outer_(outer),
        budget_(budget),
        levels_(count_ + 1) {}

  std::optional<Steps> run() {
    if (bonds_.size() > kBondWords * kWordBits) budget_.left = -1;
    if (budget_.is_spent()) return std::nullopt;
    for (int tensor = 0; tensor < count_; ++tensor) found_.push_back(leaf(tensor));
    close_level(1);
    for (int size = 2; size <= count_; ++size) {
      for (int smaller = 1; 2 * smaller <= size; ++smaller) combine(levels_[smaller], levels_[size - smaller]);
      if (budget_.is_spent()) return std::nullopt;
      close_level(size);
    }
    if (levels_.back().subsets.empty()) return std::nullopt;
    Steps steps;
    list_steps(levels_.back().subsets[0], steps);
    return steps;
  }

 private:
  Subset leaf(int tensor) const {
    Subset subset{.members = Members{1} << tensor};
    for (std::size_t i = 0; i < bonds_.size(); ++i) {
      if ((bonds_[i].holders & subset.members) == 0) continue;
      subset.open[i / kWordBits] |= std::uint64_t{1} << (i % kWordBits);
      subset.size = times(subset.size, bonds_[i].extent);
      // A label that all have, as a batch's, makes no two of them neighbours.
      if ((bonds_[i].holders & all_) != all_) subset.neighbours |= bonds_[i].holders & all_ & ~subset.members;
    }
    return subset;
  }

  void close_level(int size) {
    Level& level = levels_[size];
    level.subsets = std::exchange(found_, {});
    std::ranges::sort(level.subsets, {}, [](const Subset& subset) { return std::pair(subset.cost, subset.members); });
    for (const Subset& subset : level.subsets) level.members.push_back(subset.members);
    positions_.clear();
  }

  void combine(const Level& smaller, const Level& larger) {
    for (std::size_t i = 0; i < smaller.subsets.size() && !budget_.is_spent(); ++i) {
      const Subset& a = smaller.subsets[i];
      const std::size_t begin = &smaller == &larger ? i + 1 : 0;
      const std::size_t end = std::ranges::upper_bound(larger.subsets, bound_ - a.cost - a.size, {}, &Subset::cost) -
                              larger.subsets.begin();
      // Whole components, which have no neighbours, must meet in outer products.
      const Members wanted = outer_ == OuterProducts::anywhere || a.neighbours == 0 ? all_ : a.neighbours;
      const Members own = a.members;
      const Members* const members = larger.members.data();
      for (std::size_t j = begin; j < end; ++j) {
        if ((members[j] & own) != 0 || (members[j] & wanted) == 0) continue;
        const Subset& b = larger.subsets[j];
        if (outer_ == OuterProducts::anywhere || a.neighbours != 0 || b.neighbours == 0) multiply(a, b);
      }
      budget_.spend(kWorkPerProduct + end - std::min(begin, end));
    }
  }

  void multiply(const Subset& a, const Subset& b) {
    budget_.spend(kWorkPerProduct);
    const Members members = a.members | b.members;
    Bonds open{};
    double shared = 1;
    double summed = 1;
    bool sums = false;
    for (std::size_t word = 0; word < kBondWords; ++word) {
      open[word] = a.open[word] | b.open[word];
      for (std::uint64_t both = a.open[word] & b.open[word]; both != 0; both &= both - 1) {
        const Bond& bond = bonds_[word * kWordBits + std::countr_zero(both)];
        shared = times(shared, bond.extent);
        if ((bond.holders & ~members) != 0) continue;
        summed = times(summed, bond.extent);
        sums = true;
        open[word] ^= both & -both;
      }
    }
    const double products = times(a.size / shared, b.size);
    const double size = products / summed;
    const bool is_whole = members == all_;
    const double cost = a.cost + b.cost + flops_of(products, sums) + (is_whole ? 0 : penalty_of(size, memory_limit_));
    // The step that takes an intermediate costs at least its size.
    if (cost + (is_whole ? 0 : size) > bound_) return;
    keep({members, (a.neighbours | b.neighbours) & ~members, open, size, cost, &a, &b});
  }

  void keep(const Subset& subset) {
    const auto [position, is_new] = positions_.try_emplace(subset.members, found_.size());
    budget_.spend(is_new ? kWorkPerSubset : kWorkPerLookup);
    if (is_new) {
      found_.push_back(subset);
    } else if (subset.cost < found_[position->second].cost) {
      found_[position->second] = subset;
    }
  }

  /// Returns the tensor that the subset becomes.
  int list_steps(const Subset& subset, Steps& steps) const {
    if (subset.left == nullptr) return std::countr_zero(subset.members);
    const int left = list_steps(*subset.left, steps);
    const int right = list_steps(*subset.right, steps);
    steps.emplace_back(left, right);
    return count_ + static_cast<int>(steps.size()) - 1;
  }

  std::vector<Bond> bonds_;
  int count_;
  Members all_;
  double memory_limit_;
  double bound_;
  OuterProducts outer_;
  Budget& budget_;
  std::vector<Level> levels_;
  std::vector<Subset> found_;  ///< The level in the making.
  std::unordered_map<Members, std::size_t> positions_;
};

}  // namespace

std::optional<Steps> optimal_steps(const Network& network, double bound, OuterProducts outer, Budget& budget) {
  return Programme(network, bound, outer, budget).run();
}

}  // namespace cotan::contraction
