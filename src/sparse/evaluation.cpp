#include "sparse/evaluation.h"

#include <limits>

#include "base/lists.h"
#include "ops/ops.h"
#include "ops/support.h"
#include "sparse/detect.h"
#include "transform/jvp.h"
#include "transform/vjp.h"
#include "transform/vmap.h"

namespace cotan::sparse {
namespace {

using namespace ir;

template <class T, class List>
Tensor table_of(DType dtype, const List& entries) {
  Tensor table = Tensor::allocate({dtype, {std::ssize(entries)}});
  std::ranges::transform(entries, table.elements<T>(), [](auto entry) { return static_cast<T>(entry); });
  return table;
}

Tensor position_table(const std::vector<int64_t>& positions) {
  const bool narrow =
      std::ranges::all_of(positions, [](int64_t at) { return at <= std::numeric_limits<Index>::max(); });
  return narrow ? table_of<Index>(i32, positions) : table_of<int64_t>(i64, positions);
}

/// For each type a batch of `passes` seeds, each of which is 1 at the elements of its colour.
Batches seeds_of(Value colours, int64_t passes, const Types& types) {
  int64_t start = 0;
  return mapped(types, [&](const Type& type) {
    const Shape shape = prepended(passes, type.shape);
    const Value own = reshape(slice_axis(colours, 0, start, type.size()), type.shape);
    start += type.size();
    const Value chosen = equal(unreduce(own, shape, {0}), iota(*colours.builder, {i32, shape}, 0));
    return Batch{convert(chosen, type.dtype), true};
  });
}

/// The results of each pass, end to end.
Value flattened(const Batches& results, int64_t passes, DType dtype) {
  const Values blocks = mapped(with_batch_axis(results, passes), [&](Value block) {
    return reshape(convert(block, dtype), {passes, block.type().size() / passes});
  });
  const Value matrix = concatenate(blocks, 1);
  return reshape(matrix, {matrix.type().size()});
}

}  // namespace

Evaluation evaluation_of(const Graph& graph, int variables, int first_row, const Compression& compression) {
  const Mask wrt = variable_mask(graph, variables);
  const std::size_t outputs = graph.outputs.size();
  const Types columns = types_of(graph, sublist(graph.inputs, 0, variables));
  const Types rows = types_of(graph, sublist(graph.outputs, first_row));
  const bool single = std::ranges::all_of(joined(columns, rows), [](const Type& type) { return type.dtype == f32; });
  const DType dtype = single ? f32 : f64;

  Builder builder;
  Tensors tables;
  const Values inputs = builder.inputs(types_of(graph, graph.inputs));
  const auto table = [&](const Tensor& entries) { return builder.input(tables.emplace_back(entries).type); };
  Values values;
  Values compressed;
  const auto add_passes = [&](const Graph& derivative, const Colouring& colours, const Types& seeded, int skipped) {
    const Batches seeds = seeds_of(table(table_of<Index>(i32, colours.of)), colours.count, seeded);
    const Batches shared = mapped(inputs, [](Value input) { return Batch{input}; });
    const Batches results = inline_vmap(builder, derivative, joined(shared, seeds), colours.count);
    // A loop that batches all its carries repeats the value in each pass.
    values = mapped(sublist(results, 0, outputs), [](const Batch& result) {
      return result.batched ? reshape(slice_axis(result.value, 0, 0, 1), sublist(result.value.shape(), 1))
                            : result.value;
    });
    compressed.push_back(flattened(sublist(results, outputs + skipped), colours.count, dtype));
  };
  if (compression.forward.count > 0) add_passes(jvp(graph, wrt), compression.forward, columns, first_row);
  if (compression.reverse.count > 0) {
    const Mask of = joined(Mask(first_row, false), Mask(rows.size(), true));
    add_passes(vjp(compressed.empty() ? graph : without_effects(graph), wrt, of), compression.reverse, rows, 0);
  }
  if (compressed.empty()) {
    values = builder.inline_graph(graph, inputs);
    values.push_back(zeros(builder, {dtype, {0}}));
  } else {
    values.push_back(gather(concatenate(compressed, 0), std::array{table(position_table(compression.positions))}, 0));
  }
  return {builder.finish(values), std::move(tables)};
}

}  // namespace cotan::sparse
