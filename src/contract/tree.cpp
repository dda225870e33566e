#include "contract/tree.h"

namespace cotan::contraction {

Tree::Tree(const Network& network, const Steps& steps) : network_(&network), holders_(network.extents.size()) {
  for (const int label : network.output) ++holders_[label];
  for (std::vector<int> labels : network.tensors) {
    std::ranges::sort(labels);
    Node& leaf = nodes_.emplace_back();
    for (const int label : labels) {
      ++holders_[label];
      leaf.legs.push_back({label, 1});
      leaf.size = times(leaf.size, network.extents[label]);
    }
  }
  for (const auto& [left, right] : steps) join(left, right);
}

/// Calls `visit(leg, stays)` for each label of either node.
template <class Visit>
void Tree::merge_legs(int left, int right, const Visit& visit) const {
  const std::vector<Leg>& a = nodes_[left].legs;
  const std::vector<Leg>& b = nodes_[right].legs;
  for (std::size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    Leg leg = j == b.size() || (i < a.size() && a[i].label <= b[j].label) ? a[i++] : b[j++];
    if (j < b.size() && b[j].label == leg.label) leg.holders += b[j++].holders;
    visit(leg, leg.holders < holders_[leg.label]);
  }
}

double Tree::size_of_product(int left, int right) const {
  double size = 1;
  merge_legs(left, right, [&](Leg leg, bool stays) {
    if (stays) size = times(size, network_->extents[leg.label]);
  });
  return size;
}

Tree::Node Tree::product(int left, int right) const {
  Node node{.left = left, .right = right};
  double products = 1;
  bool sums = false;
  merge_legs(left, right, [&](Leg leg, bool stays) {
    products = times(products, network_->extents[leg.label]);
    sums |= !stays;
    if (!stays) return;
    node.legs.push_back(leg);
    node.size = times(node.size, network_->extents[leg.label]);
  });
  node.flops = flops_of(products, sums);
  return node;
}

int Tree::join(int left, int right) {
  nodes_.push_back(product(left, right));
  return root();
}

double Tree::cost() const {
  double total = nodes_.back().flops;
  for (int node = leaves(); node < root(); ++node) {
    total += nodes_[node].flops + penalty_of(nodes_[node].size, network_->memory_limit);
  }
  return total;
}

Steps Tree::steps() const {
  // Depth first, so that few intermediates are alive at once. Reversed, this has each node after its children.
  std::vector<int> downwards;
  for (std::vector<int> stack{root()}; !stack.empty();) {
    const int node = stack.back();
    stack.pop_back();
    if (nodes_[node].is_leaf()) continue;
    downwards.push_back(node);
    stack.insert(stack.end(), {nodes_[node].left, nodes_[node].right});
  }
  Steps steps;
  std::vector<int> made(nodes_.size());
  const auto tensor = [&](int node) { return node < leaves() ? node : made[node]; };
  for (auto node = downwards.rbegin(); node != downwards.rend(); ++node) {
    made[*node] = leaves() + static_cast<int>(steps.size());
    steps.emplace_back(tensor(nodes_[*node].left), tensor(nodes_[*node].right));
  }
  return steps;
}

}  // namespace cotan::contraction
