#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "plan/passes.h"

namespace cotan::plan {
namespace {

/// Sets of axes that are to have one name. No set holds two axes of one statement.
class AxisClasses {
 public:
  void add(Expr axis, int statement) { classes_[axis] = {axis, {statement}}; }
  bool has(Expr axis) const { return classes_.contains(axis); }

  Expr name_of(Expr axis) {
    while (classes_[axis].parent != axis) axis = classes_[axis].parent;
    return axis;
  }

  bool join(Expr a, Expr b) {
    Class* large = &classes_[name_of(a)];
    Class* small = &classes_[name_of(b)];
    if (large == small) return true;
    if (large->statements.size() < small->statements.size()) std::swap(large, small);
    if (std::ranges::any_of(small->statements, [&](int s) { return large->statements.contains(s); })) return false;
    large->statements.merge(small->statements);
    small->parent = large->parent;
    return true;
  }

 private:
  struct Class {
    Expr parent;
    std::unordered_set<int> statements;
  };
  std::unordered_map<Expr, Class> classes_;
};

/// The axes that walk the whole of one dimension of one buffer.
struct Walkers {
  int64_t worth = 0;
  Exprs axes;
};

std::vector<Walkers> find_walkers(Module& module, Tree& tree, AxisClasses& classes) {
  std::map<std::pair<BufferId, std::size_t>, Walkers> by_dimension;
  int number = 0;
  for_statements(tree, [&](const Statement& statement) {
    for (const Expr axis : statement.all_axes()) classes.add(axis, number);
    ++number;
    Exprs accesses = loads_of(statement.operands());
    accesses.push_back(statement.writes[0].target);
    for (const Expr access : accesses) {
      const Buffer& buffer = module.buffer_of(access);
      for (std::size_t d = 0; d < buffer.shape.size(); ++d) {
        const Expr index = access->operands[d];
        if (!classes.has(index) || extent_of(index) != buffer.shape[d]) continue;
        Walkers& walkers = by_dimension[{access->buffer(), d}];
        // Fusing a producer with its consumer saves a write and a read; sharing an input saves a read at most.
        walkers.worth = buffer.storage == Storage::input || buffer.storage == Storage::constant ? 0 : buffer.bytes();
        walkers.axes.push_back(index);
      }
    }
  });
  std::vector<Walkers> all;
  all.reserve(by_dimension.size());
  for (auto& [dimension, walkers] : by_dimension) all.push_back(std::move(walkers));
  return all;
}

}  // namespace

void unify_axes(const Planner& planner, Tree& tree) {
  AxisClasses classes;
  std::vector<Walkers> all = find_walkers(planner.module, tree, classes);
  std::ranges::stable_sort(all, std::ranges::greater(), &Walkers::worth);
  for (const Walkers& walkers : all) {
    for (const Expr axis : walkers.axes) planner.choose(Choice::unify_axes, classes.join(walkers.axes[0], axis));
  }
  for_statements(tree, [&](Statement& statement) {
    Rewriter rename;
    for (const Expr axis : statement.all_axes()) rename.replace(axis, classes.name_of(axis));
    statement.rewrite(rename);
    for (Expr& axis : statement.axes) axis = rename(axis);
    statement.summed = rename(statement.summed);
  });
}

}  // namespace cotan::plan
