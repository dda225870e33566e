// A first tree, from the pairs that shrink the network most.
#include <functional>
#include <queue>
#include <tuple>

#include "contract/search.h"

namespace cotan::contraction {
namespace {

/// Of the tensors that share one label, each is paired with only this many, lest the pairs be quadratic in number.
constexpr std::size_t kMostPartners = 24;
constexpr std::size_t kWorkPerPair = 150;
constexpr std::size_t kWorkPerLeg = 20;

template <class T>
using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

class Greedy {
 public:
  Greedy(const Network& network, const Greed& greed, Random& random, Budget& budget)
      : tree_(network), greed_(greed), random_(random), budget_(budget), holders_(network.extents.size()) {}

  Tree run() && {
    for (int leaf = 0; leaf < tree_.leaves(); ++leaf) enter(leaf);
    while (!pairs_.empty()) {
      const auto [too_large, score, left, right] = pairs_.top();
      pairs_.pop();
      if (used_[left] || used_[right]) continue;
      leave(left);
      leave(right);
      enter(tree_.join(left, right));
    }
    join_the_rest();
    return std::move(tree_);
  }

 private:
  void enter(int node) {
    used_.push_back(false);
    offered_to_.push_back(node);
    for (const Tree::Leg& leg : tree_[node].legs) {
      std::vector<int>& holders = holders_[leg.label];
      for (std::size_t i = holders.size() - std::min(holders.size(), kMostPartners); i < holders.size(); ++i) {
        if (std::exchange(offered_to_[holders[i]], node) != node) offer(holders[i], node);
      }
      holders.push_back(node);
    }
    budget_.spend(kWorkPerPair + kWorkPerLeg * tree_[node].legs.size());
  }

  void leave(int node) {
    used_[node] = true;
    for (const Tree::Leg& leg : tree_[node].legs) std::erase(holders_[leg.label], node);
  }

  void offer(int left, int right) {
    const double made = tree_.size_of_product(left, right);
    const double freed = tree_[left].size + tree_[right].size;
    const double score = greed_.by_ratio ? made / freed : made - greed_.weight * freed;
    pairs_.emplace(made > tree_.network().memory_limit, score * (1 + greed_.noise * uniform(random_)), left, right);
    budget_.spend(kWorkPerPair + tree_[left].legs.size() + tree_[right].legs.size());
  }

  /// What is left shares no label, so the smallest go first.
  void join_the_rest() {
    LeastFirst<std::pair<double, int>> rest;
    for (int node = 0; node <= tree_.root(); ++node) {
      if (!used_[node]) rest.emplace(tree_[node].size, node);
    }
    while (rest.size() > 1) {
      const int left = rest.top().second;
      rest.pop();
      const int node = tree_.join(left, rest.top().second);
      rest.pop();
      rest.emplace(tree_[node].size, node);
    }
  }

  Tree tree_;
  Greed greed_;
  Random& random_;
  Budget& budget_;
  std::vector<std::vector<int>> holders_;  ///< For each label, the unused nodes that have it.
  std::vector<bool> used_;
  std::vector<int> offered_to_;  ///< For each node, the last that it was paired with.
  LeastFirst<std::tuple<bool, double, int, int>> pairs_;
};

}  // namespace

Tree greedy_tree(const Network& network, const Greed& greed, Random& random, Budget& budget) {
  return Greedy(network, greed, random, budget).run();
}

}  // namespace cotan::contraction
