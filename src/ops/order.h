// The constants that fix the order of every sum. They are part of the ops' definitions: see docs/numerics.md.
#pragma once

#include <cstdint>

namespace cotan::ir {

/// A reduction of at most this many elements goes in sequence.
constexpr std::int64_t kShortSum = 16;
/// A longer one is cut into blocks of this many, and so is the chain of a contraction.
constexpr std::int64_t kSumBlock = 128;
/// Element i of a reduction's block joins lane i mod this.
constexpr std::int64_t kSumLanes = 16;

}  // namespace cotan::ir
