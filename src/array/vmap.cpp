#include "transform/vmap.h"

#include <cotan/manipulation.h>
#include <cotan/transforms.h>

#include "array/tracing.h"
#include "ops/ops.h"

namespace cotan::detail {
namespace {

std::vector<std::optional<int>> one_each(const BatchAxes& given, std::size_t count, std::string_view what) {
  if (given.axes.size() == 1) return std::vector(count, given.axes.front());
  if (given.axes.size() != count) refuse("there are {} axes for {} {}", given.axes.size(), count, what);
  return given.axes;
}

/// The arguments' leaves, each with its batch axis first.
struct Lanes {
  Arrays inputs;
  ir::Mask batched;
  std::vector<Parameter> parameters;  ///< What one lane sees.
  int64_t size = -1;

  void add(const Array& x, std::optional<int> axis) {
    batched.push_back(axis.has_value());
    inputs.push_back(axis ? moveaxis(x, *axis, 0) : x);
    parameters.push_back({type_of(inputs.back()), is_weak(inputs.back())});
    if (!axis) return;
    if (size >= 0 && size != x.shape(*axis)) {
      refuse("axis {} of {} does not have extent {}, as the batch axes before it do", *axis, describe(x), size);
    }
    size = x.shape(*axis);
    Shape& shape = parameters.back().type.shape;
    shape.erase(shape.begin());
  }
};

ir::Value place_batch_axis(const ir::Batch& result, std::optional<int> axis, int64_t size) {
  if (!axis) {
    if (result.batched)
      refuse("the result {} varies across the batch, so it needs an axis", to_string(result.value.type()));
    return result.value;
  }
  const int rank = result.value.rank() + (result.batched ? 0 : 1);
  if (*axis < -rank || *axis >= rank) refuse("axis {} is out of range for a result of rank {}", *axis, rank);
  const int position = *axis < 0 ? *axis + rank : *axis;
  if (result.batched) return ir::move_axis(result.value, 0, position);
  Shape shape = result.value.shape();
  shape.insert(shape.begin() + position, size);
  return ir::unreduce(result.value, shape, {position});
}

}  // namespace

Arrays vmap(const FlatFunction& f, const std::vector<Arrays>& arguments, const BatchAxes& in_axes,
            const BatchAxes& out_axes, Where where) {
  const Call call("vmap", where);
  const auto sources = one_each(in_axes, arguments.size(), "arguments");
  Lanes lanes;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    for (const Array& leaf : arguments[i]) lanes.add(leaf, sources[i]);
  }
  if (lanes.size < 0) refuse("no argument has a batch axis");

  const Traced traced = trace_function(f, lanes.parameters);
  const ir::Mask batched = traced.input_mask(lanes.batched);
  const auto destinations = one_each(out_axes, traced.graph.outputs.size(), "results");
  return build_all(joined(lanes.inputs, traced.captures), [&](ir::Builder& builder, const ir::Values& values) {
    ir::Batches inputs;
    for (std::size_t i = 0; i < values.size(); ++i) inputs.push_back({values[i], batched[i]});
    ir::Values outputs;
    for (const ir::Batch& result : ir::inline_vmap(builder, traced.graph, inputs, lanes.size)) {
      outputs.push_back(place_batch_axis(result, destinations[outputs.size()], lanes.size));
    }
    return outputs;
  });
}

}  // namespace cotan::detail
