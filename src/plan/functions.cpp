// What goes into one function. LLVM's time grows faster than linearly within a function, and equal ones are compiled
// once, but units that share one can pass values in registers.
#include "plan/passes.h"

namespace cotan::plan {

std::vector<std::size_t> join_small_kernels(const Planner& planner, std::vector<Kernel>& kernels) {
  std::vector<Kernel> joined;
  std::vector<std::size_t> counts;
  int64_t size = 0;
  for (Kernel& kernel : kernels) {
    const int64_t more = code_size(kernel.steps);
    if (joined.empty() || planner.choose(Choice::start_new_function, size + more > planner.target.function_size)) {
      joined.emplace_back();
      counts.push_back(0);
      size = 0;
    }
    size += more;
    ++counts.back();
    append(joined.back().steps, std::move(kernel.steps));
  }
  kernels = std::move(joined);
  return counts;
}

Block as_body(const Planner& planner, std::vector<Kernel> units) {
  // A call is paid for at every step, so only a body that would fill many functions is cut.
  constexpr int64_t kManyFunctions = 16;
  int64_t size = 0;
  for (const Kernel& unit : units) size += code_size(unit.steps);
  const bool is_cut =
      planner.choose(Choice::cut_large_body, units.size() > 1 && size > kManyFunctions * planner.target.function_size);
  if (is_cut) join_small_kernels(planner, units);
  Block body;
  for (Kernel& unit : units)
    append(body, is_cut ? just({.action = Action::function, .body = std::move(unit.steps)}) : std::move(unit.steps));
  return body;
}

}  // namespace cotan::plan
