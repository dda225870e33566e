// StableHLO has only `while`. One that counts between constants is a scan, which is cheaper to differentiate and plan.
#pragma once

#include "stablehlo/site.h"

namespace cotan::stablehlo {

/// The final carries, from a scan; or nothing if the loop does not count. An array of which each step reads the next
/// slice becomes one of its xs, and a carry of which each step writes the next slice one of its ys.
std::optional<Values> as_scan(const Closure& condition, const Closure& body, const Values& initial);

}  // namespace cotan::stablehlo
