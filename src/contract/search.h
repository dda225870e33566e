// The search for a cheap order of contraction, and its three methods.
#pragma once

#include <cstdint>
#include <optional>
#include <random>

#include "contract/tree.h"

namespace cotan::contraction {

struct Found {
  Steps steps;
  bool optimal = false;
};
/// The steps may pass the memory limit, if it finds none that keep to it.
Found search(const Network& network);

/// What a method may still do, in units of about a nanosecond. A clock would make the order depend on the machine.
struct Budget {
  std::int64_t left;

  void spend(std::size_t work) { left -= static_cast<std::int64_t>(work); }
  bool is_spent() const { return left < 0; }
};

/// Its raw output is the same in every standard library, which that of the distributions is not.
using Random = std::mt19937_64;
/// In [0, 1).
inline double uniform(Random& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

/// How the greedy method ranks a pair: by the size of its product against `weight` times the sizes of the two.
struct Greed {
  double weight = 1;
  bool by_ratio = false;  ///< Or else by difference.
  double noise = 0;       ///< Each score is scaled at random by up to 1 + noise.
};
/// Always multiplies the best pair of neighbours. It finishes even if that overdraws the budget.
Tree greedy_tree(const Network& network, const Greed& greed, Random& random, Budget& budget);

constexpr int kMostOptimalTensors = 26;
enum class OuterProducts : bool { last, anywhere };
/// The cheapest steps, if they cost less than `bound`. If it returns none and the budget is not spent, none exist.
std::optional<Steps> optimal_steps(const Network& network, double bound, OuterProducts outer, Budget& budget);

/// Replaces subtrees of up to `width` leaves by optimal ones, until that stops helping.
void refine(Tree& tree, int width, Random& random, Budget& budget);

}  // namespace cotan::contraction
