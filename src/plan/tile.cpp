#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "ops/order.h"
#include "plan/grouping.h"
#include "plan/passes.h"

namespace cotan::plan {
namespace {

/// A tile that fills whole vectors of any width.
constexpr int64_t kVectorTile = 16;
/// Of a row that lies in memory: a shorter piece would waste lines and lanes.
constexpr int64_t kShortestPiece = 64;

using AxisSet = std::unordered_set<Expr>;

/// What a loop over the tiles of one axis would do for a group of units.
struct Proposal {
  int64_t tile = 0;
  double saving = 0;  ///< Bytes that no longer travel from beyond the cache, less those that newly do.
};

bool is_batch(const Statement& product, Expr axis) {
  return depends_on(product.writes[0].value, axis) && depends_on(product.writes[0].factor, axis);
}

Fusible aligned_along(Expr axis) {
  return [axis](const Touch& a, const Touch& b) { return a.is_aligned_with(b, axis); };
}

class Tiler {
 public:
  Tiler(const Planner& planner, Tree& tree, bool short_axes)
      : planner_(planner), module_(planner.module), short_axes_(short_axes), counts_(module_, tree) {
    note_steps(tree);
    for (const Unit& unit : tree) {
      for_units(unit, [&](const Unit& inner) { note_independent_axes(inner); });
    }
  }

  void fuse(Tree& tree) {
    Items items;
    std::map<int, Expr> axes;
    for (Unit& unit : tree) {
      if (unit.role == Role::tiles) fuse_inside(unit);
      Footprint footprint = footprint_of(unit);
      items.push_back({std::move(unit), std::move(footprint)});
    }
    const AxisSet crowded = axes_of_large_temporaries(items);
    for (Item& item : items) {
      for (const Expr axis : tileable_axes(item, crowded)) {
        item.keys.push_back(axes.emplace(axis->id, axis).first->first);
      }
    }
    Grouping grouping(planner_, std::move(items));
    for (const Expr axis : by_saving(grouping, axes))
      grouping.fuse(axis->id, aligned_along(axis), [&](Items group) { return tile(std::move(group), axis); });
    tree = grouping.take_tree();
    for (Unit& unit : tree) {
      if (unit.role != Role::tiles) fuse(unit.body);
    }
  }

 private:
  void fuse_inside(Unit& loop) {
    covered_[loop.axis] = loop.tile;
    fuse(loop.body);
    covered_.erase(loop.axis);
  }

  /// The axes along which products have nothing in common; and, for the threads, the rows of a recurrence.
  void note_independent_axes(const Unit& unit) {
    for_statements(unit, [&](const Statement& product) {
      if (product.form != Form::contraction) return;
      for (const Expr axis : product.axes) {
        if (is_batch(product, axis)) {
          batches_.insert(axis);
        } else if (unit.role == Role::scan) {
          recurrent_rows_.insert(axis);
        }
      }
    });
  }

  /// Merging unrolls short axes, so those that are worth a loop get theirs before it.
  bool is_wanted(Expr axis) const {
    if (covered_.contains(axis) || (extent_of(axis) <= kShortAxis) != short_axes_) return false;
    return !short_axes_ || batches_.contains(axis) || (recurrent_rows_.contains(axis) && planner_.target.threads > 1);
  }

  /// Whether a product outside any scan would pack one factor again for each tile.
  static bool repacks(const Unit& unit, Expr axis) {
    if (unit.role != Role::statement || unit.statement.form != Form::contraction) return false;
    const auto is_shared = [&](Expr factor) { return factor->reads_memory && !depends_on(factor, axis); };
    return is_shared(unit.statement.writes[0].value) || is_shared(unit.statement.writes[0].factor);
  }

  void note_steps(const Tree& tree) {
    for (const Unit& unit : tree) {
      if (unit.role == Role::scan) covered_[unit.axis] = 1;
      note_steps(unit.body);
    }
  }

  /// The bytes of a buffer that one iteration of the loops around it touches.
  int64_t bytes_of(const Touch& touch) const {
    const Buffer& buffer = module_.buffers[touch.buffer];
    int64_t bytes = size_of(buffer.dtype);
    for (std::size_t d = 0; d < touch.spans.size(); ++d) {
      const Span& span = touch.spans[d];
      const auto loop = span.variables.size() == 1 ? covered_.find(span.variables[0]) : covered_.end();
      bytes *= loop == covered_.end() ? buffer.shape[d] : std::min(buffer.shape[d], loop->second);
    }
    return bytes;
  }

  bool is_large_temporary(const Touch& touch) const {
    return module_.buffers[touch.buffer].is_temporary() && bytes_of(touch) > planner_.target.l2_bytes;
  }

  AxisSet axes_of_large_temporaries(const Items& items) const {
    AxisSet axes;
    for (const Item& item : items) {
      for (const Touch& touch : item.footprint) {
        if (!is_large_temporary(touch)) continue;
        for (const Span& span : touch.spans) axes.insert(span.index);
      }
    }
    return axes;
  }

  Exprs tileable_axes(const Item& item, const AxisSet& crowded) const {
    bool is_plain = true;
    for_units(item.unit,
              [&](const Unit& unit) { is_plain &= unit.role == Role::statement || unit.role == Role::scan; });
    if (!is_plain) return {};
    const Unit* first = &item.unit;
    while (first->role != Role::statement) first = first->body.data();
    Exprs axes = first->statement.all_axes();
    std::erase_if(axes, [&](Expr axis) {
      if (!is_wanted(axis) || (short_axes_ && repacks(item.unit, axis))) return true;
      return !(item.unit.role == Role::scan ? can_tile_scan(item, axis) : can_tile_statement(item, axis, crowded));
    });
    return axes;
  }

  /// A sum along the axis forces large tiles on the group, and an accumulator also keeps them in order. That is worth
  /// it only to spare a large temporary: its own, or that of a group which needs something else that it writes.
  bool can_tile_statement(const Item& item, Expr axis, const AxisSet& crowded) const {
    const Statement& statement = item.unit.statement;
    if (axis != statement.summed && !statement.accumulates_along(axis)) return true;
    if (axis == statement.summed && (extent_of(axis) <= ir::kSumBlock || statement.has_epilogue())) return false;
    const auto is_ordered = [&](Expr other) { return statement.accumulates_along(other); };
    if (statement.form == Form::scatter && *std::ranges::find_if(statement.axes, is_ordered) != axis) return false;
    const auto is_worth = [&](const Touch& touch) {
      if (!module_.buffers[touch.buffer].is_temporary() || touch.dimension_of(axis) < 0) return false;
      return is_large_temporary(touch) || (touch.writes && crowded.contains(axis));
    };
    return planner_.choose(Choice::admit_sum_to_tile, std::ranges::any_of(item.footprint, is_worth));
  }

  /// A scan can run tile by tile if nothing passes between points of the axis from one step to another.
  static bool can_tile_scan(const Item& item, Expr axis) {
    bool independent = true;
    for_statements(item.unit, [&](const Statement& statement) {
      independent &= contains(statement.all_axes(), axis) && !statement.accumulates_along(axis);
    });
    return independent && std::ranges::all_of(item.footprint, [&](const Touch& touch) {
             // Each point must own its elements at every step, as it does those of a block of a sum.
             const auto stays_put = [&](const Span& span) {
               return !contains(span.variables, axis) || (span.variables.size() == 1 && !span.reads_memory);
             };
             return !touch.writes || touch.dimension_of(axis) >= 0 ||
                    (!touch.reads && touch.statements == 1 && std::ranges::all_of(touch.spans, stays_put));
           });
  }

  /// The axes worth tiling, best first.
  Exprs by_saving(const Grouping& grouping, const std::map<int, Expr>& axes) const {
    std::vector<std::pair<double, Expr>> ranked;
    for (const auto& [key, axis] : axes) {
      double saving = 0;
      for (const Group& members : grouping.groups(key, aligned_along(axis)))
        saving += std::max(propose(members, axis).saving, 0.0);
      if (saving > 0) ranked.emplace_back(saving, axis);
    }
    std::ranges::stable_sort(ranked, std::ranges::greater(), &std::pair<double, Expr>::first);
    Exprs best_first;
    for (const auto& [saving, axis] : ranked) best_first.push_back(axis);
    return best_first;
  }

  /// The multiple of which a statement needs its tiles to be.
  int64_t granule_of(const Statement& statement, Expr axis) const {
    if (statement.summed == axis) return ir::kSumBlock;
    if (statement.form != Form::contraction) return 1;
    const Write& write = statement.writes[0];
    if (depends_on(write.value, axis) == depends_on(write.factor, axis)) return 1;
    const Expr other = depends_on(write.value, axis) ? write.factor : write.value;
    int64_t rows = 1;
    for (const Expr kept : statement.axes) {
      const auto loop = covered_.find(kept);
      if (kept != axis && !depends_on(other, kept)) rows *= loop == covered_.end() ? extent_of(kept) : loop->second;
    }
    // Six vectors' worth fills whole register tiles in either direction, and repays packing the other factor.
    const int64_t product_tile = 6 * planner_.target.vector_bytes / size_of(write.target->dtype);
    return rows >= product_tile ? 1 : product_tile;
  }

  int64_t tile_size(const Group& members, Expr axis, int64_t bytes_per_point) const {
    const Target& target = planner_.target;
    int64_t granule = 1;
    bool has_product = false;
    for (const Item* member : members) {
      for_statements(member->unit, [&](const Statement& statement) {
        const int64_t wanted = granule_of(statement, axis);
        // The blocks of a sum are a necessity; the rest is a preference.
        if (granule != ir::kSumBlock) granule = statement.summed == axis ? wanted : std::max(granule, wanted);
        has_product |= statement.form == Form::contraction;
      });
    }
    // Leave the second-level cache only for a tile that would otherwise be too thin.
    int64_t tile = target.l2_bytes / 2 / bytes_per_point;
    if (!has_product && tile >= kVectorTile) {
      granule = std::max(granule, kVectorTile);
      tile = std::min(tile, std::max(target.l1_bytes * 3 / 4 / bytes_per_point, granule));
    }
    if (target.threads > 1) tile = std::min(tile, ceil_divide(extent_of(axis), 4 * int64_t{target.threads}));
    tile = std::max(tile / granule, int64_t{1}) * granule;
    // A ragged end would be a second copy of the products' code.
    const int64_t even = round_up(tile, kShortestPiece);
    return has_product && extent_of(axis) % tile != 0 && extent_of(axis) % even == 0 && 2 * even <= 3 * tile ? even
                                                                                                             : tile;
  }

  Proposal propose(const Group& members, Expr axis) const {
    std::vector<Touch> touches;
    std::unordered_map<BufferId, double> passes;
    double repeated = 0;
    bool has_scan = false;
    for (const Item* member : members) {
      has_scan |= member->unit.role == Role::scan;
      for (const Touch& touch : member->footprint) {
        touches.push_back(touch);
        const bool each_step = member->unit.role == Role::scan && !touch.depends_on(member->unit.axis);
        const double times = each_step ? static_cast<double>(extent_of(member->unit.axis)) : 1;
        passes[touch.buffer] += times;
        const int64_t bytes = bytes_of(touch);
        if (!touch.depends_on(axis) && bytes > planner_.target.l1_bytes) repeated += static_cast<double>(bytes) * times;
      }
    }
    int64_t moving = 0;
    int64_t in_pieces = 0;  // Of those bytes, the ones in rows that a tile cuts.
    double saving = 0;
    for (const Touch& touch : by_buffer(std::move(touches))) {
      if (touch.dimension_of(axis) < 0) continue;
      moving += bytes_of(touch);
      if (!counts_.is_local(touch) && touch.spans.size() > 1 && touch.spans.back().index == axis)
        in_pieces += bytes_of(touch);
      saving += static_cast<double>(bytes_of(touch)) * (passes[touch.buffer] - (counts_.is_local(touch) ? 0 : 1));
    }
    // Beyond these sizes the data would not stay near from one statement, or one step, to the next.
    if (moving <= (has_scan ? planner_.target.l1_bytes : planner_.target.l2_bytes / 2)) return {};
    // Short pieces of many rows defeat the prefetcher, which only a large saving makes up for.
    const bool cuts_rows = in_pieces > moving / 16;
    if (cuts_rows && saving < static_cast<double>(moving) / 2) return {};
    if (short_axes_) return propose_short(members, axis, saving);
    int64_t tile = tile_size(members, axis, ceil_divide(moving, extent_of(axis)));
    if (cuts_rows) tile = round_up(tile, kShortestPiece);
    const auto cost = [&] { return repeated * static_cast<double>(ceil_divide(extent_of(axis), tile) - 1); };
    while (cost() > saving / 2) tile *= 2;
    return {tile, tile < extent_of(axis) ? saving - cost() : 0};
  }

  /// One product of a batch at a time; or rows of a recurrence for each thread, if its steps are too short to share.
  Proposal propose_short(const Group& members, Expr axis, double saving) const {
    double step = 0;
    bool has_product = false;
    for (const Item* member : members) {
      for_statements(member->unit, [&](const Statement& statement) {
        if (statement.form != Form::contraction) return;
        has_product = true;
        if (member->unit.role == Role::scan)
          step = std::max(step, static_cast<double>(point_count(statement.all_axes())));
      });
    }
    if (batches_.contains(axis)) return {1, has_product ? saving : 0};
    constexpr double kProductsPerInstruction = 8;
    const bool is_worth =
        step > 0 && step < kProductsPerInstruction * planner_.target.parallel_work &&
        std::ranges::none_of(covered_, [&](const auto& loop) { return batches_.contains(loop.first); });
    return {ceil_divide(extent_of(axis), planner_.target.threads), is_worth ? 1.0 : 0};
  }

  Items tile(Items group, Expr axis) {
    Group members;
    for (const Item& item : group) members.push_back(&item);
    const Proposal proposal = propose(members, axis);
    if (!planner_.choose(Choice::tile_group, proposal.saving > 0)) return group;

    Unit loop{.role = Role::tiles, .axis = axis, .tile = proposal.tile, .binding = Binding::independent};
    for (Item& item : group) {
      planner_.choose(Choice::tile_around_scan, item.unit.role == Role::scan);
      if (item.unit.statement.accumulates_along(axis)) loop.binding = Binding::serial;
      loop.body.push_back(std::move(item.unit));
    }
    planner_.choose(Choice::tile_with_accumulator, loop.binding == Binding::serial);
    Footprint footprint = footprint_of(loop);
    for (const Touch& touch : footprint) {
      const int dimension = touch.dimension_of(axis);
      if (dimension < 0 || !planner_.choose(Choice::shrink_buffer_to_tile, counts_.is_local(touch))) continue;
      Buffer& buffer = module_.buffers[touch.buffer];
      buffer.window.resize(buffer.shape.size());
      buffer.window[dimension] = axis;
      buffer.shape[dimension] = loop.tile;
    }
    fuse_inside(loop);
    Items fused;
    fused.push_back({std::move(loop), std::move(footprint)});
    return fused;
  }

  const Planner& planner_;
  Module& module_;
  bool short_axes_;
  AxisSet batches_;
  AxisSet recurrent_rows_;
  StatementCounts counts_;
  std::unordered_map<Expr, int64_t> covered_;  ///< How much of an axis one iteration of a loop over it covers.
};

}  // namespace

void fuse_batches(const Planner& planner, Tree& tree) { Tiler(planner, tree, true).fuse(tree); }
void fuse_tiles(const Planner& planner, Tree& tree) { Tiler(planner, tree, false).fuse(tree); }

}  // namespace cotan::plan
