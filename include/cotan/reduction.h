// Functions that combine elements along axes: by default, along all of them.
#pragma once

#include <cotan/array.h>

namespace cotan {

/// Whether the reduced axes stay, with extent 1: `sum(x, 1, keepdims)`.
enum class KeepDims : bool { no, yes };
inline constexpr KeepDims keepdims = KeepDims::yes;

/// Bools and integers are widened to 64 bits first. docs/numerics.md gives the order of the terms.
Array sum(const Operand& x, const AxisList& axes = {}, KeepDims keep = {});
Array prod(const Operand& x, const AxisList& axes = {}, KeepDims keep = {});
Array mean(const Operand& x, const AxisList& axes = {}, KeepDims keep = {});
/// The sum of squared distances from the mean, over the count less `ddof`.
Array var(const Operand& x, const AxisList& axes = {}, KeepDims keep = {}, double ddof = 0);
/// The square root of `var`: NumPy's `std`, a name that C++ has taken.
Array stddev(const Operand& x, const AxisList& axes = {}, KeepDims keep = {}, double ddof = 0);

/// NaN wins, and ties share the derivative equally. An empty axis is an error.
Array max(const Operand& x, const AxisList& axes = {}, KeepDims keep = {});
Array min(const Operand& x, const AxisList& axes = {}, KeepDims keep = {});
/// The i64 position of the first extreme or NaN. Without an axis, it is a position in the flattened array.
Array argmax(const Operand& x, std::optional<int> axis = none, KeepDims keep = {});
Array argmin(const Operand& x, std::optional<int> axis = none, KeepDims keep = {});

Array all(const Operand& x, const AxisList& axes = {}, KeepDims keep = {});
Array any(const Operand& x, const AxisList& axes = {}, KeepDims keep = {});

/// Whether a running reduction starts at the last element: `cumsum(x, 0, reversed)`.
enum class Reversed : bool { no, yes };
inline constexpr Reversed reversed = Reversed::yes;

/// Element i along `axis` is the `sum`, `prod`, `max` or `min` of elements 0 to i, or if `reversed` of i to the last.
/// Without an axis, `x` is flattened first. docs/numerics.md gives the order of the terms.
Array cumsum(const Operand& x, std::optional<int> axis = none, Reversed direction = {});
Array cumprod(const Operand& x, std::optional<int> axis = none, Reversed direction = {});
Array cummax(const Operand& x, std::optional<int> axis = none, Reversed direction = {});
Array cummin(const Operand& x, std::optional<int> axis = none, Reversed direction = {});

/// sqrt(sum(|x|^2)), with derivative 0 at 0.
Array norm(const Operand& x, const AxisList& axes = {}, KeepDims keep = {});
/// log(sum(exp(x))) without overflow. Where every term is -inf, it is -inf with derivative 0.
Array logsumexp(const Operand& x, const AxisList& axes = {}, KeepDims keep = {});
/// exp(x) / sum(exp(x)) without overflow, and its logarithm. These keep the shape, and default to the last axis.
Array softmax(const Operand& x, const AxisList& axes = -1);
Array log_softmax(const Operand& x, const AxisList& axes = -1);

}  // namespace cotan
