#include "backend/gpu/gpu.h"

#include "backend/gpu/library.h"
#include "backend/gpu/runner.h"
#include "backend/gpu/self_test.h"
#include "base/check.h"
#include "kernel/print.h"
#include "plan/report.h"

namespace cotan::gpu {
namespace {

class GpuProgram final : public backend::Compiled {
 public:
  GpuProgram(const ir::Graph& graph, std::span<const Strides> strides, const std::shared_ptr<Device>& device,
             backend::Options options)
      : outputs_(graph.outputs.size()) {
    const Description& description = device->description();
    std::vector<Strides> dense;
    for (const Type& type : ir::types_of(graph, joined(graph.inputs, graph.outputs))) {
      const std::size_t i = layouts_.size();
      layouts_.push_back({type, i < strides.size()               ? strides[i]
                                : options.output_strides.empty() ? row_major_strides(type.shape)
                                                                 : options.output_strides[i - strides.size()]});
      dense.push_back(device_strides(type, layouts_.back().strides));
    }
    options.output_strides = sublist(dense, strides.size());
    plan_ =
        make_plan(graph, sublist(dense, 0, strides.size()), description.limits, options, library_for(device, options));
    plan_.server = description.backend;
    Program program = write_program(plan_, *description.dialect, description.limits.parameters);
    if (program.uses_f64 && !description.has_f64) fail("the program computes in f64, which {} lacks", description.name);
    const backend::DiskCache cache = options.use_cache ? backend::DiskCache::from_environment() : backend::DiskCache();
    require_self_tests(device, plan_.kinds, cache);
    runner_ = std::make_unique<Runner>(plan_, std::move(program), options.donors, device, cache);
  }

  void run(void* const* buffers) const override { run_in(nullptr, buffers); }

  void run_in(std::byte* workspace, void* const* buffers) const override {
    std::vector<Tensor> arrays = layouts_;
    for (Tensor& array : arrays) array.data = static_cast<std::byte*>(*buffers++);
    run_on_device(arrays, workspace);
  }

  std::shared_ptr<Device> device() const override { return runner_->device(); }
  void run_on_device(std::span<const Tensor> arrays, std::byte* workspace) const override {
    runner_->run(arrays, outputs_, workspace);
  }

  std::string show(backend::Stage stage) const override {
    if (stage == backend::Stage::plan) return to_string(plan_);
    if (stage == backend::Stage::loops) return to_string(*plan_.module, plan_.kernels);
    if (stage == backend::Stage::source) return runner_->program().source;
    fail("the {} backend has no LLVM IR or assembly; its last stage is its source", plan_.server);
  }

  int64_t arena_bytes() const override { return plan_.workspace.bytes(); }
  const plan::Plan* plan() const override { return &plan_; }
  Runner& runner() const { return *runner_; }

 private:
  std::vector<Tensor> layouts_;
  std::size_t outputs_;
  plan::Plan plan_;
  std::unique_ptr<Runner> runner_;
};

}  // namespace

std::shared_ptr<const backend::Compiled> compile(const ir::Graph& graph, std::span<const Strides> strides,
                                                 const std::shared_ptr<Device>& device,
                                                 const backend::Options& options) {
  return std::make_shared<GpuProgram>(graph, strides, device, options);
}

std::vector<backend::KernelTime> time_kernels(const ir::Graph& graph, std::span<const Tensor> inputs, int runs,
                                              const std::shared_ptr<Device>& device, const backend::Options& options) {
  const GpuProgram program(graph, mapped(inputs, [](const Tensor& x) { return x.strides; }), device, options);
  std::vector<backend::KernelTime> times = backend::untimed_kernels(*program.plan());
  const std::vector<Tensor> arrays = joined(inputs, mapped(ir::types_of(graph, graph.outputs), Tensor::allocate));
  program.run_on_device(arrays, nullptr);
  for (int run = 0; run < runs; ++run) {
    std::vector<Event> marks;
    program.runner().run(arrays, graph.outputs.size(), nullptr, &marks);
    for (std::size_t i = 0; i < times.size(); ++i)
      times[i].seconds += device->seconds_between(marks[i], marks[i + 1]) / runs;
  }
  return times;
}

}  // namespace cotan::gpu
