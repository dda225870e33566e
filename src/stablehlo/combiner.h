// The regions of reductions and scatters, which combine two tuples of scalars into one.
#pragma once

#include "ops/scatter.h"
#include "stablehlo/site.h"

namespace cotan::stablehlo {

/// The region at `which`. Throws Error unless it maps two scalars of each of the `operands`' types to one.
Closure combiner_of(const Site& s, std::size_t which, const Values& operands);
/// The reduction that the region is, if it is one operation on its two parameters.
std::optional<ir::Reduction> reduction_in(const Closure& region);
/// Whether it returns its second parameter.
bool replaces(const Closure& region);

/// A region on scalars, applied at each index of `arguments`, which have one shape.
Values apply_elementwise(const Closure& region, const Values& arguments);

using Combine = std::function<Values(const Values& first, const Values& second)>;
Combine combining_by(const Closure& region);
/// Combines neighbours along `axes`, taken in row-major order, until one is left. They must not be empty.
Values reduce_in_pairs(Values operands, const Axes& axes, const Combine& combine);

/// `targets` with the `updates` combined into them in order, at `indices` from `axis` on. Where `is_inside` has a value
/// and is false, an update is dropped.
struct Scattering {
  Values targets;
  Values updates;
  Values indices;
  int axis = 0;
  Value is_inside;
};
Values scatter_by(const Closure& region, const Scattering& what);

}  // namespace cotan::stablehlo
