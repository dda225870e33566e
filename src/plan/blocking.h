// How a contraction is cut into blocks for the caches and tiles for the registers.
#pragma once

#include <array>

#include "plan/nest.h"

namespace cotan::plan {

/// One loop: over the pieces of `axis` that have this size.
struct Cut {
  Expr axis;
  int64_t size;
};
/// Outermost first.
using Cuts = std::vector<Cut>;

/// The vector lanes run along `column`. A factor that moves along it is a column factor; the other is broadcast into
/// the rows of a register tile.
struct Blocking {
  /// Where the nest has no such axis, one of extent 1.
  Expr row, column, depth;
  std::array<Expr, 2> factors;
  std::array<bool, 2> packs{};
  /// It is packed whole, once, ahead of the scan.
  std::array<bool, 2> hoists{};

  int64_t tile_rows = 1;
  int64_t tile_columns = 1;
  int64_t block_depth = 1;
  Cuts blocks;      ///< To where the column factors are packed. It has every kept axis.
  Cuts row_blocks;  ///< On to where the row factor is packed.
  Cuts strips;      ///< On to one row of register tiles, for each of which the epilogue runs.
  Cuts sums;        ///< On through the axes that the epilogue lacks.

  /// The sums are built in a compact buffer, from which these writes take them; or else in the target.
  std::vector<Write> epilogue;
  /// A column factor is transposed in registers on its way into the tile.
  bool transposes = false;
  /// Its lanes then take columns that lie far apart, so that each reads one long stream from memory.
  bool spreads = false;
  /// It then works on two chunks of the sum at once.
  bool pairs_chunks = false;
  /// A large column factor that is hardly reused is read a few whole rows at a time, and the chains wait in memory.
  bool sweeps = false;
  /// Short rows are swept one at a time instead, for several points of this axis side by side. It may be null.
  Expr streams;
};

/// The depth over which a row of register tiles rereads its rows from the first-level cache.
constexpr int64_t kTileDepth = 256;

Blocking block_contraction(const Planner& planner, const Nest& nest);

}  // namespace cotan::plan
