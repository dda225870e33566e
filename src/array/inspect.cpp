#include <cotan/inspect.h>

#include "array/arguments.h"
#include "array/array_data.h"
#include "array/call.h"
#include "array/compile_options.h"
#include "array/executable.h"
#include "array/program_data.h"
#include "backend/coverage.h"
#include "backend/envelope.h"
#include "backend/gpu/device.h"
#include "backend/timing.h"
#include "graph/dot.h"
#include "plan/report.h"

namespace cotan {

using namespace detail;

namespace {

Fidelity as_public(backend::Fidelity fidelity) {
  if (fidelity == backend::Fidelity::absent) return Fidelity::absent;
  return fidelity == backend::Fidelity::envelope ? Fidelity::envelope : Fidelity::bit_identical;
}

std::vector<Coverage> cells_of(const backend::Coverage& coverage) {
  std::vector<Coverage> cells;
  for (std::size_t formula = 0; formula < backend::kFormulas.size(); ++formula) {
    for (std::size_t precision = 0; precision < backend::kPrecisions.size(); ++precision) {
      cells.push_back({std::string(backend::kFormulas[formula]), std::string(backend::kPrecisions[precision]),
                       as_public(coverage[formula][precision])});
    }
  }
  return cells;
}

std::vector<Tensor> tensors_for(const ProgramData& program, const Arrays& inputs) {
  check_types("input", inputs, program.inputs);
  return mapped(inputs, tensor_of);
}

}  // namespace

std::string to_dot(const Program& program) { return ir::to_dot(Access::data(program)->graph); }

std::vector<KernelInfo> kernels(const Executable& executable) {
  const plan::Plan* const plan = plan_of(*Access::data(executable));
  if (plan == nullptr) return {};
  return mapped(plan::report_kernels(*plan), [](const plan::KernelReport& report) {
    return KernelInfo{report.summary, report.bytes_read, report.bytes_written, report.live_bytes};
  });
}

std::vector<KernelTime> time_kernels(const Program& program, const Arrays& inputs, int runs,
                                     const CompileOptions& options, Where where) {
  const Call call("time_kernels", where);
  const ProgramData& data = *Access::data(program);
  if (runs < 1) refuse("runs is {}, but must be at least 1", runs);
  const std::vector<Tensor> tensors = tensors_for(data, inputs);
  const backend::Options chosen = backend_options(options);
  std::vector<KernelTime> times;
  for (const auto& kernel : located([&] { return backend::time_kernels(data.graph, tensors, runs, chosen); })) {
    times.push_back({kernel.summary, kernel.bytes_moved, kernel.seconds});
  }
  return times;
}

std::vector<BackendInfo> backends() {
  std::vector<BackendInfo> all;
  for (const backend::Backend& row : backend::backends()) {
    for (const std::string& name : row.names()) {
      BackendInfo& info =
          all.emplace_back(BackendInfo{name, std::string(row.kind), row.status(name), cells_of(row.coverage)});
      if (!row.has_device() || info.status != "ready") continue;
      const std::shared_ptr<gpu::Device> device = backend::device_of({.backend = info.name});
      info.coverage = cells_of(row.on(*device).coverage);
      info.device = to_string(device->description());
    }
  }
  return all;
}

std::vector<Route> routes(const Executable& executable) {
  std::vector<Route> all;
  for (const backend::Route& route : routes_of(*Access::data(executable))) {
    all.push_back({std::string(route.formula), std::string(route.precision), route.backend, as_public(route.fidelity),
                   route.what, route.fallback});
  }
  return all;
}

Arrays estimate_envelope(const Program& program, const Arrays& inputs, Where where) {
  const Call call("estimate_envelope", where);
  const ProgramData& data = *Access::data(program);
  const std::vector<Tensor> tensors = tensors_for(data, inputs);
  Arrays bounds;
  for (const Tensor& bound : located([&] { return backend::estimate_envelope(data.graph, tensors); })) {
    bounds.push_back(concrete(bound));
  }
  return bounds;
}

}  // namespace cotan
