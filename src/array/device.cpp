#include <cotan/device.h>

#include "array/array_data.h"
#include "array/beside.h"
#include "array/call.h"
#include "array/compile_options.h"
#include "array/program_data.h"
#include "array/tracing.h"
#include "backend/coverage.h"
#include "backend/gpu/emit.h"
#include "backend/gpu/mirror.h"

namespace cotan {

using namespace detail;

Arrays detail::to_device(const Arrays& arrays, const std::string& backend, Where where) {
  const Call call("to_device", where);
  return located([&] {
    const std::shared_ptr<gpu::Device> device = backend::device_of({.backend = backend});
    return mapped(arrays, [&](const Array& x) {
      // A trace has no place, and its program runs wherever it is compiled for.
      if (x.is_symbolic()) return x;
      const gpu::Mirror* const mirror = data_of(x).mirror;
      if (mirror == nullptr ? !device : &mirror->device() == device.get() && data_of(x).row_major) return x;
      const Tensor moved = device ? gpu::Mirror::allocate(type_of(x), device) : Tensor::allocate(type_of(x));
      copy_elements(tensor_of(x), moved);
      if (gpu::Mirror* const copy = gpu::Mirror::of(moved)) {
        copy->to_host(true);
        copy->to_device(true, false);
      }
      return is_weak(x) ? weakened(concrete(moved)) : concrete(moved);
    });
  });
}

std::string device_of(const Operand& x) {
  const Call call("device_of", x);
  layout_of(x);
  return data_of(x).mirror == nullptr ? "cpu" : data_of(x).mirror->device().description().backend;
}

void detail::wait_for(const Arrays& arrays, Where where) {
  const Call call("wait_for", where);
  std::vector<gpu::Device*> devices;
  for (const Array& x : arrays) {
    const gpu::Mirror* const mirror = data_of(x).mirror;
    if (mirror != nullptr && !contains(devices, &mirror->device()))
      located([&] { devices.emplace_back(&mirror->device())->wait(); });
  }
}

GpuSource to_gpu_source(const Program& program, const GpuSourceOptions& options, Where where) {
  const Call call("to_gpu_source", where);
  const backend::Options chosen = backend_options({.numerics = options.numerics, .allow_tf32 = options.allow_tf32});
  gpu::Emitted emitted = located([&] {
    return gpu::emit(Access::data(program)->graph, gpu::dialect_named(options.language), options.target, options.name,
                     chosen);
  });
  return {std::move(emitted.source), std::move(emitted.launch_plan)};
}

void save_gpu_source(const std::string& path, const Program& program, const GpuSourceOptions& options, Where where) {
  const Call call("save_gpu_source", where);
  const std::string beside = path_beside(path, "source", ".json", "launch plan");
  const GpuSource code = to_gpu_source(program, options);
  save_both(path, code.source, beside, code.launch_plan);
}

}  // namespace cotan
