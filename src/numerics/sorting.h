// Sorting, and searching what is sorted. Positions are i64.
#pragma once

#include "graph/builder.h"

namespace cotan::ir {

/// Sorts `operands`, which have one shape, together along `axis`, keeping ties in their order. Gives them sorted, and
/// then the position that each element came from.
///
/// `precedes` takes two scalars for each operand, (a0, b0, a1, b1, ...), and gives the bool that says whether a goes
/// before b. If that is no strict weak order, the result is still some permutation.
Values sort(std::span<const Value> operands, int axis, GraphPtr precedes);
/// The same for one real operand, by value. NaN goes last in both directions, and -0 ties with +0.
Values sort(Value x, int axis, bool descending);

/// The `k` largest elements along `axis`, from the largest down, and then their positions. NaN is the largest of all,
/// and a tie goes to the lower position.
Values top_k(Value x, int64_t k, int axis);

/// For each of `values`, how many elements of the ascending vector `sorted` go before it, or with `after_ties` do not
/// go after it.
Value search_sorted(Value sorted, Value values, bool after_ties);

}  // namespace cotan::ir
