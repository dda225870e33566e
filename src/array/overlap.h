// Whether strided arrays share memory. Nothing here allocates.
#pragma once

#include "array/array_data.h"

namespace cotan::detail {

/// The question is a knapsack problem, so the search may give up. Blocks and transposes take it a few steps.
enum class Overlap : std::uint8_t { none, certain, undecided };

/// Whether the ranges of addresses meet. Arrays that are interleaved may yet share nothing.
inline bool spans_meet(const ArrayData& a, const ArrayData& b) { return a.begin < b.end && b.begin < a.end; }
/// Whether a byte belongs to an element of each.
Overlap overlap_between(const ArrayData& a, const ArrayData& b);
/// Whether two indices reach one element.
Overlap overlap_within(const Tensor& x);

}  // namespace cotan::detail
