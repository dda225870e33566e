#include "sparse/detect.h"

#include "base/float_mode.h"
#include "base/lists.h"
#include "sparse/propagation.h"
#include "transform/jvp.h"

namespace cotan::sparse {
namespace {

using namespace ir;

int64_t total_size(const Types& types) {
  int64_t size = 0;
  for (const Type& type : types) size += type.size();
  return size;
}

/// Beyond 63 given inputs, some share a bit.
std::vector<Premises> premise_bits(std::span<const std::optional<Tensor>> given) {
  int count = 0;
  return mapped(given, [&](const auto& value) { return value ? (kSeeded << 1) << (count++ % 63) : Premises{0}; });
}

/// Tangents whose every element is a column of its own.
Facts seeds(Supports& sets, const Types& types) {
  Index column = 0;
  return mapped(types, [&](const Type& type) {
    const Tensor supports = Tensor::allocate({i32, type.shape});
    for (Support& element : elements_of(supports)) element = sets.only(column++);
    return supported(supports, kSeeded);
  });
}

Pattern pattern_of(const Supports& sets, const Facts& tangents, Index columns) {
  const Tensors rows = mapped(tangents, [](const Fact& tangent) { return supports_of(tangent).row_major(); });
  int64_t nonzeros = 0;
  for (const Tensor& block : rows) {
    for (const Support row : elements_of(block)) nonzeros += sets.size(row);
  }
  Pattern pattern{columns};
  pattern.indices.reserve(require_countable(nonzeros, "nonzeros"));
  for (const Tensor& block : rows) {
    for (const Support row : elements_of(block)) {
      sets.append_columns(row, pattern.indices);
      pattern.end_row();
    }
  }
  return pattern;
}

}  // namespace

Mask variable_mask(const Graph& graph, int variables) {
  return joined(Mask(variables, true), Mask(graph.inputs.size() - variables, false));
}

// The derivative's graph is followed, not the function's, so stop_gradient and custom rules need no care.
Detection detect(const Graph& graph, int variables, std::span<const std::optional<Tensor>> given) {
  const Types types = types_of(graph, graph.inputs);
  const Index columns = require_countable(total_size(sublist(types, 0, variables)), "columns");
  require_countable(total_size(types_of(graph, graph.outputs)), "rows");
  Graph derivative = without_effects(jvp(graph, variable_mask(graph, variables)));
  derivative.outputs = sublist(derivative.outputs, graph.outputs.size());
  derivative = remove_dead_nodes(std::move(derivative));

  const DefaultFloatMode mode;
  Propagation propagation;
  const std::vector<Premises> bits = premise_bits(given);
  const Facts inputs = mapped(range(0, types.size()), [&](int i) {
    return given[i] ? Fact{Fact::Kind::known, *given[i], bits[i]} : opaque(types[i]);
  });
  const Facts tangents =
      propagation.run(derivative, joined(inputs, seeds(propagation.sets(), sublist(types, 0, variables))));
  return {pattern_of(propagation.sets(), tangents, columns),
          mapped(bits, [premises = premises_of(tangents)](Premises bit) { return (premises & bit) != 0; }),
          propagation.steps() + propagation.sets().node_count()};
}

}  // namespace cotan::sparse
