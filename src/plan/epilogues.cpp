#include <algorithm>

#include "ops/order.h"
#include "plan/footprint.h"
#include "plan/passes.h"

namespace cotan::plan {
namespace {

/// An epilogue is spelt out again for each ragged end of the contraction.
constexpr int64_t kLargestEpilogue = 200;

bool touches(const Footprint& footprint, BufferId buffer) {
  return std::ranges::binary_search(footprint, buffer, {}, &Touch::buffer);
}

/// Whether `later` writes anything that `product` reads.
bool disturbs(const Footprint& later, const Footprint& product) {
  return std::ranges::any_of(later, [&](const Touch& touch) { return touch.writes && touches(product, touch.buffer); });
}

/// The kept axes of `product` that `map` has unrolled, if at each of its own points it reads the sums of that point
/// alone.
std::optional<Exprs> private_axes(const Statement& product, const Statement& map) {
  const Expr sums = product.writes[0].target;
  const Exprs own = without(product.axes, map.axes);
  if (map.form != Form::map || map.summed || !without(map.axes, product.axes).empty()) return std::nullopt;
  if (std::ranges::any_of(own, [](Expr axis) { return extent_of(axis) > kShortAxis; })) return std::nullopt;
  if (!std::ranges::all_of(product.axes, [&](Expr axis) { return contains(sums->operands, axis); }))
    return std::nullopt;
  const auto is_at_point = [&](Expr written, Expr read) {
    return contains(own, written) ? is_constant(read) && read->range.within(0, extent_of(written) - 1)
                                  : read == written;
  };
  for (const Expr load : loads_of(map.operands())) {
    if (load->buffer() == sums->buffer() && !std::ranges::equal(sums->operands, load->operands, is_at_point))
      return std::nullopt;
  }
  const auto is_indirect = [](Expr target) {
    return std::ranges::any_of(target->operands, [](Expr e) { return e->reads_memory; });
  };
  return std::ranges::any_of(map.targets(), is_indirect) ? std::nullopt : std::optional(own);
}

class Fuser {
 public:
  Fuser(const Planner& planner, const Tree& tree, bool is_tiled)
      : planner_(planner), is_tiled_(is_tiled), counts_(planner.module, tree) {}

  void fuse(Tree& tree) {
    std::vector<Footprint> footprints = footprints_of(tree);
    for (std::size_t i = 0; i < tree.size(); ++i) {
      // Inside a launch the sums are near already, and each may have a thread of its own.
      if (tree[i].role != Role::launch) fuse(tree[i].body);
      if (tree[i].role != Role::statement || !can_take_epilogue(tree[i].statement, footprints[i])) continue;
      // The product moves down to its reader.
      const BufferId sums = tree[i].statement.writes[0].target->buffer();
      std::size_t j = i + 1;
      while (j < tree.size() && !touches(footprints[j], sums) && !disturbs(footprints[j], footprints[i])) ++j;
      if (j == tree.size() || tree[j].role != Role::statement || disturbs(footprints[j], footprints[i])) continue;
      const std::optional<Exprs> own = private_axes(tree[i].statement, tree[j].statement);
      const bool is_small = cost_of(tree[j].statement.operands()).total() <= kLargestEpilogue;
      if (!planner_.choose(Choice::fuse_epilogue, own && is_small)) continue;
      tree[j].statement = with_epilogue(std::exchange(tree[i].statement, {}), tree[j].statement, *own);
      footprints[j] = footprint_of(tree[j]);
    }
    std::erase_if(tree, [](const Unit& unit) { return unit.role == Role::statement && unit.statement.writes.empty(); });
  }

 private:
  /// An epilogue keeps a sum from being cut into tiles, so one that tiling might want comes later.
  bool can_take_epilogue(const Statement& product, const Footprint& footprint) const {
    if (product.form != Form::contraction || product.has_epilogue()) return false;
    const Buffer& sums = planner_.module.buffer_of(product.writes[0].target);
    const auto is_worth_tiling = [&](const Touch& touch) {
      const Buffer& buffer = planner_.module.buffers[touch.buffer];
      return buffer.is_temporary() && touch.dimension_of(product.summed) >= 0 &&
             buffer.bytes() > std::max(sums.bytes(), planner_.target.l2_bytes);
    };
    return counts_.is_local(product.writes[0].target->buffer(), 2) &&
           (is_tiled_ || extent_of(product.summed) <= ir::kSumBlock ||
            std::ranges::none_of(footprint, is_worth_tiling));
  }

  Statement with_epilogue(Statement product, const Statement& map, const Exprs& own) const {
    Module& module = planner_.module;
    const Expr old = product.writes[0].target;
    const Shape extents = extents_of(own);
    const BufferId sums = module.temporary(old->dtype, {element_count(extents)});
    Rewriter at_point([&](Expr load) {
      if (load->buffer() != old->buffer()) return load;
      const Exprs index = mapped(own, [&](Expr axis) {
        return load->operands[std::ranges::find(old->operands, axis) - old->operands.begin()];
      });
      return module.load(sums, {linear(module, 0, index, row_major_strides(extents))});
    });
    product.writes = joined(product.writes, map.writes);
    product.rewrite(at_point);
    return product;
  }

  const Planner& planner_;
  bool is_tiled_;
  StatementCounts counts_;
};

}  // namespace

void fuse_epilogues(const Planner& planner, Tree& tree, bool is_tiled) { Fuser(planner, tree, is_tiled).fuse(tree); }

}  // namespace cotan::plan
