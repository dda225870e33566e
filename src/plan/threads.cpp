#include "plan/passes.h"

namespace cotan::plan {
namespace {

/// The share of the threads that a loop keeps busy.
double balance_of(const Step& loop, int threads) {
  const double total = work_of(loop);
  const Step whole{.last = loop.last};
  const double each = (total - work_of(whole)) / static_cast<double>(extent_of(loop.variable));
  const int64_t rounds = extent_of(loop.variable) / threads;
  const double rest = extent_of(loop.variable) % threads != 0 ? each : work_of(whole);
  return total / threads / (static_cast<double>(rounds) * each + rest);
}

/// Chooses loops in `block`, binding them if `commit` is set, and returns the time that the block then takes.
double share(const Planner& planner, Block& block, bool commit) {
  const Target& target = planner.target;
  double time = 0;
  for (Step& step : block) {
    const double work = work_of(step);
    if (step.body.empty() && step.last.empty()) {
      time += work;
      continue;
    }
    if (work < target.parallel_work) {
      if (commit) planner.choose(Choice::use_threads, false);
      time += work;
      continue;
    }
    const auto inside = [&](bool bind) {
      return share(planner, step.body, bind) * static_cast<double>(step.variable ? extent_of(step.variable) : 1) +
             share(planner, step.last, bind);
    };
    const double here = step.binding == Binding::independent
                            ? work / target.threads / balance_of(step, target.threads) + target.parallel_work / 4
                            : work;
    // Threads that share one iteration also share its data, which the estimate does not see.
    constexpr double kSharingCost = 1.15;
    if (here < work && here <= inside(false) * kSharingCost) {
      if (commit && planner.choose(Choice::use_threads, true)) step.binding = Binding::threads;
      time += here;
    } else {
      time += inside(commit);
    }
  }
  return time;
}

}  // namespace

void bind_threads(const Planner& planner, std::vector<Kernel>& kernels) {
  if (planner.target.threads == 1) return;
  for (Kernel& kernel : kernels) share(planner, kernel.steps, true);
}

}  // namespace cotan::plan
