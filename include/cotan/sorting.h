// Sorting and searching real arrays. Positions are i64, and a derivative follows its element to where that goes.
#pragma once

#include <cotan/array.h>

namespace cotan {

/// `sort(x, -1, descending)`
enum class SortOrder : bool { ascending, descending };
inline constexpr SortOrder descending = SortOrder::descending;

/// In either order, ties keep their order, -0 ties with +0, and NaN goes last. Given `none`, `x` is flattened first.
Array sort(const Operand& x, std::optional<int> axis = -1, SortOrder order = {});
/// The position along `axis` that each element of `sort` comes from.
Array argsort(const Operand& x, std::optional<int> axis = -1, SortOrder order = {});

/// The `k` largest elements along `axis`, from the largest down, and their positions. As in `argmax`, NaN wins, and a
/// tie goes to the lower position.
std::pair<Array, Array> top_k(const Operand& x, std::int64_t k, int axis = -1);

enum class Side : bool { left, right };

/// Where each of `values` would go in the ascending vector `sorted`: before its equals, or on the `right` of them.
Array searchsorted(const Operand& sorted, const Array& values, Side side = Side::left);

}  // namespace cotan
