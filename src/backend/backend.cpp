#include "backend/backend.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "backend/coverage.h"
#include "base/check.h"

namespace cotan::backend {
namespace {

/// COTAN_DEBUG names the stages to print as each program is compiled.
void print_if_asked(const ir::Graph& graph, const Compiled& compiled) {
  const char* const asked = std::getenv("COTAN_DEBUG");  // NOLINT(concurrency-mt-unsafe): nothing here sets it.
  if (asked == nullptr) return;
  const auto wants = [&](const char* name) { return std::strstr(asked, name) != nullptr; };
  if (wants("graph")) fmt::print(stderr, "{}\n", to_string(graph));
  for (const auto& [name, stage] : {std::pair{"plan", Stage::plan},
                                    {"loops", Stage::loops},
                                    {"llvm", Stage::llvm},
                                    {"asm", Stage::assembly},
                                    {"source", Stage::source}}) {
    const bool has_stage = stage <= Stage::loops || (stage == Stage::source) == (compiled.device() != nullptr);
    if (wants(name) && has_stage) fmt::print(stderr, "{}\n", compiled.show(stage));
  }
}

}  // namespace

void Compiled::run_on_device(std::span<const Tensor> /*arrays*/, std::byte* /*workspace*/) const {
  bug("a program without a device is run on one");
}

std::shared_ptr<const Compiled> compile(const ir::Graph& graph, std::span<const Strides> strides,
                                        const Options& options) {
  ensure(strides.size() == graph.inputs.size(), "each input has its strides");
  const Backend& backend = route(graph, options);
  std::shared_ptr<const Compiled> compiled = backend.compile(graph, strides, options);
  if (compiled->plan() != nullptr) print_if_asked(graph, *compiled);
  return compiled;
}

}  // namespace cotan::backend
