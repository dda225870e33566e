#include "support/shrink.h"

#include <utility>

#include "base/lists.h"
#include "interpret/interpret.h"

namespace cotan::test {
namespace {

/// Without what no output needs, inputs included.
RandomProgram pruned(RandomProgram program) {
  RandomProgram small{remove_dead_nodes(std::move(program.graph))};
  const ir::Mask used = used_values(small.graph);
  const std::vector<ir::ValueId> inputs = std::exchange(small.graph.inputs, {});
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!used[inputs[i]]) continue;
    small.graph.inputs.push_back(inputs[i]);
    small.inputs.push_back(program.inputs[i]);
  }
  small.graph = remove_dead_nodes(std::move(small.graph));
  return small;
}

RandomProgram with_outputs(RandomProgram program, std::vector<ir::ValueId> outputs) {
  program.graph.outputs = std::move(outputs);
  return pruned(std::move(program));
}

RandomProgram without_output(const RandomProgram& program, std::size_t position) {
  std::vector<ir::ValueId> outputs = program.graph.outputs;
  outputs.erase(outputs.begin() + position);
  return with_outputs(program, outputs);
}

RandomProgram with_results_given(RandomProgram program, std::size_t node) {
  const std::vector<ir::ValueId> results = program.graph.nodes[node].results;
  const RandomProgram producer = with_outputs(program, results);
  program.inputs = joined(program.inputs, interpret(producer.graph, producer.inputs));
  program.graph.inputs = joined(program.graph.inputs, results);
  program.graph.nodes.erase(program.graph.nodes.begin() + node);
  return pruned(std::move(program));
}

std::size_t size_of(const RandomProgram& program) { return program.graph.nodes.size() + program.graph.outputs.size(); }

}  // namespace

RandomProgram shrink(RandomProgram program, const std::function<bool(const RandomProgram&)>& fails) {
  const auto attempt = [&](RandomProgram smaller) {
    if (size_of(smaller) < size_of(program) && fails(smaller)) program = std::move(smaller);
  };
  const ir::Graph& graph = program.graph;
  for (std::size_t before = SIZE_MAX; size_of(program) < before;) {
    before = size_of(program);
    for (std::size_t i = graph.outputs.size(); i-- > 0;) {
      if (graph.outputs.size() > 1) attempt(without_output(program, i));
    }
    for (std::size_t n = 0; n < graph.nodes.size(); ++n) attempt(with_outputs(program, graph.nodes[n].results));
    for (std::size_t n = graph.nodes.size(); n-- > 0;) {
      if (n < graph.nodes.size()) attempt(with_results_given(program, n));
    }
  }
  return program;
}

}  // namespace cotan::test
