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

/// The other reductions give the same bits in any order.
bool has_order(const Write& write) {
  return is_float(write.value->dtype) &&
         (write.reduction == ir::Reduction::sum || write.reduction == ir::Reduction::product);
}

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
        length_(length),
        ways_(std::ranges::any_of(nest.writes, has_order) ? kSumLanes : 1) {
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
               return accumulate(totals, lane, at(row + lane));
             });
           }));
    append(block, fold(totals));
    return block;
  }

  /// The vector lanes are `width` separate sums, and each lane of a sum is a chain of its own, run in registers.
  Block down_columns(int64_t width) {
    const Expr lanes = module_.lanes(width);
    const std::vector<BufferId> parts = new_buffers(ways_ * width);
    const auto chains = [&](int64_t first, int64_t count, int64_t links) {
      return for_tiles(module_, links == 0 ? 0 : count, 1, Binding::serial, [&](Expr way, int64_t) {
        const std::vector<BufferId> totals = new_buffers(width);
        Block block = reset(totals, lanes);
        append(block, for_tiles(module_, links, 1, Binding::serial, [&](Expr link, int64_t) {
                 return accumulate(totals, lanes, at(link * ways_ + way + first, lanes));
               }));
        std::vector<Store> stores;
        for (std::size_t i = 0; i < sums_.size(); ++i) {
          stores.push_back({module_.load(parts[i], {(way + first) * width + lanes}), module_.load(totals[i], {lanes})});
        }
        append(block, assign(std::move(stores)));
        return block;
      });
    };
    Block block = chains(0, length_ % ways_, length_ / ways_ + 1);
    append(block, chains(length_ % ways_, ways_ - length_ % ways_, length_ / ways_));
    append(block, fold_parts(parts, width, lanes));
    return block;
  }

  /// The same sums for a strip of `columns`, a row at a time, so that memory is read in order. The chains wait in the
  /// first-level cache.
  Block row_by_row(int64_t columns, int64_t width) {
    // Where the chains are too many for that cache, each is finished before the next.
    const bool by_chain =
        length_ % ways_ == 0 && ways_ * columns * size_of(sums_[0].value->dtype) > planner_.target.l1_bytes / 2;
    const int64_t links = length_ / ways_;
    const std::vector<BufferId> parts = new_buffers(ways_ * columns);
    const auto for_vectors = [&](int64_t extent, const std::function<Block(Expr)>& body) {
      return for_tiles(module_, extent, width, Binding::serial,
                       [&](Expr first, int64_t lanes) { return body(first + module_.lanes(lanes)); });
    };
    Block block = for_vectors(ways_ * columns, [&](Expr slot) { return reset(parts, slot); });
    append(block, for_tiles(module_, length_, 1, Binding::serial, [&](Expr turn, int64_t) {
             const Expr row = by_chain ? modulo(turn, links) * ways_ + quotient(turn, links) : turn;
             return for_vectors(columns, [&](Expr column) {
               return accumulate(parts, modulo(row, ways_) * columns + column, at(row, column));
             });
           }));
    append(block, for_vectors(columns, [&](Expr column) { return fold_parts(parts, columns, column); }));
    return block;
  }

 private:
  /// Moves the statement to `position` in the block, and to `column` in the strip if the lanes run across the sum.
  Rewriter at(Expr position, Expr column = {}) const {
    Exprs index = index_;
    if (column) index.back() = index.back() + column;
    index.push_back(start_ + position);
    return {axes_, index};
  }

  Block fold_parts(const std::vector<BufferId>& parts, int64_t stride, Expr column) const {
    return store_results(column, [&](std::size_t i) {
      Exprs terms;
      for (int64_t way = 0; way < std::min(ways_, length_); ++way) {
        terms.push_back(module_.load(parts[i], {column + way * stride}));
      }
      for (int64_t half = ways_ / 2; half > 0; half /= 2) {
        for (int64_t way = 0; way < half && way + half < std::ssize(terms); ++way) {
          terms[way] = combine(i, terms[way], terms[way + half]);
        }
      }
      return terms[0];
    });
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

  /// Adds the elements that `rewrite` picks to `slot` of the totals, and does the plain stores there.
  Block accumulate(const std::vector<BufferId>& totals, Expr slot, Rewriter rewrite) const {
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
    append(block, store_results({}, [&](std::size_t i) { return module_.load(totals[i], {module_.index(0)}); }));
    return block;
  }

  Block store_results(Expr column, const std::function<Expr(std::size_t)>& result) const {
    Rewriter rewrite = at(module_.index(0), column);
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
  int64_t ways_;  ///< The chains of each sum, when the lanes run across it.
  std::vector<Write> sums_;
  std::vector<Write> maps_;
};

/// The loops for one block when the lanes run along a kept axis, which is the last of `axes`.
Block reduce_across(const Planner& planner, const Nest& nest, const Exprs& axes, const Exprs& index, Expr start,
                    int64_t length) {
  // Several vectors at once hide the latency of the chains, as far as the registers go.
  const int64_t size = cost_of(nest.operands()).total() + 4 * std::ssize(nest.writes);
  const int64_t vector = nest.vector_lanes(planner.target);
  const int64_t columns = extent_of(nest.lanes);
  int64_t width = vector * (size <= 16 && nest.writes.size() == 1 ? 4 : size <= 64 ? 2 : 1);
  if (columns <= width * 3 / 2) width = round_up(columns, vector);
  const auto is_assembled = [&](Expr access) { return is_strided(access, nest.lanes); };
  const bool by_rows = planner.choose(Choice::reduce_row_by_row,
                                      columns >= 8 * vector && std::ranges::none_of(nest.accesses(), is_assembled));
  const int64_t room = planner.target.l1_bytes / 4 / planner.target.vector_bytes * vector / std::ssize(nest.writes);
  const int64_t strip = by_rows ? round_up(room + 1, width) : width;
  return for_tiles(planner.module, columns, strip, Binding::independent, [&](Expr first, int64_t count) {
    BlockReducer reducer(planner, nest, axes, joined(index, Exprs{first}), start, length);
    return by_rows ? reducer.row_by_row(count, width) : reducer.down_columns(count);
  });
}

}  // namespace

Block bind_reduction(const Planner& planner, const Nest& nest) {
  const bool along = planner.choose(Choice::lanes_along_sum, nest.lanes == nest.summed);
  const Exprs outer = without(nest.axes, {nest.lanes});
  return for_each(planner.module, extents_of(outer), Binding::independent, [&](const Exprs& index) {
    const auto reduce_block = [&](Expr start, int64_t length) {
      return along ? BlockReducer(planner, nest, outer, index, start, length).along()
                   : reduce_across(planner, nest, joined(outer, Exprs{nest.lanes}), index, start, length);
    };
    return for_tiles(planner.module, extent_of(nest.summed), ir::kSumBlock, Binding::independent, reduce_block);
  });
}

}  // namespace cotan::plan
