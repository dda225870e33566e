// Constants, and the operations that only move elements.
#include "base/complex.h"
#include "convolution/window.h"
#include "ops/barrier.h"
#include "ops/support.h"
#include "stablehlo/site.h"

namespace cotan::stablehlo {
namespace {

using namespace ir;

Values literal(const Site& s) {
  const Attribute& value = s.get({"value"});
  if (!value.dense) fail("its value is not a dense literal");
  const Tensor& data = *value.dense;
  const bool is_repeated =
      data.type.size() > 0 && std::ranges::all_of(data.strides, [](int64_t by) { return by == 0; });
  if (data.type.size() == 0) return {zeros(s.builder, data.type)};
  return {is_repeated ? broadcast(constant(s.builder, data.view({}, {})), data.type.shape, {})
                      : constant(s.builder, data)};
}

Values count_along(const Site& s) {
  const Type& type = s.type();
  const int axis = checked_axes({s.integer({"dim", "iota_dimension"})}, type.rank())[0];
  return {convert(iota(s.builder, {part_type(type.dtype), type.shape}, axis), type.dtype)};
}

/// StableHLO's broadcast may also reorder axes.
Values repeat(const Site& s) {
  const Shape& shape = s.type().shape;
  const Axes axes = s.axes({"dims", "broadcast_dimensions"}, s.type().rank());
  if (std::ssize(axes) != s[0].rank())
    fail("{} needs {} axes, not {}", to_string(s[0].type()), s[0].rank(), to_string(axes));
  Axes order = range(0, axes.size());
  std::ranges::sort(order, {}, [&](int i) { return axes[i]; });
  if (const std::optional<Scalar> element = splat_of(s[0])) {
    broadcast(transpose(s[0], order), shape, picked(axes, order));  // For its checks.
    return {full(s.builder, {s[0].dtype(), shape}, *element)};
  }
  return {broadcast(transpose(s[0], order), shape, picked(axes, order))};
}

Values cut(const Site& s) {
  const auto rank = static_cast<std::size_t>(s[0].rank());
  Shape start;
  Shape limit;
  Shape step;
  if (s.find({"start_indices"}) != nullptr) {
    start = s.integers({"start_indices"}, rank);
    limit = s.integers({"limit_indices"}, rank);
    step = s.integers({"strides"}, rank, 1);
  } else if (const Attribute* ranges = s.find_or_positional("ranges", 0)) {
    for (const Attribute& range : ranges->items) {
      const Shape bounds = integers_in(range);
      if (bounds.size() != 2 && bounds.size() != 3) fail("a range is start:limit or start:limit:stride");
      start.push_back(bounds[0]);
      limit.push_back(bounds[1]);
      step.push_back(bounds.size() == 3 ? bounds[2] : 1);
    }
  }
  if (start.size() != rank) fail("{} needs {} ranges, not {}", to_string(s[0].type()), rank, start.size());
  Shape shape(rank);
  for (std::size_t d = 0; d < rank; ++d) {
    if (step[d] < 1 || start[d] < 0 || start[d] > limit[d] || limit[d] > s[0].shape()[d]) {
      fail("{}:{}:{} is not a range along axis {} of {}", start[d], limit[d], step[d], d, to_string(s[0].type()));
    }
    shape[d] = (limit[d] - start[d] + step[d] - 1) / step[d];
  }
  return {element_count(shape) == 0 ? zeros(s.builder, {s[0].dtype(), shape}) : slice(s[0], start, step, shape)};
}

Values reverse(const Site& s) {
  Value x = s[0];
  for (const int axis : s.axes({"dims", "dimensions"}, x.rank())) {
    if (const int64_t extent = x.shape()[axis]; extent > 1) x = slice_axis(x, axis, extent - 1, extent, -1);
  }
  return {x};
}

Values surround(const Site& s) {
  const auto rank = static_cast<std::size_t>(s[0].rank());
  const Shape low = s.integers({"low", "edge_padding_low"}, rank);
  const Shape high = s.integers({"high", "edge_padding_high"}, rank);
  const Shape interior = s.integers({"interior", "interior_padding"}, rank);
  const Window edges = mapped(
      range(0, rank), [&](int d) { return Slide{.low = low[d], .high = high[d], .input_dilation = interior[d] + 1}; });
  slid_shape("pad", s[0].shape(), 0, edges);
  return {pad_for(edges, s[0], s[1], 0)};
}

Values read_block(const Site& s) {
  const Shape sizes = s.integers({"sizes", "slice_sizes"}, s[0].rank());
  return {dynamic_slice(s[0], sublist(s.operands, 1), sizes)};
}

Values write_block(const Site& s) {
  const Value update = s[1];
  return {dynamic_update_slice(s[0], update, sublist(s.operands, 2))};
}

}  // namespace

Importers shape_importers() {
  return {
      {"stablehlo.constant", literal},
      {"stablehlo.iota", count_along},
      {"stablehlo.broadcast_in_dim", repeat},
      {"stablehlo.reshape", [](const Site& s) { return Values{reshape(s[0], s.type().shape)}; }},
      {"stablehlo.transpose",
       [](const Site& s) { return Values{transpose(s[0], s.axes({"dims", "permutation"}, s[0].rank()))}; }},
      {"stablehlo.slice", cut},
      {"stablehlo.reverse", reverse},
      {"stablehlo.pad", surround},
      {"stablehlo.concatenate",
       [](const Site& s) { return Values{concatenate(s.operands, s.axis({"dim", "dimension"}, s[0]))}; }},
      {"stablehlo.dynamic_slice", read_block},
      {"stablehlo.dynamic_update_slice", write_block},
      {"sdy.sharding_constraint", [](const Site& s) { return s.operands; }},
      {"@Sharding", [](const Site& s) { return s.operands; }},
      {"stablehlo.optimization_barrier",
       [](const Site& s) {
         return s.operands.empty() ? Values() : s.builder.add(std::make_shared<Barrier>(), s.operands);
       }},
  };
}

}  // namespace cotan::stablehlo
