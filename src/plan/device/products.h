// What the kinds of product on a GPU have in common.
#pragma once

#include "plan/device/crew.h"

namespace cotan::plan {

/// The axes of which an epilogue reads all the sums at each of its points. One thread must have them.
Exprs private_axes_of(const Nest& nest);

/// Stores the sums of one point, or runs the epilogue on them. `at` gives the axes that are not private, and `sums` has
/// an element for each point of `private_axes`.
Block finish_product(const Nest& nest, Rewriter at, const Exprs& private_axes, const Exprs& sums);

/// The element of a factor at `position` of the sum. Past the end it is a zero, of such a sign that the product of the
/// two is -0 and changes no sum.
Expr term_at(const Nest& nest, bool is_value, Rewriter at, Expr position);

/// A launch whose blocks bring tiles of both factors through shared memory. Empty if no tile suits the nest.
Block launch_tiled_product(Site& site, const Nest& nest);

}  // namespace cotan::plan
