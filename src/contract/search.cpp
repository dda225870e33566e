#include "contract/search.h"

namespace cotan::contraction {
namespace {

/// Up to here, every subset is tried at once.
constexpr int kFewTensors = 8;

constexpr int kRestartsPerTensor = 2;
constexpr std::size_t kFinalists = 6;
constexpr int kNarrowSubtree = 6;
constexpr int kWideSubtree = 10;

constexpr std::int64_t kGreedyWork = 100'000'000;
constexpr std::int64_t kRefiningWork = 150'000'000;
constexpr std::int64_t kOptimalWork = 600'000'000;

Greed random_greed(Random& random) {
  const double weight = 4 * uniform(random) * uniform(random);
  const bool by_ratio = random() % 3 == 0;
  const double noise = uniform(random);
  return {weight, by_ratio, 2 * noise * noise * noise};
}

/// The best few of many greedy trees. The plain one stays first among them, so the search never does worse.
std::vector<Tree> greedy_finalists(const Network& network, Random& random) {
  Budget budget{kGreedyWork};
  std::vector<Tree> best{greedy_tree(network, {}, random, budget)};
  for (int i = 0; i < kRestartsPerTensor * best[0].leaves() && !budget.is_spent(); ++i) {
    Tree tree = greedy_tree(network, random_greed(random), random, budget);
    const double cost = tree.cost();
    const auto place = std::ranges::lower_bound(best.begin() + 1, best.end(), cost, {}, &Tree::cost);
    if (place == best.end() || place->cost() != cost) best.insert(place, std::move(tree));
    if (best.size() > kFinalists) best.pop_back();
  }
  return best;
}

Tree heuristic_tree(const Network& network) {
  Random random;  // NOLINT(bugprone-random-generator-seed): the order must be the same in every run.
  if (std::ssize(network.tensors) <= kFewTensors) {
    Budget budget{kGreedyWork};
    return greedy_tree(network, {}, random, budget);
  }
  std::vector<Tree> finalists = greedy_finalists(network, random);
  for (Tree& tree : finalists) {
    Budget share{kRefiningWork / std::ssize(finalists)};
    refine(tree, kNarrowSubtree, random, share);
  }
  Tree best = *std::ranges::min_element(finalists, {}, &Tree::cost);
  Budget budget{kRefiningWork};
  refine(best, kWideSubtree, random, budget);
  return best;
}

}  // namespace

Found search(const Network& network) {
  if (network.tensors.size() == 1) return {{}, true};
  if (network.tensors.size() == 2) return {{{0, 1}}, true};
  Tree best = heuristic_tree(network);
  if (best.leaves() > kMostOptimalTensors) return {best.steps(), false};
  // Each tree bounds the next search. Outer products seldom pay and multiply the subsets, so they are tried last.
  for (const OuterProducts outer : {OuterProducts::last, OuterProducts::anywhere}) {
    Budget budget{kOptimalWork};
    const std::optional<Steps> better = optimal_steps(network, std::min(best.cost(), kPenalty), outer, budget);
    if (budget.is_spent()) return {best.steps(), false};
    if (better) best = Tree(network, *better);
  }
  return {best.steps(), best.cost() < kPenalty};
}

}  // namespace cotan::contraction
