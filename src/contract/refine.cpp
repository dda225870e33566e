// Improving a tree piece by piece: a few connected steps are a small network, whose best order is quick to find.
#include <functional>

#include "base/lists.h"
#include "contract/search.h"

namespace cotan::contraction {
namespace {

constexpr int kMostPasses = 30;
/// A pass that saves less than this share of the cost is idle. Pieces are drawn at random, so one idle pass proves
/// little.
constexpr double kLeastGain = 1e-3;
constexpr int kMostIdlePasses = 2;
/// A piece with less than this share of the cost is left as it is.
constexpr double kNegligible = 1e-6;
constexpr std::size_t kWorkPerInput = 1000;

/// Some connected steps of a tree.
struct Piece {
  std::vector<int> steps;   ///< The top one first.
  std::vector<int> inputs;  ///< The nodes that they start from.
  double cost = 0;          ///< But for the top's penalty, which no order changes.
};

/// Grows downwards from `top`, through the costliest steps or at random.
Piece piece_below(const Tree& tree, int top, int width, bool costliest, Random& random) {
  Piece piece{{top}, {tree[top].left, tree[top].right}, tree[top].flops};
  while (std::ssize(piece.inputs) < width) {
    int* next = nullptr;
    double best = -1;
    for (int& input : piece.inputs) {
      if (tree[input].is_leaf()) continue;
      const double rank = costliest ? tree[input].flops : uniform(random);
      if (rank <= best) continue;
      best = rank;
      next = &input;
    }
    if (next == nullptr) break;
    const Tree::Node& node = tree[*next];
    piece.steps.push_back(std::exchange(*next, node.left));
    piece.inputs.push_back(node.right);
    piece.cost += node.flops + penalty_of(node.size, tree.network().memory_limit);
  }
  return piece;
}

/// With labels of its own, so that its size does not follow the whole network's.
Network network_of(const Tree& tree, const Piece& piece) {
  Network network{.memory_limit = tree.network().memory_limit};
  std::vector<int> met;
  const auto own_label = [&](const Tree::Leg& leg) {
    const auto position = static_cast<int>(std::ranges::find(met, leg.label) - met.begin());
    if (position == std::ssize(met)) {
      met.push_back(leg.label);
      network.extents.push_back(tree.network().extents[leg.label]);
    }
    return position;
  };
  for (const int input : piece.inputs) network.tensors.push_back(mapped(tree[input].legs, own_label));
  network.output = mapped(tree[piece.steps[0]].legs, own_label);
  return network;
}

void improve(Tree& tree, Piece piece, Budget& budget) {
  const Network network = network_of(tree, piece);
  budget.spend(kWorkPerInput * piece.inputs.size() + network.extents.size() * network.extents.size());
  const std::optional<Steps> better = optimal_steps(network, piece.cost, OuterProducts::anywhere, budget);
  if (!better) return;
  // The new steps take the places of the old, and the last takes the top's.
  for (const auto& [left, right] : *better) {
    tree.rejoin(piece.steps.back(), piece.inputs[left], piece.inputs[right]);
    piece.inputs.push_back(piece.steps.back());
    piece.steps.pop_back();
  }
}

}  // namespace

void refine(Tree& tree, int width, Random& random, Budget& budget) {
  std::vector<int> tops = range(tree.leaves(), tree.root() + 1);
  for (int pass = 0, idle = 0; pass < kMostPasses && idle < kMostIdlePasses; ++pass) {
    const double before = tree.cost();
    std::ranges::sort(tops, std::greater(), [&](int node) { return std::pair(tree[node].flops, node); });
    for (const int top : tops) {
      if (budget.is_spent()) return;
      Piece piece = piece_below(tree, top, width, pass % 2 == 0, random);
      if (piece.inputs.size() > 2 && piece.cost > kNegligible * before) improve(tree, std::move(piece), budget);
    }
    idle = tree.cost() > before * (1 - kLeastGain) ? idle + 1 : 0;
  }
}

}  // namespace cotan::contraction
