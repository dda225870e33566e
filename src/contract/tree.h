// A tensor network as the search for its order sees it, and a tree of pairwise products over it.
//
// Costs are doubles, and meet only the four operations of arithmetic, so every machine finds the same order.
#pragma once

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

namespace cotan::contraction {

/// No tensor repeats a label, and each label is in two tensors or in the output. Extents are at least 1.
struct Network {
  std::vector<std::vector<int>> tensors;
  std::vector<int> output;
  std::vector<double> extents;
  double memory_limit = std::numeric_limits<double>::infinity();
};

/// The pairs to multiply, in order. With n tensors, step i makes tensor n + i.
using Steps = std::vector<std::pair<int, int>>;

/// A product of sizes. It saturates far beyond what can run, so that no cost is ever infinite.
inline double times(double a, double b) { return std::min(a * b, 1e150); }

/// A step takes a product for each value of its labels, and a sum too if it has one.
inline double flops_of(double products, bool sums) { return sums ? 2 * products : products; }

/// The cost of each element of an intermediate over the limit: more than the flops of any order that can run.
constexpr double kPenalty = 1e60;
inline double penalty_of(double size, double limit) { return size > limit ? size * kPenalty : 0; }

class Tree {
 public:
  /// A label that is still open, and how many of the node's tensors have it.
  struct Leg {
    int label;
    int holders;
  };
  struct Node {
    std::vector<Leg> legs;  ///< By increasing label.
    double size = 1;
    double flops = 0;
    int left = -1, right = -1;

    bool is_leaf() const { return left < 0; }
  };

  /// The leaves, and then `steps`. The network must outlive the tree.
  explicit Tree(const Network& network, const Steps& steps = {});

  const Network& network() const { return *network_; }
  const Node& operator[](int node) const { return nodes_[node]; }
  int leaves() const { return static_cast<int>(network_->tensors.size()); }
  int root() const { return static_cast<int>(nodes_.size()) - 1; }

  /// The size that the product of two nodes would have.
  double size_of_product(int left, int right) const;
  /// Adds their product as a node, and returns it.
  int join(int left, int right);
  /// Makes an existing node their product.
  void rejoin(int node, int left, int right) { nodes_[node] = product(left, right); }

  /// Of a whole tree: its flops and penalties, and its steps from the leaves up.
  double cost() const;
  Steps steps() const;

 private:
  template <class Visit>
  void merge_legs(int left, int right, const Visit& visit) const;
  Node product(int left, int right) const;

  const Network* network_;
  std::vector<int> holders_;  ///< For each label, the tensors that have it, and one more if the output does.
  std::vector<Node> nodes_;
};

}  // namespace cotan::contraction
