#include <algorithm>
#include <map>
#include <tuple>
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

/// The axes that walk the same stretch of one dimension of one buffer.
struct Walkers {
  int64_t worth = 0;
  Exprs axes;
};

std::vector<Walkers> find_walkers(Module& module, Tree& tree, AxisClasses& classes) {
  std::map<std::tuple<BufferId, std::size_t, int>, Walkers> by_stretch;
  std::map<int64_t, Expr> stand_ins;  // For the axes of each extent.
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
        const Expr axis = index->variables.size() == 1 ? index->variables[0] : Expr();
        if (!classes.has(axis) || index->reads_memory) continue;
        Expr& stand_in = stand_ins[extent_of(axis)];
        if (!stand_in) stand_in = module.variable(extent_of(axis));
        Walkers& walkers = by_stretch[{access->buffer(), d, substitute(index, {axis}, {stand_in})->id}];
        // Fusing a producer with its consumer saves a write and a read; sharing an operand saves a read at most.
        const bool is_given = buffer.storage == Storage::input || buffer.storage == Storage::constant;
        walkers.worth = index != axis || extent_of(axis) != buffer.shape[d] ? -1 : is_given ? 0 : buffer.bytes();
        walkers.axes.push_back(axis);
      }
    }
  });
  std::vector<Walkers> all;
  all.reserve(by_stretch.size());
  for (auto& [stretch, walkers] : by_stretch) all.push_back(std::move(walkers));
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
