// The loops for a map with reductions. Each block of the summed axis is reduced on its own, in the order of
// ops/order.h, whether the vector lanes run along that axis or across it.
#include <algorithm>

#include "ops/order.h"
#include "ops/reduce.h"
#include "plan/nest.h"

namespace cotan::plan {
namespace {

using ir::kSumLanes;

/// The most vector instructions that one step of a sum may unroll to.
constexpr int64_t kLargestStep = 320;

class BlockReducer {
 public:
  /// `index` gives the kept axes, `start` and `length` the block.
  BlockReducer(const Planner& planner, const Nest& nest, Exprs axes, Exprs index, Expr start, int64_t length)
      : planner_(planner),
        module_(planner.module),
        nest_(nest),
        axes_(std::move(axes)),
        index_(std::move(index)),
        start_(start),
        length_(length) {
    axes_.push_back(nest.summed);
    for (const Write& write : nest.writes) (write.reduction ? sums_ : maps_).push_back(write);
  }

  /// The sum's lanes are vector lanes.
  Block along() {
    const int64_t vector = std::min(nest_.vector_lanes(planner_.target), kSumLanes);
    const bool fits = cost_of(nest_.operands()).total() * (kSumLanes / vector) <= kLargestStep;
    const int64_t width = planner_.choose(Choice::sum_in_one_vector, fits) ? kSumLanes : vector;
    const std::vector<BufferId> totals = new_buffers(kSumLanes);
    Block block = reset(totals, module_.lanes(kSumLanes));
    append(block, for_tiles(module_, length_, kSumLanes, Binding::serial, [&](Expr row, int64_t count) {
             return for_tiles(module_, count, width, Binding::serial, [&](Expr first, int64_t lanes) {
               const Expr lane = first + module_.lanes(lanes);
               return accumulate(totals, lane, row + lane);
             });
           }));
    append(block, fold(totals));
    return block;
  }

  /// The vector lanes are `width` separate sums, and each lane of a sum is a chain of its own.
  Block across(int64_t width) {
    const auto is_ordered = [](const Write& write) {
      return is_float(write.value->dtype) &&
             (write.reduction == ir::Reduction::sum || write.reduction == ir::Reduction::product);
    };
    const int64_t ways = std::ranges::any_of(sums_, is_ordered) ? kSumLanes : 1;
    const Expr lanes = module_.lanes(width);
    const std::vector<BufferId> parts = new_buffers(ways * width);
    const auto chains = [&](int64_t first, int64_t count, int64_t links) {
      return for_tiles(module_, links == 0 ? 0 : count, 1, Binding::serial, [&](Expr way, int64_t) {
        const std::vector<BufferId> totals = new_buffers(width);
        Block block = reset(totals, lanes);
        append(block, for_tiles(module_, links, 1, Binding::serial, [&](Expr link, int64_t) {
                 return accumulate(totals, lanes, link * ways + way + first);
               }));
        std::vector<Store> stores;
        for (std::size_t i = 0; i < sums_.size(); ++i) {
          stores.push_back({module_.load(parts[i], {(way + first) * width + lanes}), module_.load(totals[i], {lanes})});
        }
        append(block, assign(std::move(stores)));
        return block;
      });
    };
    Block block = chains(0, length_ % ways, length_ / ways + 1);
    append(block, chains(length_ % ways, ways - length_ % ways, length_ / ways));
    append(block, store_results([&](std::size_t i) {
             Exprs terms;
             for (int64_t way = 0; way < std::min(ways, length_); ++way)
               terms.push_back(module_.load(parts[i], {lanes + way * width}));
             for (int64_t half = ways / 2; half > 0; half /= 2) {
               for (int64_t way = 0; way < half && way + half < std::ssize(terms); ++way) {
                 terms[way] = combine(i, terms[way], terms[way + half]);
               }
             }
             return terms[0];
           }));
    return block;
  }

 private:
  Rewriter at(Expr position) const {
    Exprs index = index_;
    index.push_back(start_ + position);
    return {axes_, index};
  }

  Expr combine(std::size_t sum, Expr a, Expr b) const { return apply(ir::opcode_of(*sums_[sum].reduction), a, b); }

  std::vector<BufferId> new_buffers(int64_t size) const {
    std::vector<BufferId> buffers;
    for (const Write& write : sums_) buffers.push_back(module_.temporary(write.value->dtype, {size}));
    return buffers;
  }

  Block reset(const std::vector<BufferId>& totals, Expr lanes) const {
    std::vector<Store> stores;
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      stores.push_back({module_.load(totals[i], {lanes}),
                        module_.constant(ir::identity(*sums_[i].reduction, sums_[i].value->dtype))});
    }
    return assign(std::move(stores));
  }

  /// Adds the elements at `position` in the block to `slot` of the totals, and does the plain stores there.
  Block accumulate(const std::vector<BufferId>& totals, Expr slot, Expr position) const {
    Rewriter rewrite = at(position);
    std::vector<Store> stores;
    for (const Write& write : maps_) stores.push_back({rewrite(write.target), rewrite(write.value)});
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      const Expr total = module_.load(totals[i], {slot});
      stores.push_back({total, combine(i, total, rewrite(sums_[i].value))});
    }
    return assign(std::move(stores));
  }

  /// Halves the lanes until one is left. Each half is a buffer of its own, so that it is a narrower register.
  Block fold(std::vector<BufferId> totals) const {
    Block block;
    for (int64_t half = kSumLanes / 2; half > 0; half /= 2) {
      const Expr lanes = module_.lanes(half);
      const std::vector<BufferId> halves = new_buffers(half);
      std::vector<Store> stores;
      for (std::size_t i = 0; i < sums_.size(); ++i) {
        stores.push_back({module_.load(halves[i], {lanes}),
                          combine(i, module_.load(totals[i], {lanes}), module_.load(totals[i], {lanes + half}))});
      }
      append(block, assign(std::move(stores)));
      totals = halves;
    }
    append(block, store_results([&](std::size_t i) { return module_.load(totals[i], {module_.index(0)}); }));
    return block;
  }

  Block store_results(const std::function<Expr(std::size_t)>& result) const {
    Rewriter rewrite = at(module_.index(0));
    std::vector<Store> stores;
    for (std::size_t i = 0; i < sums_.size(); ++i) stores.push_back({rewrite(sums_[i].target), result(i)});
    return assign(std::move(stores));
  }

  const Planner& planner_;
  Module& module_;
  const Nest& nest_;
  Exprs axes_;
  Exprs index_;
  Expr start_;
  int64_t length_;
  std::vector<Write> sums_;
  std::vector<Write> maps_;
};

}  // namespace

Block bind_reduction(const Planner& planner, const Nest& nest) {
  Module& module = planner.module;
  const bool along = planner.choose(Choice::lanes_along_sum, nest.lanes == nest.summed);
  Exprs axes = without(nest.axes, {nest.lanes});
  const Shape outer = extents_of(axes);
  if (!along) axes.push_back(nest.lanes);
  // Several vectors at once hide the latency of the chains, as far as the registers go.
  const int64_t size = cost_of(nest.operands()).total() + 4 * std::ssize(nest.writes);
  const int64_t vectors = size <= 8 ? 4 : size <= 64 ? 2 : 1;
  return for_each(module, outer, Binding::independent, [&](const Exprs& index) {
    return for_tiles(
        module, extent_of(nest.summed), ir::kSumBlock, Binding::independent, [&](Expr start, int64_t length) {
          if (along) return BlockReducer(planner, nest, axes, index, start, length).along();
          const int64_t width = nest.vector_lanes(planner.target) * vectors;
          return for_tiles(module, extent_of(nest.lanes), width, Binding::independent, [&](Expr first, int64_t lanes) {
            Exprs with_lanes = index;
            with_lanes.push_back(first + module.lanes(lanes));
            return BlockReducer(planner, nest, axes, with_lanes, start, length).across(lanes);
          });
        });
  });
}

}  // namespace cotan::plan
