#include "backend/timing.h"

#include <chrono>

#include "backend/coverage.h"
#include "backend/cpu/cpu.h"
#include "backend/gpu/gpu.h"
#include "base/check.h"
#include "plan/report.h"

namespace cotan::backend {
namespace {

using Clock = std::chrono::steady_clock;

/// Puts a host call before, between and after the kernels, each of which notes the time in `ticks`. The kernels'
/// code stays as it is.
void insert_clocks(plan::Plan& plan, std::vector<Clock::time_point>& ticks) {
  ticks.resize(plan.kernels.size() + 1);
  auto& host_calls = plan.module->host_calls;
  std::vector<kernel::Kernel> timed;
  for (std::size_t i = 0; i < ticks.size(); ++i) {
    timed.push_back({kernel::just({.action = kernel::Action::call, .host_call = std::ssize(host_calls)})});
    host_calls.emplace_back([tick = &ticks[i]](void* const* /*buffers*/) { *tick = Clock::now(); });
    if (i < plan.kernels.size()) timed.push_back(std::move(plan.kernels[i]));
  }
  plan.kernels = std::move(timed);
}

}  // namespace

std::vector<KernelTime> untimed_kernels(const plan::Plan& plan) {
  return mapped(plan::report_kernels(plan), [](const plan::KernelReport& report) {
    return KernelTime{report.summary, report.bytes_read + report.bytes_written};
  });
}

std::vector<KernelTime> time_kernels(const ir::Graph& graph, std::span<const Tensor> inputs, int runs,
                                     const Options& options) {
  if (route(graph, options).kind == "reference") {
    fail("the {} backend has no kernels to time; use the cpu backend", options.backend);
  }
  if (const auto device = device_of(options)) return gpu::time_kernels(graph, inputs, runs, device, options);
  const cpu::Machine machine = cpu::find_machine(options);
  plan::Plan plan = cpu::make_plan(graph, mapped(inputs, [](const Tensor& x) { return x.strides; }), machine, options);
  std::vector<KernelTime> times = untimed_kernels(plan);
  std::vector<Clock::time_point> ticks;
  insert_clocks(plan, ticks);
  const std::shared_ptr<const Compiled> compiled = cpu::compile(std::move(plan), machine);

  const std::vector<Tensor> tensors = joined(inputs, mapped(ir::types_of(graph, graph.outputs), Tensor::allocate));
  const std::vector<void*> buffers = mapped(tensors, [](const Tensor& x) -> void* { return x.data; });
  compiled->run(buffers.data());
  for (int run = 0; run < runs; ++run) {
    compiled->run(buffers.data());
    for (std::size_t i = 0; i < times.size(); ++i) {
      times[i].seconds += std::chrono::duration<double>(ticks[i + 1] - ticks[i]).count() / runs;
    }
  }
  return times;
}

}  // namespace cotan::backend
