#include <cotan/inspect.h>

#include "array/array_data.h"
#include "array/call.h"
#include "array/compile_options.h"
#include "array/program_data.h"
#include "backend/coverage.h"
#include "backend/timing.h"
#include "graph/dot.h"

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

}  // namespace

std::string to_dot(const Program& program) { return ir::to_dot(Access::data(program)->graph); }

std::vector<KernelTime> time_kernels(const Program& program, const Arrays& inputs, int runs,
                                     const CompileOptions& options, Where where) {
  const Call call("time_kernels", where);
  const ProgramData& data = *Access::data(program);
  if (runs < 1) refuse("runs is {}, but must be at least 1", runs);
  if (types_of(inputs) != data.inputs) {
    refuse("the inputs are ({}), but the program has ({})", describe(inputs), to_string(data.inputs));
  }
  std::vector<Tensor> tensors;
  for (const Array& input : inputs) tensors.push_back(tensor_of(input));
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
    all.push_back({std::string(row.name), std::string(row.kind), row.status(),
                   row.is_built() ? cells_of(row.coverage) : std::vector<Coverage>()});
  }
  return all;
}

}  // namespace cotan
