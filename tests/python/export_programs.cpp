// Writes programs for test_xla.py and test_object.py: NAME.mlir, NAME.inputs.npz and NAME.results.npz in the current
// folder. With no arguments they are the op cases and their gradients; with EVAL FUNCTION FIELDS.npz, one of
// GradBench's.
#include <fmt/format.h>

#include "base/file.h"
#include "base/lists.h"
#include "gradbench/evals/eval.h"
#include "interpret/interpret.h"
#include "io/formats.h"
#include "stablehlo/stablehlo.h"
#include "support/graphs.h"
#include "support/op_cases.h"
#include "transform/vjp.h"

namespace cotan::test {
namespace {

void save_tensors(const std::string& path, const ir::Tensors& tensors) {
  io::Members members;
  for (const Tensor& tensor : tensors) members.push_back({fmt::format("arr_{}", members.size()), tensor});
  io::save_npz(path, members, false);
}

void save(const std::string& name, const ir::Graph& graph, const ir::Tensors& inputs) {
  write_file(name + ".mlir", stablehlo::export_graph(graph));
  save_tensors(name + ".inputs.npz", inputs);
  save_tensors(name + ".results.npz", interpret(graph, inputs));
}

void save_op_cases() {
  for (const DType real : {f32, f64}) {
    for (const OpCase& op_case : op_cases(real)) {
      const std::string name = fmt::format("{}-{}", op_case.name, name_of(real));
      const ir::Graph graph = op_case.graph();
      const ir::Tensors inputs = sample_inputs(op_case.inputs, 1);
      save(name, graph, inputs);
      if (real == f64 && contains(floats(graph, graph.outputs), true)) {
        const ir::Graph pullback = vjp(graph, floats(graph, graph.inputs), floats(graph, graph.outputs));
        save(name + "-gradient", pullback, sample_inputs(types_of(pullback, pullback.inputs), 1));
      }
    }
  }
}

void save_workload(const std::string& eval, const std::string& function, const std::string& fields) {
  const gradbench::Workload workload = gradbench::find_workload(eval, function, {load_npz(fields)});
  const Program program = workload.trace();
  save_stablehlo(eval + ".mlir", program);
  save_npz(eval + ".inputs.npz", workload.inputs);
  save_npz(eval + ".results.npz", compile(program)(workload.inputs));
}

}  // namespace
}  // namespace cotan::test

int main(int argc, char** argv) try {
  if (argc == 4) {
    cotan::test::save_workload(argv[1], argv[2], argv[3]);
  } else {
    cotan::test::save_op_cases();
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
