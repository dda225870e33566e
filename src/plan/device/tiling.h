// The tiles of a product on a GPU, solved from the device's limits.
#pragma once

#include <array>

#include "plan/device/crew.h"

namespace cotan::plan {

/// The rows, which only the value has, or the columns, which only the factor has.
struct TileSide {
  Exprs axes;          ///< Those that are not private, outermost first.
  Exprs private_axes;  ///< They run fastest.
  /// Whether the operand is contiguous along the sum rather than along this side.
  bool runs_deep = false;
  int64_t cost = 0;     ///< The instructions that fetch one element.
  int64_t threads = 1;  ///< Along this side of a block.
  int64_t own = 1;      ///< The elements that each of them has.

  int64_t extent() const { return point_count(axes) * point_count(private_axes); }
  int64_t size() const { return threads * own; }
  int64_t tiles() const { return ceil_divide(extent(), size()); }
};

struct Tiling {
  Exprs batch;
  std::array<TileSide, 2> sides;
  /// What the matrix unit reads its words as: pairs of f16 or bf16, or f32 rounded to TF32. Unset if it is not used.
  std::optional<DType> matrix_type;
  DType word = f32;    ///< What shared memory holds.
  int64_t depth = 16;  ///< Of a tile, in words.
  int64_t terms = 1;   ///< In a word.

  int64_t threads() const { return sides[0].threads * sides[1].threads; }
  int64_t tiles() const { return point_count(batch) * sides[0].tiles() * sides[1].tiles(); }
  /// How many words of a side each thread fetches for one tile.
  int64_t fetched(const TileSide& side) const { return ceil_divide(side.size() * depth, threads()); }
  /// The distance between the lines of a side's tile in shared memory, which spreads their starts over the banks. The
  /// matrix unit wants lines along the sum, and a thread's own multiply-adds want them along the side.
  int64_t pitch(const TileSide& side) const { return (matrix_type ? depth : side.size()) + 4; }
  int64_t words(const TileSide& side) const { return pitch(side) * (matrix_type ? side.size() : depth); }
};

/// It may swap the two factors of `nest`. Nothing if the product is too small, or no tile fits.
std::optional<Tiling> solve_tiling(const Planner& planner, Nest& nest);

}  // namespace cotan::plan
