// A loop inside one launch. Each block takes a point of the axes that never mix, such as the heads and rows of a
// recurrence, and holds the weights of its products from the first step to the last.
#include <fmt/core.h>

#include <algorithm>

#include "ops/order.h"
#include "plan/device/passes.h"
#include "plan/device/survey.h"

namespace cotan::plan {
namespace {

/// Decides where a block holds the factors that no step changes.
class Holder {
 public:
  Holder(const Planner& planner, const Survey& survey, const Exprs& split)
      : planner_(planner), gpu_(*planner.target.gpu), survey_(survey), launch_{.axes = split} {}

  /// False if the weights of `unit` fit nowhere.
  bool hold(Unit& unit) {
    if (unit.role != Role::statement) return std::ranges::all_of(unit.body, [&](Unit& inner) { return hold(inner); });
    if (unit.statement.form != Form::contraction) return true;
    Write& write = unit.statement.writes[0];
    if (!is_invariant(write.factor) && !is_invariant(write.value)) return true;
    if (!is_invariant(write.factor)) std::swap(write.value, write.factor);

    const Exprs axes = without(unit.statement.axes, launch_.axes);
    const int64_t columns = point_count(among(axes, write.factor->variables));
    const int64_t depth = extent_of(unit.statement.summed);
    const int64_t size = size_of(write.factor->dtype);
    weight_bytes_ += columns * depth * size;
    if (!take_shared(point_count(among(axes, write.value->variables)) * depth * size)) return false;
    if (planner_.choose(Choice::hold_weights_in_registers,
                        take_registers(columns, point_count(axes), depth, write.factor->dtype))) {
      unit.weights = Storage::registers;
      return true;
    }
    unit.weights = Storage::scratch;
    return take_shared(columns * depth * size);
  }

  const Launch& launch() const { return launch_; }
  int64_t weight_bytes() const { return weight_bytes_; }

 private:
  bool is_invariant(Expr factor) const {
    const auto is_written = [&](Expr load) {
      return std::ranges::lower_bound(survey_.footprint, load->buffer(), {}, &Touch::buffer)->writes;
    };
    return factor->reads_memory && std::ranges::none_of(loads_of({&factor, 1}), is_written) &&
           std::ranges::none_of(survey_.steps, [&](Expr step) { return depends_on(factor, step); });
  }

  /// A thread holds one run of the sum for one column.
  bool take_registers(int64_t columns, int64_t results, int64_t depth, DType dtype) {
    const int64_t runs = ceil_divide(depth, held_run(dtype));
    const int64_t threads = std::max(launch_.threads, round_up(columns * runs, gpu_.wave));
    const int64_t registers = registers_ + std::min(depth, held_run(dtype)) * ceil_divide(size_of(dtype), 4);
    if (threads > gpu_.threads || registers > gpu_.registers_for(std::max(threads, gpu_.usual_threads()))) return false;
    if (runs > 1 && !take_shared(ceil_divide(depth, ir::kSumBlock) * results * size_of(dtype))) return false;
    launch_.threads = threads;
    registers_ = registers;
    return true;
  }

  bool take_shared(int64_t bytes) {
    const int64_t total = launch_.shared_bytes + round_up(bytes, kSharedAlignment);
    if (total > gpu_.spare_shared_bytes()) return false;
    launch_.shared_bytes = total;
    return true;
  }

  const Planner& planner_;
  const Gpu& gpu_;
  const Survey& survey_;
  Launch launch_;
  int64_t registers_ = 0;
  int64_t weight_bytes_ = 0;
};

/// Returns why the host must run `unit`, or makes it a launch and returns nothing.
std::string launch_whole(const Planner& planner, Unit& unit) {
  const Gpu& gpu = *planner.target.gpu;
  const Survey survey(unit);
  if (survey.calls_host) return "it calls the host";
  if (survey.has_loop && !gpu.fuses_loops) return "fuse_loops is off";
  const Exprs split = survey.independent_axes();
  Unit held = unit;
  Holder holder(planner, survey, split);
  if (survey.has_loop && !planner.choose(Choice::hold_weights, holder.hold(held)))
    return fmt::format("a block cannot hold its {} bytes of weights", holder.weight_bytes());
  const bool fills_device = point_count(split) >= gpu.processors && (!survey.has_product || holder.weight_bytes() > 0);
  if (!planner.choose(Choice::keep_loop_on_device, fills_device || survey.is_quick(gpu, split)))
    return "its parts need more than a block each";
  unit = {.role = Role::launch, .launch = holder.launch()};
  unit.body.push_back(std::move(held));
  return {};
}

}  // namespace

void keep_loops_on_device(const Planner& planner, Tree& tree) {
  for (Unit& unit : tree) {
    if (unit.role == Role::statement || unit.role == Role::call) continue;
    const std::string reason = unit.role == Role::arm ? "" : launch_whole(planner, unit);
    if (unit.role == Role::launch) continue;
    if (!reason.empty()) unit.note = "step by step from the host, because " + reason;
    keep_loops_on_device(planner, unit.body);
  }
}

}  // namespace cotan::plan
