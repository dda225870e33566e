#include "backend/coverage.h"

#include "backend/blas/cblas.h"
#include "backend/cpu/cpu.h"
#include "backend/gpu/gpu.h"
#include "backend/interpreter.h"
#include "base/check.h"
#include "base/lists.h"
#include "graph/op.h"

namespace cotan::backend {
namespace {

static_assert(kFormulas.size() == static_cast<std::size_t>(ir::Formula::scan) + 1);

constexpr Fidelity kSame = Fidelity::bit_identical;
constexpr Fidelity kNear = Fidelity::envelope;
constexpr Fidelity kNone = Fidelity::absent;

/// Every formula wherever it is defined.
constexpr Coverage kComplete = {{
    // integer, f16, bf16, f32, f64, complex
    {kSame, kSame, kSame, kSame, kSame, kSame},  // contraction
    {kSame, kSame, kSame, kSame, kSame, kSame},  // map
    {kSame, kSame, kSame, kSame, kSame, kSame},  // reduction
    {kSame, kSame, kSame, kSame, kSame, kSame},  // convolution
    {kSame, kSame, kSame, kSame, kSame, kSame},  // pooling
    {kNone, kSame, kSame, kSame, kSame, kNone},  // batch norm training
    {kNone, kSame, kSame, kSame, kSame, kNone},  // batch norm inference
    {kSame, kSame, kSame, kSame, kSame, kSame},  // scan
}};

constexpr Coverage kProducts = {{{kNone, kNone, kNone, kNear, kNear, kNear}}};
constexpr Coverage kDeviceProducts = {{{kNone, kNear, kNear, kNear, kNear, kNear}}};

/// Another runtime orders its sums, fuses its products and computes its functions as it likes.
constexpr Coverage kTranslated = [] {
  Coverage coverage = kComplete;
  for (auto& row : coverage) std::replace(row.begin() + 1, row.end(), kSame, kNear);
  return coverage;
}();

/// `coverage` on a device that flushes subnormals or divides roughly in f32, and so in the half and complex types.
constexpr Coverage with_inexact_singles(Coverage coverage) {
  for (auto& row : coverage) {
    for (std::size_t p = 0; p < row.size(); ++p) {
      if (kPrecisions[p] != "integer" && kPrecisions[p] != "f64") row[p] = std::min(row[p], kNear);
    }
  }
  return coverage;
}

constexpr Coverage without_f64(Coverage coverage) {
  for (auto& row : coverage) row[std::ranges::find(kPrecisions, "f64") - kPrecisions.begin()] = kNone;
  return coverage;
}

std::shared_ptr<const Compiled> compile_for_gpu(const ir::Graph& graph, std::span<const Strides> strides,
                                                const Options& options) {
  return gpu::compile(graph, strides, device_of(options), options);
}

/// The name of the device that the options choose for the backend `runtime`.
std::string device_name(std::string_view runtime, const Options& options) {
  return std::string(runtime) + options.backend.substr(options.backend_name().size());
}

void probe_gpu(const Options& options) { gpu::find_device(options.backend); }
void probe_cublas(const Options& options) { gpu::find_device(device_name("cuda", options))->require_blas(); }
void probe_hipblas(const Options& options) { gpu::find_device(device_name("hip", options))->require_blas(); }

std::shared_ptr<const Compiled> compile_for_cpu(const ir::Graph& graph, std::span<const Strides> strides,
                                                const Options& options) {
  return cpu::compile(graph, strides, cpu::find_machine(options), options);
}

constexpr std::array kBackends = {
    Backend{"interpreter", "reference", kComplete, compile_for_interpreter},
    Backend{"cpu", "compiled", kComplete, compile_for_cpu, [](const Options&) { cpu::find_machine({.threads = 1}); }},
    Backend{"blas", "offered", kProducts, compile_for_cpu, [](const Options&) { blas::installed_cblas(); }, "cpu"},
    Backend{"stablehlo", "translated", kTranslated},
    Backend{"opencl", "compiled", kComplete, compile_for_gpu, probe_gpu},
    Backend{"cuda", "compiled", kComplete, compile_for_gpu, probe_gpu},
    Backend{"cublas", "offered", kDeviceProducts, compile_for_gpu, probe_cublas, "cuda"},
    Backend{"hip", "compiled", kComplete, compile_for_gpu, probe_gpu},
    Backend{"hipblas", "offered", kDeviceProducts, compile_for_gpu, probe_hipblas, "hip"},
    // Apple's GPUs may flush subnormals.
    Backend{"metal", "compiled", without_f64(with_inexact_singles(kComplete)), compile_for_gpu, probe_gpu},
};

void require_served(const Backend& backend, const ir::Graph& graph, bool fast) {
  for (const ir::Node& node : graph.nodes) {
    const std::string_view formula = formula_of(*node.op);
    for (const ir::ValueId id : joined(node.operands, node.results)) {
      const std::string_view precision = precision_of(graph.types[id].dtype);
      const Fidelity fidelity = backend.cell(formula, precision);
      if (admits(fidelity, fast)) continue;
      fail("the {} backend cannot run {} on {}: it has no {}{} {}", backend.name, node.op->name(),
           to_string(graph.types[id]), fidelity == Fidelity::envelope ? "bit-identical " : "", precision, formula);
    }
    for (const ir::GraphPtr& region : node.op->regions()) require_served(backend, *region, fast);
  }
}

const Backend& find_runnable(std::string_view name, std::span<const Backend> table) {
  const auto backend = std::ranges::find(table, name, &Backend::name);
  if (backend != table.end() && backend->compile != nullptr) return *backend;
  std::vector<std::string_view> runnable;
  for (const Backend& other : table) {
    if (other.compile != nullptr) runnable.push_back(other.name);
  }
  std::ranges::sort(runnable);
  const std::string others = listed(runnable, ", ", std::identity());
  if (backend == table.end()) fail("there is no backend \"{}\"; the backends are {}", name, others);
  fail("the {} backend is text for another runtime; export the program to it instead", name);
}

void require_ready(const Backend& backend, const Options& options) try {
  if (!backend.has_device() && options.backend != backend.name) fail("it has no devices to choose among");
  if (backend.probe != nullptr) backend.probe(options);
} catch (const Error& error) {
  fail("the {} backend cannot run here: {}", options.backend, error.what());
}

}  // namespace

std::string_view formula_of(const ir::Op& op) { return kFormulas.at(static_cast<std::size_t>(op.formula())); }

std::string_view precision_of(DType dtype) {
  if (is_float(dtype)) return name_of(dtype);
  return is_complex(dtype) ? "complex" : "integer";
}

bool Backend::has_device() const { return compile == compile_for_gpu; }

std::vector<std::string> Backend::names() const {
  std::vector<std::string> all{std::string(name)};
  const int count = has_device() ? gpu::count_devices(host.empty() ? name : host) : 1;
  for (int number = 1; number < count; ++number) all.push_back(fmt::format("{}:{}", name, number));
  return all;
}

std::string Backend::status(const std::string& chosen) const try {
  if (probe != nullptr) probe({.backend = chosen});
  return "ready";
} catch (const Error& error) {
  return error.what();
}

Backend Backend::on(const gpu::Device& device) const {
  const gpu::Description& description = device.description();
  Backend row = *this;
  if (!description.has_f64) row.coverage = without_f64(row.coverage);
  if (!description.keeps_subnormals || !description.rounds_division) row.coverage = with_inexact_singles(row.coverage);
  return row;
}

Fidelity Backend::cell(std::string_view formula, std::string_view precision) const {
  return coverage.at(std::ranges::find(kFormulas, formula) - kFormulas.begin())
      .at(std::ranges::find(kPrecisions, precision) - kPrecisions.begin());
}

bool Backend::has_admitted_cell(bool fast) const {
  return std::ranges::any_of(coverage, [&](const auto& row) { return admits(std::ranges::max(row), fast); });
}

std::span<const Backend> backends() { return kBackends; }

std::shared_ptr<gpu::Device> device_of(const Options& options) {
  const Backend& backend = find_runnable(options.backend_name(), kBackends);
  if (!backend.has_device() && options.backend == backend.name) return nullptr;
  require_ready(backend, options);
  return gpu::find_device(device_name(backend.host.empty() ? backend.name : backend.host, options));
}

const Backend& route(const ir::Graph& graph, const Options& options, std::span<const Backend> table) {
  const Backend& backend = find_runnable(options.backend_name(), table);
  if (backend.kind == "offered" && !backend.has_admitted_cell(options.fast)) {
    fail(
        "the {} backend sums in its own order, so it cannot give the interpreter's bits, which Exact numerics "
        "promise; choose Fast numerics",
        backend.name);
  }
  // The cpu backend looks for its machine as it compiles.
  if (options.backend != "cpu") require_ready(backend, options);
  const Backend& server = backend.host.empty() ? backend : find_runnable(backend.host, table);
  require_served(backend.has_device() ? server.on(*device_of(options)) : server, graph, options.fast);
  return backend;
}

}  // namespace cotan::backend
