#include "plan/split_complex.h"

#include "control/cond.h"
#include "control/print.h"
#include "control/scan.h"
#include "control/while.h"
#include "graph/walk.h"
#include "ops/barrier.h"
#include "ops/complex.h"
#include "ops/source.h"
#include "ops/support.h"

namespace cotan::plan {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): this pass is from graph to graph.

/// What stands for a value: itself, or its real and imaginary parts.
using Pieces = Values;
using PiecesList = std::vector<Pieces>;

bool any_complex(const Types& types) { return std::ranges::any_of(types, is_complex, &Type::dtype); }

Values flattened(const PiecesList& list) {
  Values values;
  for (const Pieces& pieces : list) values.insert(values.end(), pieces.begin(), pieces.end());
  return values;
}

/// The inverse, for values of these types.
PiecesList grouped(const Values& values, const Types& types) {
  std::size_t end = 0;
  return mapped(types, [&](const Type& type) {
    const std::size_t begin = std::exchange(end, end + (is_complex(type.dtype) ? 2 : 1));
    return sublist(values, begin, end);
  });
}

Value interleaved(const Pieces& pieces) {
  if (pieces.size() == 1) return pieces[0];
  const Shape column = joined(pieces[0].shape(), Shape{1});
  return concatenate(mapped(pieces, [&](Value part) { return reshape(part, column); }), pieces[0].rank());
}

Pieces deinterleaved(Value pairs) {
  const int last = pairs.rank() - 1;
  const Shape shape = sublist(pairs.shape(), 0, last);
  return mapped(range(0, 2), [&](int part) { return reshape(slice_axis(pairs, last, part, 1), shape); });
}

PiecesList split_graph(Builder& builder, const Graph& graph, const PiecesList& inputs);

/// It takes and gives the two parts in place of each complex value.
GraphPtr split_region(const GraphPtr& region) {
  Builder builder;
  const PiecesList inputs = mapped(ir::types_of(*region, region->inputs), [&](const Type& type) {
    return builder.inputs(Types(is_complex(type.dtype) ? 2 : 1, {part_type(type.dtype), type.shape}));
  });
  return to_region(builder.finish(flattened(split_graph(builder, *region, inputs))));
}

/// The op that takes and gives all the pieces at once, if `op` is one that only passes values on.
OpPtr on_all_pieces(const OpPtr& op, const PiecesList& operands) {
  const auto count = [&](int begin, int end) {
    return static_cast<int>(flattened(sublist(operands, begin, end)).size());
  };
  const std::vector<GraphPtr> regions = mapped(op->regions(), split_region);
  if (const auto* scan = op->as<Scan>()) {
    return make_scan(regions[0], scan->length, count(0, scan->constants),
                     count(scan->constants, scan->constants + scan->carries), scan->reverse);
  }
  if (const auto* loop = op->as<While>()) return make_while(regions[0], regions[1], count(0, loop->constants));
  return op->as<Cond>() != nullptr || op->as<Barrier>() != nullptr ? op->with_regions(regions) : nullptr;
}

/// One part of the result of a primitive that treats both alike. Its real operands are conditions and indices.
Value one_part(Builder& builder, const OpPtr& op, const PiecesList& operands, Part part) {
  if (const auto* source = op->as<Constant>()) return constant(builder, part_of(source->value, part));
  if (const auto* room = op->as<Uninitialized>()) {
    return uninitialized(builder, {part_type(room->type.dtype), room->type.shape});
  }
  return op->apply(mapped(operands, [&](const Pieces& x) { return part == Part::real ? x.front() : x.back(); }));
}

PiecesList split_node(Builder& builder, const Graph& graph, const Node& node, const PiecesList& operands) {
  const OpPtr& op = node.op;
  const Types given = ir::types_of(graph, node.operands);
  const Types results = ir::types_of(graph, node.results);
  if (const OpPtr whole = on_all_pieces(op, operands)) return grouped(builder.add(whole, flattened(operands)), results);
  if (!any_complex(given) && !any_complex(results)) return grouped(builder.add(op, flattened(operands)), results);
  if (const auto* composite = op->as<Composite>()) return split_graph(builder, composite->definition(given), operands);
  if (op->as<MakeComplex>() != nullptr) return {flattened(operands)};
  if (const auto* take = op->as<TakePart>()) return {Pieces{operands[0][take->part == Part::real ? 0 : 1]}};
  if (const auto* print = op->as<Print>()) {
    const Mask paired = mapped(given, [](const Type& type) { return is_complex(type.dtype); });
    builder.add(std::make_shared<Print>(print->format, paired), mapped(operands, interleaved));
    return {};
  }
  return {Pieces{one_part(builder, op, operands, Part::real), one_part(builder, op, operands, Part::imag)}};
}

PiecesList split_graph(Builder& builder, const Graph& graph, const PiecesList& inputs) {
  return walk(graph, inputs,
              [&](const Node& node, const PiecesList& operands) { return split_node(builder, graph, node, operands); });
}

}  // namespace

bool has_complex(const ir::Graph& graph) {
  return any_complex(graph.types) || std::ranges::any_of(graph.nodes, [](const Node& node) {
           return std::ranges::any_of(node.op->regions(), [](const GraphPtr& region) { return has_complex(*region); });
         });
}

ir::Graph split_complex(const ir::Graph& graph) {
  Builder builder;
  const PiecesList inputs = mapped(ir::types_of(graph, graph.inputs), [&](const Type& type) {
    return is_complex(type.dtype) ? deinterleaved(builder.input(as_pairs(type))) : Pieces{builder.input(type)};
  });
  return builder.finish(mapped(split_graph(builder, graph, inputs), interleaved));
}

std::vector<Strides> split_strides(const ir::Graph& graph, std::span<const Strides> strides) {
  const std::vector<ValueId> arrays = joined(graph.inputs, graph.outputs);
  return mapped(range(0, strides.size()),
                [&](int i) { return is_complex(graph.types[arrays[i]].dtype) ? as_pairs(strides[i]) : strides[i]; });
}

}  // namespace cotan::plan
