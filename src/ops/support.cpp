#include "ops/support.h"

namespace cotan::ir {

void require_count(const Op& op, std::span<const Type> operands, std::size_t count) {
  if (operands.size() != count) fail("{}: takes {} operands, not ({})", op.name(), count, to_string(operands));
}

void require_at_least(const Op& op, std::span<const Type> operands, std::size_t count) {
  if (operands.size() < count) fail("{}: takes at least {} operands, not ({})", op.name(), count, to_string(operands));
}

void require_same_types(const Op& op, std::span<const Type> operands) {
  for (const Type& type : operands) {
    if (type != operands.front()) fail("{}: operands must have one type, not {}", op.name(), to_string(operands));
  }
}

void require_condition(const Op& op, const Type& condition, const Type& branch) {
  const Type wanted{boolean, branch.shape};
  if (condition != wanted) {
    fail("{}: the condition must be {}, not {}", op.name(), to_string(wanted), to_string(condition));
  }
}

void require_axes(const Op& op, const Axes& axes, const Type& type) {
  for (const int axis : axes) {
    if (axis < 0 || axis >= type.rank()) fail("{}: {} has no axis {}", op.name(), to_string(type), axis);
    if (std::ranges::count(axes, axis) > 1) fail("{}: axis {} of {} is repeated", op.name(), axis, to_string(type));
  }
}

Axes other_axes(int rank, const Axes& axes) {
  Axes others = range(0, rank);
  std::erase_if(others, [&](int axis) { return contains(axes, axis); });
  return others;
}

Axes inverse_permutation(const Axes& permutation) {
  Axes inverse(permutation.size());
  for (int i = 0; i < std::ssize(permutation); ++i) inverse[permutation[i]] = i;
  return inverse;
}

Axes shifted(const Axes& axes) {
  return mapped(axes, [](int axis) { return axis + 1; });
}

Value with_batch_axis(Batch x, int64_t size) {
  return x.batched ? x.value : unreduce(x.value, prepended(size, x.value.shape()), {0});
}

Values with_batch_axis(std::span<const Batch> operands, int64_t size) {
  return mapped(operands, [&](Batch x) { return with_batch_axis(x, size); });
}

Values values_of(std::span<const Batch> operands) {
  return mapped(operands, [](Batch x) { return x.value; });
}

bool any_batched(std::span<const Batch> operands) { return std::ranges::any_of(operands, &Batch::batched); }

Values known_operands(const Transposition& t, int first) {
  return mapped(range(first, t.operand_count()), [&](int operand) { return t.known(operand); });
}

}  // namespace cotan::ir
