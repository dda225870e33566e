#include "backend/coverage.h"

#include "backend/blas/cblas.h"
#include "backend/cpu/cpu.h"
#include "backend/interpreter.h"
#include "base/check.h"
#include "base/lists.h"
#include "graph/op.h"
#include "ops/contract.h"

namespace cotan::backend {
namespace {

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

/// Another runtime orders its sums, fuses its products and computes its functions as it likes.
constexpr Coverage kTranslated = [] {
  Coverage coverage = kComplete;
  for (auto& row : coverage) std::replace(row.begin() + 1, row.end(), kSame, kNear);
  return coverage;
}();

std::shared_ptr<const Compiled> compile_for_cpu(const ir::Graph& graph, std::span<const Strides> strides,
                                                const Options& options) {
  return cpu::compile(graph, strides, cpu::find_machine(options), options);
}

constexpr std::array kBackends = {
    Backend{"interpreter", "reference", kComplete, compile_for_interpreter},
    Backend{"cpu", "compiled", kComplete, compile_for_cpu, [] { cpu::find_machine({.threads = 1}); }},
    Backend{"blas", "offered", kProducts, compile_for_cpu, [] { blas::installed_cblas(); }},
    Backend{"stablehlo", "translated", kTranslated},
    Backend{"opencl", "compiled"},
    Backend{"cuda", "compiled"},
    Backend{"hip", "compiled"},
    Backend{"metal", "compiled"},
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
  if (backend->is_built()) fail("the {} backend is text for another runtime; export the program to it instead", name);
  fail("the {} backend is not built; the backends are {}", name, others);
}

}  // namespace

std::string_view formula_of(const ir::Op& op) {
  const std::string_view name = op.name();
  if (ir::contraction_in(op) != nullptr) return "contraction";
  if (name.starts_with("reduce_")) return "reduction";
  if (name == "convolution") return "convolution";
  if (name == "pool") return "pooling";
  if (name == "batch_norm_training") return "batch norm training";
  if (name == "batch_norm_inference") return "batch norm inference";
  return name == "scan" || name == "while" || name == "sweeps" ? "scan" : "map";
}

std::string_view precision_of(DType dtype) {
  if (is_float(dtype)) return name_of(dtype);
  return is_complex(dtype) ? "complex" : "integer";
}

std::string Backend::status() const try {
  if (probe != nullptr) probe();
  return is_built() ? "ready" : "not built";
} catch (const Error& error) {
  return error.what();
}

Fidelity Backend::cell(std::string_view formula, std::string_view precision) const {
  return coverage.at(std::ranges::find(kFormulas, formula) - kFormulas.begin())
      .at(std::ranges::find(kPrecisions, precision) - kPrecisions.begin());
}

bool Backend::has_admitted_cell(bool fast) const {
  return std::ranges::any_of(coverage, [&](const auto& row) { return admits(std::ranges::max(row), fast); });
}

std::span<const Backend> backends() { return kBackends; }

const Backend& route(const ir::Graph& graph, const Options& options, std::span<const Backend> table) {
  const Backend& backend = find_runnable(options.backend, table);
  if (backend.kind != "offered") {
    require_served(backend, graph, options.fast);
    return backend;
  }
  if (!backend.has_admitted_cell(options.fast)) {
    fail(
        "the {} backend sums in its own order, so it cannot give the interpreter's bits, which Exact numerics "
        "promise; choose Fast numerics",
        backend.name);
  }
  if (const std::string status = backend.status(); status != "ready") {
    fail("the {} backend cannot run here: {}", backend.name, status);
  }
  require_served(find_runnable("cpu", table), graph, options.fast);
  return backend;
}

}  // namespace cotan::backend
