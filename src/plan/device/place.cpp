// The blocks of a launch of several statements: their size, their tile, and the buffers that they keep near.
#include <algorithm>

#include "ops/order.h"
#include "plan/device/passes.h"
#include "plan/device/survey.h"

namespace cotan::plan {
namespace {

/// With no more parallel work than this at each point, a point is better left to one thread, which needs no barrier.
constexpr int64_t kSerialPoints = 4;
constexpr int64_t kPrivateBytes = 512;
/// More would leave a processor too few blocks to hide their waiting.
constexpr int64_t kLocalBytes = 32 << 10;

/// The threads that the busiest statement could use at one point of `split`.
int64_t width_of(const Survey& survey, const Exprs& split) {
  int64_t widest = 1;
  for (const Statement* statement : survey.statements) {
    Exprs axes = without(statement->axes, split);
    std::erase_if(axes, [&](Expr axis) { return statement->accumulates_along(axis); });
    const bool reduces = statement->form == Form::map && statement->summed;
    const int64_t lanes = reduces ? ceil_divide(extent_of(statement->summed), ir::kSumBlock) * ir::kSumLanes : 1;
    widest = std::max(widest, point_count(axes) * lanes);
  }
  return widest;
}

int64_t largest_divisor(int64_t extent, int64_t limit) {
  int64_t divisor = std::clamp<int64_t>(limit, 1, extent);
  while (extent % divisor != 0) --divisor;
  return divisor;
}

/// A tile divides its axis, since a ragged one would be a second copy of the code.
void size_blocks(const Planner& planner, const Survey& survey, bool holds_weights, Launch& launch) {
  const Gpu& gpu = *planner.target.gpu;
  const int64_t width = width_of(survey, launch.axes);
  const bool is_serial = !holds_weights && width <= (launch.axes.empty() ? 1 : kSerialPoints);
  if (planner.choose(Choice::one_thread_for_each_point, is_serial)) return;
  if (!launch.axes.empty() && !holds_weights) {
    const Expr last = launch.axes.back();
    const int64_t least = survey.cuts_rows(last, launch.axes) ? kShortAxis : 1;
    launch.tile = largest_divisor(extent_of(last), std::max(least, gpu.usual_threads() / width));
  }
  launch.threads = std::max(launch.threads, round_up(std::min(width * launch.tile, gpu.usual_threads()), gpu.wave));
}

class Placer {
 public:
  Placer(const Planner& planner, const Tree& tree)
      : planner_(planner), module_(planner.module), counts_(module_, tree) {}

  void place(Tree& tree) {
    for (Unit& unit : tree) {
      if (unit.role != Role::launch) {
        place(unit.body);
      } else if (!unit.is_single_launch()) {
        place_launch(unit);
      }
    }
  }

 private:
  /// The part of a buffer that one block or thread reaches.
  Buffer part_of(const Touch& touch, const Launch& launch) const {
    const Buffer& whole = module_.buffers[touch.buffer];
    Buffer part{.dtype = whole.dtype, .shape = whole.shape, .window = Exprs(whole.shape.size())};
    for (const Expr axis : launch.axes) {
      part.window[touch.dimension_of(axis)] = axis;
      part.shape[touch.dimension_of(axis)] = axis == launch.axes.back() ? launch.tile : 1;
    }
    return part;
  }

  void place_launch(Unit& unit) {
    const Survey survey(unit);
    Launch& launch = unit.launch;
    bool holds_weights = false;
    for_units(unit, [&](const Unit& inner) { holds_weights |= inner.weights.has_value(); });
    size_blocks(planner_, survey, holds_weights, launch);

    Footprint wanted = footprint_of(unit);
    std::erase_if(wanted, [&](const Touch& touch) {
      const auto is_split = [&](Expr axis) { return touch.dimension_of(axis) >= 0; };
      const bool is_carry = survey.has_loop && touch.reads;
      return !touch.writes || !std::ranges::all_of(launch.axes, is_split) || !(counts_.is_local(touch) || is_carry);
    });
    std::ranges::stable_sort(wanted, {}, [&](const Touch& touch) { return part_of(touch, launch).bytes(); });

    const bool is_private = launch.threads == 1;
    int64_t room = is_private ? kPrivateBytes
                              : std::min(kLocalBytes, planner_.target.gpu->spare_shared_bytes() - launch.shared_bytes);
    std::unordered_map<BufferId, BufferId> names;
    Tree before;
    Tree after;
    for (const Touch& touch : wanted) {
      Buffer part = part_of(touch, launch);
      room -= is_private ? part.bytes() : round_up(part.bytes(), kSharedAlignment);
      if (!planner_.choose(Choice::keep_in_block, room >= 0)) break;
      part.storage = is_private ? Storage::registers : Storage::scratch;
      const BufferId near = names[touch.buffer] = module_.add(part);
      if (!planner_.choose(Choice::copy_carry_into_block, !counts_.is_local(touch))) continue;
      Write copy = before.emplace_back(copy_of(module_, touch.buffer, near, part.window)).statement.writes[0];
      std::swap(copy.target, copy.value);
      after.emplace_back(before.back()).statement.writes[0] = copy;
    }
    rename_buffers(module_, unit.body, names);
    unit.body = joined(before, unit.body, after);
  }

  const Planner& planner_;
  Module& module_;
  StatementCounts counts_;
};

}  // namespace

void place_in_blocks(const Planner& planner, Tree& tree) { Placer(planner, tree).place(tree); }

}  // namespace cotan::plan
