#include <algorithm>
#include <map>

#include "base/check.h"
#include "kernel/rewrite.h"
#include "plan/passes.h"

namespace cotan::plan {
namespace {

constexpr int64_t kAlignment = 64;
/// Two such sizes can be added.
constexpr int64_t kLargestWorkspace = (int64_t{1} << 62) - 1;

[[noreturn]] void fail_for_memory() { fail("out of memory: the program needs a workspace of 2^62 bytes or more"); }

/// A kernel or a step, and the times between which it runs.
struct Scope {
  int begin;
  int end;
  bool is_threaded;
  int function;  ///< The scope at which its function starts.
};

/// The chains of scopes around a buffer's first and last uses.
struct Uses {
  std::vector<int> first;
  std::vector<int> last;
  bool fits_registers = true;
  bool is_contended = false;  ///< Whether several threads write the same elements.
};

class UseFinder {
 public:
  std::vector<Scope> scopes;
  std::map<BufferId, Uses> uses;
  bool is_gpu_host = false;  ///< It then has no registers that a kernel could reach.

  /// Visits the steps of a scope: a kernel's, or a loop's.
  void visit(const Step& step) {
    const auto id = static_cast<int>(scopes.size());
    scopes.push_back({id, id, step.binding == Binding::threads,
                      open_.empty() || step.is_apart() ? id : scopes[open_.back()].function});
    open_.push_back(id);
    for (const Expr load : loads_of(roots_of(step))) note(load, step.action == Action::call || is_gpu_host);
    for (const Store& store : step.stores) {
      if (!shared_ || depends_on(store.target, shared_)) continue;
      ensure(store.target->module->buffer_of(store.target).is_temporary(),
             "threads write different parts of an output");
      uses[store.target->buffer()].is_contended = true;
    }
    // The blocks of a launch keep no common time, so whatever it uses lives throughout it.
    if (step.action == Action::launch) note_launched(step);
    const bool splits = step.binding == Binding::threads && extent_of(step.variable) > 1;
    if (splits) shared_ = step.variable;
    for (const Step& inner : step.body) {
      if (step.action != Action::launch) visit(inner);
    }
    if (splits) shared_ = {};
    for (const Step& inner : step.last) visit(inner);
    scopes[id].end = static_cast<int>(scopes.size());
    open_.pop_back();
  }

 private:
  void note_launched(const Step& step) {
    for (const Expr load : loads_of(roots_of(step))) note(load, true);
    for (const Block* inner : {&step.body, &step.last}) {
      for (const Step& next : *inner) note_launched(next);
    }
  }

  void note(Expr load, bool is_passed) {
    if (load->module->buffer_of(load).storage != Storage::temporary) return;
    Uses& found = uses[load->buffer()];
    if (found.first.empty()) found.first = open_;
    found.last = open_;
    found.fits_registers &=
        !is_passed && could_be_register(load) && scopes[found.first.back()].function == scopes[open_.back()].function;
  }

  std::vector<int> open_;
  Expr shared_;  ///< The variable of the open loop that threads share, if there is one.
};

struct Lifetime {
  Buffer* buffer;
  int begin;
  int end;
};

/// Buffers a whole number of pages apart fight over the same cache sets, so sizes that would cause that are padded.
int64_t room_for(const Buffer& buffer) {
  const int64_t bytes = round_up(buffer.bytes(), kAlignment);
  return bytes % 4096 == 0 ? bytes + 3 * kAlignment : bytes;
}

/// Largest first, each at the lowest offset that is free throughout its life. Returns the bytes needed.
int64_t lay_out(std::vector<Lifetime> lifetimes) {
  std::ranges::stable_sort(lifetimes, std::ranges::greater(), [](const Lifetime& l) { return l.buffer->bytes(); });
  struct Placed {
    int64_t from;
    int64_t to;
    int begin;
    int end;
  };
  std::vector<Placed> placed;  // By offset.
  int64_t total = 0;
  for (const Lifetime& lifetime : lifetimes) {
    const int64_t size = room_for(*lifetime.buffer);
    int64_t offset = 0;
    for (const Placed& other : placed) {
      if (other.from >= offset + size) break;
      if (other.begin < lifetime.end && lifetime.begin < other.end) offset = std::max(offset, other.to);
    }
    if (offset > kLargestWorkspace - size) fail_for_memory();
    lifetime.buffer->position = offset;
    placed.insert(std::ranges::upper_bound(placed, offset, {}, &Placed::from),
                  {offset, offset + size, lifetime.begin, lifetime.end});
    total = std::max(total, offset + size);
  }
  return total;
}

}  // namespace

Workspace assign_memory(const Planner& planner, const std::vector<Kernel>& kernels) {
  UseFinder finder;
  finder.is_gpu_host = planner.target.gpu.has_value();
  for (const Kernel& kernel : kernels) finder.visit({.body = kernel.steps});
  std::vector<Lifetime> shared;
  std::vector<Lifetime> scratch;
  for (const auto& [id, uses] : finder.uses) {
    Buffer& buffer = planner.module.buffers[id];
    // No value passes between the iterations of a loop that holds all of a buffer's uses, because whatever carries
    // one is set before the loop or read after it.
    const auto [first, last] = std::ranges::mismatch(uses.first, uses.last);
    const bool is_private = std::any_of(uses.first.begin(), first, [&](int s) { return finder.scopes[s].is_threaded; });
    ensure(is_private || !uses.is_contended, "a buffer that every thread writes is private to each");
    if (planner.choose(Choice::keep_in_registers, uses.fits_registers)) {
      buffer.storage = Storage::registers;
      continue;
    }
    buffer.storage = planner.choose(Choice::keep_in_scratch, is_private) ? Storage::scratch : Storage::arena;
    // Uses in different kernels are timed by their outermost steps.
    const int skip = first == uses.first.begin() ? 1 : 0;
    const bool in_one_step = first == uses.first.end();
    (is_private ? scratch : shared)
        .push_back({&buffer, finder.scopes[in_one_step ? uses.first.back() : first[skip]].begin,
                    finder.scopes[in_one_step ? uses.last.back() : last[skip]].end});
  }
  const Workspace workspace{lay_out(std::move(shared)), lay_out(std::move(scratch)), planner.target.threads};
  if (workspace.scratch_bytes > kLargestWorkspace / workspace.threads) fail_for_memory();
  return workspace;
}

}  // namespace cotan::plan
