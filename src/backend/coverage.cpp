#include "backend/coverage.h"

#include "backend/cpu/cpu.h"
#include "backend/interpreter.h"
#include "base/check.h"
#include "base/lists.h"
#include "graph/op.h"

namespace cotan::backend {
namespace {

constexpr Fidelity kSame = Fidelity::bit_identical;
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

std::shared_ptr<const Compiled> compile_for_cpu(const ir::Graph& graph, std::span<const Strides> strides,
                                                const Options& options) {
  return cpu::compile(graph, strides, cpu::find_machine(options), options);
}

constexpr std::array kBackends = {
    Backend{"interpreter", "reference", kComplete, compile_for_interpreter},
    Backend{"cpu", "compiled", kComplete, compile_for_cpu, [] { cpu::find_machine({.threads = 1}); }},
    Backend{"opencl", "compiled"},
    Backend{"cuda", "compiled"},
    Backend{"hip", "compiled"},
    Backend{"metal", "compiled"},
};

std::string_view formula_of(const ir::Op& op) {
  const std::string_view name = op.name();
  if (name == "contract" || name == "complex_contract") return "contraction";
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

/// Exact numerics admit the bit-identical cells and no others.
void require_served(const Backend& backend, const ir::Graph& graph) {
  for (const ir::Node& node : graph.nodes) {
    const auto* const formula = std::ranges::find(kFormulas, formula_of(*node.op));
    for (const ir::ValueId id : joined(node.operands, node.results)) {
      const auto* const precision = std::ranges::find(kPrecisions, precision_of(graph.types[id].dtype));
      const Fidelity fidelity = backend.coverage[formula - kFormulas.begin()][precision - kPrecisions.begin()];
      if (fidelity == Fidelity::bit_identical) continue;
      fail("the {} backend cannot run {} on {}: it has no {}{} {}", backend.name, node.op->name(),
           to_string(graph.types[id]), fidelity == Fidelity::envelope ? "bit-identical " : "", *precision, *formula);
    }
    for (const ir::GraphPtr& region : node.op->regions()) require_served(backend, *region);
  }
}

}  // namespace

std::string Backend::status() const try {
  if (probe != nullptr) probe();
  return is_built() ? "ready" : "not built";
} catch (const Error& error) {
  return error.what();
}

std::span<const Backend> backends() { return kBackends; }

const Backend& route(const ir::Graph& graph, std::string_view name, std::span<const Backend> table) {
  const auto backend = std::ranges::find(table, name, &Backend::name);
  if (backend != table.end() && backend->is_built()) {
    require_served(*backend, graph);
    return *backend;
  }
  std::vector<std::string_view> built;
  for (const Backend& other : table) {
    if (other.is_built()) built.push_back(other.name);
  }
  std::ranges::sort(built);
  const std::string others = listed(built, " and ", std::identity());
  if (backend == table.end()) fail("there is no backend \"{}\"; the backends are {}", name, others);
  fail("the {} backend is not built; the backends are {}", name, others);
}

}  // namespace cotan::backend
