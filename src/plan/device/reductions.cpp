// Reductions on a GPU, in the order of ops/order.h. The lanes of a block of the sum are neighbouring threads if the
// summed axis is the contiguous one, and otherwise one thread runs them all.
#include <algorithm>

#include "ops/order.h"
#include "ops/reduce.h"
#include "plan/device/crew.h"

namespace cotan::plan {
namespace {

using ir::kSumLanes;

bool has_lanes_in_threads(const Nest& nest) {
  const Exprs loads = loads_of(nest.operands());
  if (loads.empty() || point_count(nest.axes) < kSumLanes) return true;
  const Expr largest =
      std::ranges::max(loads, {}, [&](Expr load) { return point_count(among(nest.all_axes(), load->variables)); });
  return std::ranges::none_of(nest.axes, [&](Expr axis) { return first_step(largest, axis) == 1; });
}

/// A value as words of 32 bits, and back.
Exprs words_of(Expr x) {
  if (size_of(x->dtype) < 4) return {convert(x, u32)};
  if (size_of(x->dtype) == 4) return {apply(Opcode::bitcast, u32, {x})};
  const Expr bits = apply(Opcode::bitcast, u64, {x});
  return {convert(bits, u32), convert(apply(Opcode::shift_right, bits, x->module->constant({u64, 32})), u32)};
}

Expr from_words(const Exprs& words, DType dtype) {
  if (size_of(dtype) < 4) return convert(words[0], dtype);
  if (size_of(dtype) == 4) return apply(Opcode::bitcast, dtype, {words[0]});
  const Expr high = apply(Opcode::shift_left, convert(words[1], u64), words[0]->module->constant({u64, 32}));
  return apply(Opcode::bitcast, dtype, {apply(Opcode::bit_or, convert(words[0], u64), high)});
}

class Reducer {
 public:
  Reducer(Site& site, const Crew& crew, const Nest& nest)
      : site_(site),
        module_(site.module()),
        crew_(crew),
        nest_(nest),
        length_(std::min(extent_of(nest.summed), ir::kSumBlock)),
        chunk_(module_.variable(ceil_divide(extent_of(nest.summed), ir::kSumBlock))),
        is_small_(cost_of(nest.operands()).total() <= kSmallBody) {
    for (const Write& write : nest.writes) (write.reduction ? sums_ : maps_).push_back(write);
    totals_ = mapped(sums_, [&](const Write& sum) { return element(site.registers(sum.value->dtype, 1), 0); });
  }

  Block lanes_in_threads() {
    axes_ = joined(in_memory_order(nest_, nest_.axes), Exprs{chunk_});
    const int64_t at_once = crew_.threads / kSumLanes;
    const Expr lane = modulo(crew_.thread, kSumLanes);
    return crew_.share_among_blocks(ceil_divide(point_count(axes_), at_once), [&](Expr round) {
      const Expr item = round * at_once + quotient(crew_.thread, kSumLanes);
      // Every thread takes part in the folding, whether it has work or not.
      Block block = joined(reset(), if_below(item, point_count(axes_), [&](Expr own) { return chain(own, lane); }));
      const bool shuffles = site_.planner.choose(Choice::fold_by_shuffles, site_.gpu().has_shuffles);
      for (std::size_t i = 0; i < sums_.size(); ++i)
        append(block, shuffles ? fold_in_wave(i) : fold_in_shared(i, lane));
      append(block, if_below(item, point_count(axes_), [&](Expr own) {
               return if_below(lane, 1, [&](Expr /*first*/) { return store(own, totals_); });
             }));
      return block;
    });
  }

  Block lanes_in_turn() {
    axes_ = prepended(chunk_, in_memory_order(nest_, nest_.axes));
    const std::vector<BufferId> parts =
        mapped(sums_, [&](const Write& sum) { return site_.registers(sum.value->dtype, kSumLanes); });
    return crew_.share(point_count(axes_), [&](Expr item) {
      const auto run_lane = [&](Expr lane) {
        const auto keep = [&](int i) { return Store{module_.load(parts[i], {lane}), totals_[i]}; };
        return joined(reset(), chain(item, lane), assign(mapped(range(0, sums_.size()), keep)));
      };
      const auto folded = [&](int i) { return fold(i, parts[i], module_.index(0)); };
      return joined(count_to(module_, kSumLanes, run_lane, is_small_),
                    store(item, mapped(range(0, sums_.size()), folded)));
    });
  }

 private:
  static constexpr int64_t kSmallBody = 24;

  Expr element(BufferId buffer, int64_t position) const { return module_.load(buffer, {module_.index(position)}); }
  Expr combine(std::size_t sum, Expr a, Expr b) const { return apply(ir::opcode_of(*sums_[sum].reduction), a, b); }

  Block reset() const {
    return assign(mapped(range(0, sums_.size()), [&](int i) {
      return Store{totals_[i], module_.constant(ir::identity(*sums_[i].reduction, totals_[i]->dtype))};
    }));
  }

  /// Adds up one lane of one block of the sums, and does the plain stores on the way.
  Block chain(Expr item, Expr lane) const {
    Rewriter outer = at_point(axes_, item);
    const auto link = [&](Expr number) {
      const Expr position = outer(chunk_) * ir::kSumBlock + number * kSumLanes + lane;
      return if_below(position, extent_of(nest_.summed), [&](Expr inside) {
        Rewriter at = outer;
        at.replace(nest_.summed, inside);
        std::vector<Store> stores =
            mapped(maps_, [&](const Write& map) { return Store{at(map.target), at(map.value)}; });
        for (std::size_t i = 0; i < sums_.size(); ++i)
          stores.push_back({totals_[i], combine(i, totals_[i], at(sums_[i].value))});
        return assign(std::move(stores));
      });
    };
    return count_to(module_, ceil_divide(length_, kSumLanes), link, is_small_);
  }

  Expr fold(std::size_t sum, BufferId lanes, Expr first) const {
    Exprs terms = mapped(range(0, kSumLanes), [&](int lane) { return module_.load(lanes, {first + lane}); });
    for (int64_t half = kSumLanes / 2; half > 0; half /= 2) {
      for (int64_t lane = 0; lane < half; ++lane) terms[lane] = combine(sum, terms[lane], terms[lane + half]);
    }
    return terms[0];
  }

  Block fold_in_wave(std::size_t sum) const {
    const Expr total = totals_[sum];
    const Exprs words = words_of(total);
    const BufferId passed = site_.registers(u32, std::ssize(words));
    const std::vector<Store> moves =
        mapped(range(0, words.size()), [&](int i) { return Store{element(passed, i), words[i]}; });
    const Expr other = from_words(mapped(moves, [](const Store& move) { return move.target; }), total->dtype);
    Block block;
    for (int64_t half = kSumLanes / 2; half > 0; half /= 2) {
      block.push_back({.action = Action::shuffle, .stores = moves, .stride = half});
      append(block, assign({{total, combine(sum, total, other)}}));
    }
    return block;
  }

  Block fold_in_shared(std::size_t sum, Expr lane) const {
    const Expr total = totals_[sum];
    const BufferId lanes = site_.fold_area(total->dtype, crew_.threads);
    const auto finish = [&](Expr /*first*/) {
      return assign({{total, fold(sum, lanes, quotient(crew_.thread, kSumLanes) * kSumLanes)}});
    };
    return joined(assign({{module_.load(lanes, {crew_.thread}), total}}), crew_.barrier(), if_below(lane, 1, finish),
                  crew_.barrier());
  }

  Block store(Expr item, const Exprs& results) const {
    Rewriter at = at_point(axes_, item);
    at.replace(nest_.summed, at(chunk_) * ir::kSumBlock);
    return assign(mapped(range(0, sums_.size()), [&](int i) { return Store{at(sums_[i].target), results[i]}; }));
  }

  Site& site_;
  Module& module_;
  const Crew& crew_;
  const Nest& nest_;
  int64_t length_;  ///< Of the longest block of the sum.
  Expr chunk_;      ///< Counts those blocks.
  bool is_small_;
  Exprs axes_;  ///< The kept axes and `chunk_`.
  std::vector<Write> sums_;
  std::vector<Write> maps_;
  Exprs totals_;
};

}  // namespace

Block share_reduction(Site& site, const Crew& crew, const Nest& nest) {
  site.kinds.insert(KernelKind::reduction);
  Reducer reducer(site, crew, nest);
  const bool in_threads = site.planner.choose(Choice::lanes_in_threads, crew.threads > 1 && has_lanes_in_threads(nest));
  return in_threads ? reducer.lanes_in_threads() : reducer.lanes_in_turn();
}

Block launch_reduction(Site& site, const Nest& nest) {
  const int64_t items = point_count(nest.axes) * ceil_divide(extent_of(nest.summed), ir::kSumBlock);
  const Crew crew = Crew::of_threads(site, items * (has_lanes_in_threads(nest) ? kSumLanes : 1));
  return crew.launch(share_reduction(site, crew, nest));
}

}  // namespace cotan::plan
