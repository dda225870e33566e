#include "backend/backend.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "backend/cpu/cpu.h"
#include "base/check.h"
#include "interpret/interpret.h"

namespace cotan::backend {
namespace {

class Interpreted final : public Compiled {
 public:
  Interpreted(ir::Graph graph, std::span<const Strides> strides)
      : graph_(std::move(graph)), strides_(strides.begin(), strides.end()) {}

  void run(void* const* buffers) const override {
    std::vector<Tensor> inputs;
    for (std::size_t i = 0; i < strides_.size(); ++i) {
      inputs.push_back({graph_.types[graph_.inputs[i]], strides_[i], static_cast<std::byte*>(*buffers++)});
    }
    for (const Tensor& result : ir::interpret(graph_, inputs)) {
      void* const output = *buffers++;
      if (result.type.bytes() > 0) std::memcpy(output, result.row_major().data, result.type.bytes());
    }
  }

  std::string show(Stage /*stage*/) const override {
    fail("the interpreter runs the graph as it is, and has no plan or code to show; compile for the cpu backend");
  }
  int64_t arena_bytes() const override { return 0; }

 private:
  ir::Graph graph_;
  std::vector<Strides> strides_;
};

/// COTAN_DEBUG names the stages to print as each program is compiled.
void print_if_asked(const ir::Graph& graph, const Compiled& compiled) {
  const char* const asked = std::getenv("COTAN_DEBUG");  // NOLINT(concurrency-mt-unsafe): nothing here sets it.
  if (asked == nullptr) return;
  const auto wants = [&](const char* name) { return std::strstr(asked, name) != nullptr; };
  if (wants("graph")) fmt::print(stderr, "{}\n", to_string(graph));
  for (const auto& [name, stage] :
       {std::pair{"plan", Stage::plan}, {"loops", Stage::loops}, {"llvm", Stage::llvm}, {"asm", Stage::assembly}}) {
    if (wants(name)) fmt::print(stderr, "{}\n", compiled.show(stage));
  }
}

}  // namespace

std::shared_ptr<const Compiled> compile(const ir::Graph& graph, std::span<const Strides> strides,
                                        const Options& options) {
  ensure(strides.size() == graph.inputs.size(), "each input has its strides");
  if (options.backend == "interpreter") return std::make_shared<Interpreted>(graph, strides);
  if (options.backend != "cpu")
    fail("there is no backend \"{}\"; the backends are cpu and interpreter", options.backend);
  std::shared_ptr<const Compiled> compiled = cpu::compile(graph, strides, cpu::find_machine(options));
  print_if_asked(graph, *compiled);
  return compiled;
}

}  // namespace cotan::backend
