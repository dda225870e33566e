// The reordering behind both kinds of fusion: it brings together the units that may share a loop.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "plan/footprint.h"

namespace cotan::plan {

struct Item {
  Unit unit;
  Footprint footprint;
  /// The axes, or sets of axes, that the unit could be grouped along. Their meaning is the caller's.
  std::vector<int> keys;
};
using Items = std::vector<Item>;
using Group = std::vector<const Item*>;

/// Whether two conflicting touches, the earlier first, may be in one group.
using Fusible = std::function<bool(const Touch&, const Touch&)>;

/// The items of one block, to be grouped along one key after another.
class Grouping {
 public:
  Grouping(const Planner& planner, Items items);

  /// The items that have `key`, in as few groups as the dependences allow. A group keeps the order of its members.
  std::vector<Group> groups(int key, const Fusible& fusible) const;
  /// Orders the items so that each of those groups is consecutive, and puts what `join` makes of it in its place.
  void fuse(int key, const Fusible& fusible, const std::function<Items(Items)>& join);
  Tree take_tree();

 private:
  using Positions = std::vector<int>;

  std::vector<Positions> stretches(int key) const;
  Group items_at(const Positions& positions) const;
  void put(int position, Item item);
  Item take(int position);

  const Planner& planner_;
  std::map<int, Item> items_;                       ///< By position. Fusing leaves gaps.
  std::unordered_map<int, std::set<int>> members_;  ///< The positions of the items that have each key.
};

}  // namespace cotan::plan
