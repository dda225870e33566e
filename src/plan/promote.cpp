#include <map>

#include "kernel/rewrite.h"
#include "plan/passes.h"

namespace cotan::plan {
namespace {

/// How one kernel uses a buffer.
struct Use {
  bool fits_registers = true;
  bool changes_in_loop = false;
};
using UsesByBuffer = std::map<BufferId, Use>;

void find_uses(const Block& block, bool in_loop, bool is_apart, UsesByBuffer& uses) {
  for (const Step& step : block) {
    for (const Expr load : loads_of(roots_of(step))) {
      uses[load->buffer()].fits_registers &= !is_apart && step.action != Action::call && could_be_register(load);
    }
    for (const Store& store : step.stores) uses[store.target->buffer()].changes_in_loop |= in_loop;
    const bool repeats = in_loop || step.action == Action::loop || step.action == Action::repeat;
    for (const Block* inner : {&step.body, &step.last}) {
      find_uses(*inner, repeats, is_apart || step.is_apart(), uses);
    }
  }
}

void rewrite(Block& block, Rewriter& rewriter) {
  for (Step& step : block) {
    for (Store& store : step.stores) store = {rewriter(store.target), rewriter(store.value)};
    for (Expr& place : step.places) place = rewriter(place);
    step.condition = rewriter(step.condition);
    rewrite(step.body, rewriter);
    rewrite(step.last, rewriter);
  }
}

}  // namespace

void promote_carries(const Planner& planner, std::vector<Kernel>& kernels) {
  Module& module = planner.module;
  std::vector<UsesByBuffer> uses(kernels.size());
  std::map<BufferId, int> users;
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    find_uses(kernels[k].steps, false, false, uses[k]);
    for (const auto& entry : uses[k]) ++users[entry.first];
  }
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    std::map<BufferId, BufferId> own;
    Step enter;
    Step leave;
    for (const auto& [id, use] : uses[k]) {
      if (!use.fits_registers || !use.changes_in_loop || !planner.choose(Choice::promote_carry, users[id] > 1))
        continue;
      const int64_t size = element_count(module.buffers[id].shape);
      own[id] = module.temporary(module.buffers[id].dtype, {size});
      for (int64_t i = 0; i < size; ++i) {
        const Store& in = enter.stores.emplace_back(
            Store{module.load(own[id], {module.index(i)}), module.load(id, {module.index(i)})});
        leave.stores.push_back({in.value, in.target});
      }
    }
    if (own.empty()) continue;
    Rewriter rename([&](Expr load) {
      return own.contains(load->buffer()) ? module.load(own[load->buffer()], load->operands) : load;
    });
    Block& steps = kernels[k].steps;
    rewrite(steps, rename);
    steps.insert(steps.begin(), std::move(enter));
    steps.push_back(std::move(leave));
  }
}

}  // namespace cotan::plan
