// Sources, views and indexing.
#include "ops/dynamic_slice.h"
#include "ops/gather.h"
#include "ops/join.h"
#include "ops/scatter.h"
#include "ops/source.h"
#include "ops/support.h"
#include "ops/view.h"
#include "stablehlo/exporter.h"

namespace cotan::stablehlo {

using namespace ir;

namespace {

Value as_i64(Value index) { return convert(index.dtype() == u64 ? minimum(index, INT64_MAX) : index, i64); }

/// The axes of the picks that are not those of the indices.
Axes window_axes(const Type& picks, int axis, const Type& index) {
  return other_axes(picks.rank(), range(axis, axis + index.rank()));
}

}  // namespace

Exporter::Written Exporter::write_shape(const Op& op, const Names& x, const Type& result) {
  const auto one = [&](std::string_view name, const std::string& attributes) {
    return Names{out.value(name, x, result, attributes)};
  };
  if (const auto* literal = op.as<Constant>()) return Names{out.constant(literal->value)};
  if (op.as<Uninitialized>() != nullptr)
    return through({}, [&](Builder& builder, const Values& /*none*/) { return Values{zeros(builder, result)}; });
  if (const auto* count = op.as<Iota>()) {
    const Name indices =
        out.value("stablehlo.iota", {}, {i64, result.shape}, fmt::format("iota_dimension = {} : i64", count->axis));
    return Names{result.dtype == i64 ? indices : out.value("stablehlo.convert", {indices}, result)};
  }
  if (const auto* repeat = op.as<Broadcast>())
    return one("stablehlo.broadcast_in_dim", "broadcast_dimensions = " + array_of(repeat->axes));
  if (op.as<Reshape>() != nullptr) return one("stablehlo.reshape", "");
  if (const auto* turn = op.as<Transpose>())
    return one("stablehlo.transpose", "permutation = " + array_of(turn->permutation));
  if (const auto* part = op.as<Slice>()) return Names{write_slice(*part, x[0])};
  if (const auto* join = op.as<Concatenate>())
    return one("stablehlo.concatenate", fmt::format("dimension = {} : i64", join->axis));
  const auto* surround = op.as<Pad>();
  if (surround == nullptr) return std::nullopt;
  const Shape high = mapped(range(0, result.rank()), [&](int d) {
    return result.shape[d] - surround->start[d] -
           std::max<int64_t>((x[0].type.shape[d] - 1) * surround->step[d] + 1, 0);
  });
  const Shape interior = mapped(surround->step, [](int64_t step) { return step - 1; });
  return one("stablehlo.pad", fmt::format("edge_padding_low = {}, edge_padding_high = {}, interior_padding = {}",
                                          array_of(surround->start), array_of(high), array_of(interior)));
}

/// StableHLO steps only forwards, so what is read backwards is cut out first and reversed after.
Name Exporter::write_slice(const Slice& op, const Name& x) {
  Shape start;
  Shape limit;
  Axes reversed;
  for (int d = 0; d < x.type.rank(); ++d) {
    const int64_t last = op.start[d] + op.step[d] * (op.shape[d] - 1);
    start.push_back(std::min(op.start[d], last));
    limit.push_back(std::max(op.start[d], last) + 1);
    if (op.step[d] < 0) reversed.push_back(d);
  }
  const Shape strides = mapped(op.step, [](int64_t step) { return std::abs(step); });
  const Name part = out.value("stablehlo.slice", {x}, {x.type.dtype, op.shape},
                              fmt::format("start_indices = {}, limit_indices = {}, strides = {}", array_of(start),
                                          array_of(limit), array_of(strides)));
  return reversed.empty() ? part
                          : out.value("stablehlo.reverse", {part}, part.type, "dimensions = " + array_of(reversed));
}

Exporter::Written Exporter::write_indexing(const Op& op, const Names& x, const Type& result) {
  if (op.as<DynamicSlice>() != nullptr) {
    return Names{out.value("stablehlo.dynamic_slice", prepended(x[0], starts_of(sublist(x, 1))), result,
                           "slice_sizes = " + array_of(result.shape))};
  }
  if (op.as<DynamicUpdateSlice>() != nullptr) {
    return Names{
        out.value("stablehlo.dynamic_update_slice", joined(sublist(x, 0, 2), starts_of(sublist(x, 2))), result)};
  }
  if (const auto* update = op.as<Scatter>()) return Names{x[1].type.size() == 0 ? x[0] : write_scatter(*update, x)};
  const auto* read = op.as<Gather>();
  if (read == nullptr) return std::nullopt;
  const Axes indexed = range(read->axis, read->axis + x.size() - 1);
  Shape sizes = x[0].type.shape;
  for (const int d : indexed) sizes[d] = 1;
  const std::string numbers =
      fmt::format("offset_dims = {0}, collapsed_slice_dims = {1}, start_index_map = {1}, index_vector_dim = {2}",
                  list_of(window_axes(result, read->axis, x[1].type)), list_of(indexed), x[1].type.rank());
  return Names{
      out.value("stablehlo.gather", {x[0], stacked_indices(sublist(x, 1), x[0].type, read->axis)}, result,
                fmt::format("dimension_numbers = #stablehlo.gather<{}>, slice_sizes = {}", numbers, array_of(sizes)))};
}

Name Exporter::write_scatter(const Scatter& op, const Names& x) {
  const std::string numbers = fmt::format(
      "update_window_dims = {0}, inserted_window_dims = {1}, scatter_dims_to_operand_dims = {1}, index_vector_dim = "
      "{2}",
      list_of(window_axes(x[1].type, op.axis, x[2].type)), list_of(range(op.axis, op.axis + x.size() - 2)),
      x[2].type.rank());
  return out.value("stablehlo.scatter", {x[0], stacked_indices(sublist(x, 2), x[0].type, op.axis), x[1]}, x[0].type,
                   fmt::format("scatter_dimension_numbers = #stablehlo.scatter<{}>", numbers),
                   {combining(op.combiner, x[0].type.dtype)});
}

Name Exporter::stacked_indices(const Names& indices, const Type& x, int axis) {
  return through(indices, [&](Builder& /*builder*/, const Values& given) {
    const Values columns = mapped(range(0, given.size()), [&](int i) {
      return reshape(minimum(maximum(as_i64(given[i]), 0), x.shape[axis + i] - 1), joined(given[i].shape(), Shape{1}));
    });
    return Values{concatenate(columns, given[0].rank())};
  })[0];
}

/// StableHLO wants them all of one type.
Names Exporter::starts_of(const Names& given) {
  return through(given, [](Builder& /*builder*/, const Values& starts) { return mapped(starts, as_i64); });
}

}  // namespace cotan::stablehlo
