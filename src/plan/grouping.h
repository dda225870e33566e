// The reordering behind both kinds of fusion: it brings together the units that may share a loop.
#pragma once

#include <functional>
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

/// Whether two conflicting touches, the earlier first, may be in one group.
using Fusible = std::function<bool(const Touch&, const Touch&)>;

/// Splits the items that have `key` into groups, as few as the dependences allow, and orders all items so that each
/// group is consecutive. Each group is a list of positions, in their old order; every other item is a list of one.
/// Items before the first member and after the last stay as they are, and are left out.
std::vector<std::vector<int>> find_groups(const Planner& planner, const Items& items, int key, const Fusible& fusible);

/// Puts what `fuse` makes of each group in the place of its members.
void replace_groups(Items& items, int key, const std::vector<std::vector<int>>& groups,
                    const std::function<Items(Items)>& fuse);

bool has_key(const Item& item, int key);

}  // namespace cotan::plan
