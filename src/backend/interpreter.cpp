#include "backend/interpreter.h"

#include <cstring>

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
    ir::Tensors results = ir::interpret(graph_, inputs);
    // A view of an input would change as the output that it is the donor of is written.
    for (Tensor& result : results) result = result.owner ? result : result.copy();
    for (const Tensor& result : results) {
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

}  // namespace

std::shared_ptr<const Compiled> compile_for_interpreter(const ir::Graph& graph, std::span<const Strides> strides,
                                                        const Options& /*options*/) {
  return std::make_shared<Interpreted>(graph, strides);
}

}  // namespace cotan::backend
