#include "backend/cpu/cpu.h"

#include <sys/mman.h>

#include <cstdlib>
#include <exception>
#include <mutex>
#include <vector>

#include "backend/blas/blas.h"
#include "backend/cpu/codegen.h"
#include "backend/cpu/jit.h"
#include "base/check.h"
#include "base/float_mode.h"
#include "base/stop.h"
#include "kernel/print.h"
#include "plan/plan.h"

namespace cotan::cpu {
namespace {

using Memory = std::unique_ptr<std::byte, decltype(&std::free)>;

Memory allocate(int64_t bytes) {
  // Huge pages spare the TLB, and keep a packed block from colliding with itself in a physically indexed cache.
  constexpr int64_t kHugePage = 2 << 20;
  const int64_t alignment = bytes >= kHugePage / 16 ? kHugePage : int64_t{backend::kWorkspaceAlignment};
  const int64_t size = plan::round_up(bytes, alignment);
  Memory memory(static_cast<std::byte*>(std::aligned_alloc(alignment, size)), std::free);
  if (!memory) fail("out of memory: the program needs a workspace of {} bytes", bytes);
#ifdef MADV_HUGEPAGE
  if (alignment == kHugePage) madvise(memory.get(), size, MADV_HUGEPAGE);
#endif
  return memory;
}

/// One workspace for each call in progress, kept for later calls.
class Workspaces {
 public:
  explicit Workspaces(int64_t bytes) : bytes_(bytes) {}

  Memory take() {
    if (bytes_ == 0) return {nullptr, std::free};
    const std::lock_guard lock(mutex_);
    if (free_.empty()) {
      free_.reserve(++made_);  // So that giving back cannot fail.
      return allocate(bytes_);
    }
    Memory memory = std::move(free_.back());
    free_.pop_back();
    return memory;
  }

  void give_back(Memory memory) {
    if (!memory) return;
    const std::lock_guard lock(mutex_);
    free_.push_back(std::move(memory));
  }

 private:
  int64_t bytes_;
  std::mutex mutex_;
  std::vector<Memory> free_;
  std::size_t made_ = 0;
};

/// No exception can pass through generated code, so the first waits here until the program ends.
struct Host {
  const kernel::Module& module;
  mutable std::exception_ptr failure;
};

void call_host(const void* host, int64_t number, void* const* buffers) noexcept {
  const Host& self = *static_cast<const Host*>(host);
  try {
    self.module.host_calls[number](buffers);
  } catch (const std::exception&) {
    if (!self.failure) self.failure = std::current_exception();
  }
}

class CpuProgram final : public backend::Compiled {
 public:
  CpuProgram(plan::Plan plan, Machine machine, const backend::DiskCache& cache)
      : plan_(std::move(plan)),
        machine_(std::move(machine)),
        code_(load(to_llvm(plan_, machine_), machine_, cache)),
        workspaces_(plan_.workspace.bytes()) {
    for (const kernel::Buffer& buffer : plan_.module->buffers) constants_.push_back(buffer.data.data);
  }

  void run(void* const* buffers) const override {
    Memory workspace = workspaces_.take();
    const std::atomic<bool>& stop = flag();
    enter(workspace.get(), buffers, stop);
    workspaces_.give_back(std::move(workspace));
    throw_if_stopped(stop);
  }

  void run_in(std::byte* workspace, void* const* buffers) const override {
    enter(workspace, buffers, flag());
    throw_if_stopped(flag());
  }

  std::string show(backend::Stage stage) const override {
    if (stage == backend::Stage::plan) return to_string(plan_);
    if (stage == backend::Stage::loops) return to_string(*plan_.module, plan_.kernels);
    if (stage == backend::Stage::source) fail("only a GPU's backend has source; the cpu backend has llvm and assembly");
    const std::lock_guard lock(showing_);
    const std::string llvm_ir = to_llvm(plan_, machine_);
    return stage == backend::Stage::llvm ? llvm_ir : to_assembly(llvm_ir, machine_);
  }

  int64_t arena_bytes() const override { return plan_.workspace.bytes(); }
  const plan::Plan* plan() const override { return &plan_; }

 private:
  /// Stopping must not leave an input half updated.
  const std::atomic<bool>& flag() const { return plan_.updates_inputs ? kNeverStops : stop_flag(); }

  void enter(std::byte* workspace, void* const* buffers, const std::atomic<bool>& stop) const {
    const Host host{*plan_.module};
    const Context context{buffers, constants_.data(), workspace, parallel_for, call_host, &host, &stop};
    const DefaultFloatMode mode;
    code_.entry(&context);
    if (host.failure) std::rethrow_exception(host.failure);
  }

  plan::Plan plan_;
  Machine machine_;
  LoadedCode code_;
  std::vector<const std::byte*> constants_;
  mutable Workspaces workspaces_;
  mutable std::mutex showing_;  ///< Writing the IR adds expressions to the plan's module.
};

}  // namespace

plan::Plan make_plan(const ir::Graph& graph, std::span<const Strides> strides, const Machine& machine,
                     const backend::Options& options) {
  const DefaultFloatMode mode;  // Constants are folded here.
  return plan::make_plan(graph, strides, machine.target,
                         {options.donors, options.output_strides, options.fast, blas::library_for(machine, options)});
}

std::shared_ptr<const backend::Compiled> compile(const ir::Graph& graph, std::span<const Strides> strides,
                                                 const Machine& machine, const backend::Options& options) {
  return compile(make_plan(graph, strides, machine, options), machine, options.use_cache);
}

std::shared_ptr<const backend::Compiled> compile(plan::Plan plan, const Machine& machine, bool use_cache) {
  return std::make_shared<CpuProgram>(std::move(plan), machine,
                                      use_cache ? backend::DiskCache::from_environment() : backend::DiskCache());
}

}  // namespace cotan::cpu
