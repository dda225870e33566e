// Fusion leaves the units in any order that their dependences allow. This finds one that holds less memory at once.
#include <algorithm>
#include <set>
#include <unordered_map>

#include "plan/footprint.h"
#include "plan/passes.h"

namespace cotan::plan {
namespace {

struct Task {
  std::vector<int> before;
  std::vector<int> after;
  std::vector<BufferId> temporaries;  ///< Those that live and die in this block.
  int depth = 0;                      ///< The longest chain of tasks that ends in it.
};

std::vector<Task> tasks_of(const std::vector<Footprint>& footprints, const StatementCounts& counts) {
  std::unordered_map<BufferId, int> statements;
  for (const Footprint& footprint : footprints) {
    for (const Touch& touch : footprint) statements[touch.buffer] += touch.statements;
  }
  History history;
  std::vector<Task> tasks(footprints.size());
  for (int to = 0; to < std::ssize(tasks); ++to) {
    for (const Touch& touch : footprints[to]) {
      for (const auto& [from, other] : history.add(to, touch)) {
        tasks[to].before.push_back(from);
        tasks[from].after.push_back(to);
        tasks[to].depth = std::max(tasks[to].depth, tasks[from].depth + 1);
      }
      if (counts.is_local(touch.buffer, statements.at(touch.buffer))) tasks[to].temporaries.push_back(touch.buffer);
    }
  }
  return tasks;
}

/// The tasks that have run, and the memory that they hold.
class Schedule {
 public:
  Schedule(const Module& module, const std::vector<Task>& tasks) : module_(module), tasks_(tasks) {
    for (const Task& task : tasks) {
      waiting_.push_back(std::ssize(task.before));
      for (const BufferId id : task.temporaries) ++uses_left_[id];
    }
  }

  std::vector<int> order;
  int64_t peak = 0;

  bool has_run(int task) const { return waiting_[task] < 0; }

  void run(int task) {
    order.push_back(task);
    waiting_[task] = -1;
    for (const int next : tasks_[task].after) --waiting_[next];
    for (const BufferId id : tasks_[task].temporaries) held_ += begun_.insert(id).second ? bytes_of(id) : 0;
    peak = std::max(peak, held_);
    for (const BufferId id : tasks_[task].temporaries) held_ -= --uses_left_[id] == 0 ? bytes_of(id) : 0;
  }

  /// Runs `task`, and then all that it makes ready and that had better not wait.
  void run_with_followers(int task) {
    for (std::set<int> due{task}; !due.empty(); due.erase(task)) {
      task = *due.begin();
      run(task);
      for (const int next : tasks_[task].after) {
        if (waiting_[next] == 0 && is_urgent(next)) due.insert(next);
      }
    }
  }

 private:
  int64_t bytes_of(BufferId id) const { return module_.buffers[id].bytes(); }

  /// Whether it frees as much as it leaves, or leaves little beside what it reads.
  bool is_urgent(int task) const {
    int64_t read = 0, freed = 0, left = 0;
    for (const BufferId id : tasks_[task].temporaries) {
      const bool is_last = uses_left_.at(id) == 1;
      if (begun_.contains(id)) {
        read += bytes_of(id);
        freed += is_last ? bytes_of(id) : 0;
      } else if (!is_last) {
        left += bytes_of(id);
      }
    }
    return left <= freed || 4 * left <= read;
  }

  const Module& module_;
  const std::vector<Task>& tasks_;
  std::vector<int64_t> waiting_;
  std::unordered_map<BufferId, int> uses_left_;
  std::set<BufferId> begun_;
  int64_t held_ = 0;
};

/// Each task runs when a later one needs it, and of those that it needs, the one with the longest history goes first.
/// So a short branch, such as a value that is computed again, comes just before its reader.
Schedule on_demand(const Module& module, std::vector<Task>& tasks) {
  const auto depth_of = [&](int task) { return tasks[task].depth; };
  for (Task& task : tasks) std::ranges::stable_sort(task.before, {}, depth_of);
  Schedule schedule(module, tasks);
  std::vector<int> wanted = range(0, tasks.size());
  std::ranges::reverse(wanted);
  std::erase_if(wanted, [&](int task) { return !tasks[task].after.empty(); });
  std::ranges::stable_sort(wanted, {}, depth_of);
  for (std::vector<bool> is_open(tasks.size()); !wanted.empty();) {
    const int task = wanted.back();
    if (schedule.has_run(task)) {
      wanted.pop_back();
    } else if (is_open[task]) {
      schedule.run_with_followers(task);
    } else {
      is_open[task] = true;
      wanted.insert(wanted.end(), tasks[task].before.begin(), tasks[task].before.end());
    }
  }
  return schedule;
}

void order_block(const Planner& planner, const StatementCounts& counts, Tree& block) {
  std::vector<Task> tasks = tasks_of(footprints_of(block), counts);
  Schedule given(planner.module, tasks);
  for (int task = 0; task < std::ssize(tasks); ++task) given.run(task);
  if (given.peak <= planner.target.l2_bytes) return;
  const Schedule found = on_demand(planner.module, tasks);
  // The order of the source keeps values near their readers, which is worth a little memory.
  if (planner.choose(Choice::reorder_for_memory, found.peak < given.peak - given.peak / 16))
    block = mapped(found.order, [&](int task) { return std::move(block[task]); });
}

void order_inside(const Planner& planner, const StatementCounts& counts, Tree& block) {
  for (Unit& unit : block) {
    if (unit.role == Role::scan || unit.role == Role::repeat) order_inside(planner, counts, unit.body);
  }
  order_block(planner, counts, block);
}

}  // namespace

void order_for_memory(const Planner& planner, Tree& tree) {
  order_inside(planner, StatementCounts(planner.module, tree), tree);
}

}  // namespace cotan::plan
