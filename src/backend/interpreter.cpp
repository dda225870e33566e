#include "backend/interpreter.h"

#include "base/check.h"
#include "interpret/interpret.h"

namespace cotan::backend {
namespace {

class Interpreted final : public Compiled {
 public:
  Interpreted(ir::Graph graph, std::span<const Strides> strides, std::vector<Strides> output_strides)
      : graph_(std::move(graph)),
        strides_(strides.begin(), strides.end()),
        output_strides_(std::move(output_strides)) {}

  void run(void* const* buffers) const override {
    std::vector<Tensor> inputs;
    for (std::size_t i = 0; i < strides_.size(); ++i) {
      inputs.push_back({graph_.types[graph_.inputs[i]], strides_[i], static_cast<std::byte*>(*buffers++)});
    }
    ir::Tensors results = ir::interpret(graph_, inputs);
    // A view of an input would change as the output that it is the donor of is written.
    for (Tensor& result : results) result = result.owner ? result : result.copy();
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Type& type = results[i].type;
      const Strides strides = output_strides_.empty() ? row_major_strides(type.shape) : output_strides_[i];
      copy_elements(results[i], {type, strides, static_cast<std::byte*>(buffers[i])});
    }
  }

  void run_in(std::byte* /*workspace*/, void* const* buffers) const override { run(buffers); }

  std::string show(Stage /*stage*/) const override {
    fail("the interpreter runs the graph as it is, and has no plan or code to show; compile for the cpu backend");
  }
  int64_t arena_bytes() const override { return 0; }
  const plan::Plan* plan() const override { return nullptr; }

 private:
  ir::Graph graph_;
  std::vector<Strides> strides_;
  std::vector<Strides> output_strides_;
};

}  // namespace

std::shared_ptr<const Compiled> compile_for_interpreter(const ir::Graph& graph, std::span<const Strides> strides,
                                                        const Options& options) {
  return std::make_shared<Interpreted>(graph, strides, options.output_strides);
}

}  // namespace cotan::backend
