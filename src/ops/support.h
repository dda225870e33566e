// What the rules of several ops share: checks for their type rules, and bookkeeping of axes and batches.
#pragma once

#include "base/check.h"
#include "base/lists.h"
#include "graph/op.h"
#include "ops/ops.h"

namespace cotan::ir {

/// Appends a new op with one result.
template <class T, class... Attributes>
Value emit(std::span<const Value> operands, Attributes&&... attributes) {
  return std::make_shared<T>(std::forward<Attributes>(attributes)...)->apply(operands);
}

// Each of these throws Error, naming `op` and the actual types.
void require_count(const Op& op, std::span<const Type> operands, std::size_t count);
void require_at_least(const Op& op, std::span<const Type> operands, std::size_t count);
void require_same_types(const Op& op, std::span<const Type> operands);
void require_condition(const Op& op, const Type& condition, const Type& branch);
/// The axes must be distinct axes of `type`.
void require_axes(const Op& op, const Axes& axes, const Type& type);

/// The axes below `rank` that are not in `axes`, in order.
Axes other_axes(int rank, const Axes& axes);
Axes inverse_permutation(const Axes& permutation);
/// The same axes once a batch axis stands before them.
Axes shifted(const Axes& axes);

/// The value with its batch axis, repeated along a new one if it has none.
Value with_batch_axis(Batch x, int64_t size);
Values with_batch_axis(std::span<const Batch> operands, int64_t size);
Values values_of(std::span<const Batch> operands);
bool any_batched(std::span<const Batch> operands);

/// The known operands from `first` on: the indices of a linear op.
Values known_operands(const Transposition& t, int first);

}  // namespace cotan::ir
