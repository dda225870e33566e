#include "ops/gather.h"

#include "ops/picks.h"
#include "ops/support.h"

namespace cotan::ir {

std::string Gather::attributes() const { return fmt::format("axis={}", axis); }

Types Gather::infer(std::span<const Type> operands) const {
  require_at_least(*this, operands, 2);
  return {picked_type(*this, operands[0], operands.subspan(1), axis)};
}

Tensors Gather::evaluate(std::span<const Tensor> operands) const {
  const Tensor& x = operands[0];
  const std::span indices = operands.subspan(1);
  const Tensor result =
      Tensor::allocate({x.type.dtype, picked_shape(x.type, axis, indices[0].type.shape, indices.size())});
  for_each_pick(x, indices, axis, result, [](auto element, auto& pick) { pick = element; });
  return {result};
}

void Gather::transpose(Transposition& t) const {
  t.add_in_place(0, [updates = t.cotangent(), indices = known_operands(t, 1), axis = axis](Value running) {
    return scatter_add(running, updates, indices, axis);
  });
}

Batches Gather::batch(std::span<const Batch> operands, int64_t size) const {
  const Batch x = operands[0];
  const std::span indices = operands.subspan(1);
  if (!any_batched(indices)) return {{gather(x.value, values_of(indices), axis + 1), true}};
  if (!x.batched) return {{move_axis(gather(x.value, with_batch_axis(indices, size), axis), axis, 0), true}};
  const Value lanes_at_axis = move_axis(x.value, 0, axis);
  return {{move_axis(gather(lanes_at_axis, with_lane_index(indices, size), axis), axis, 0), true}};
}

Value gather(Value x, std::span<const Value> indices, int axis) { return emit<Gather>(prepended(x, indices), axis); }

}  // namespace cotan::ir
