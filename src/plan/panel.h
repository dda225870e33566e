// Packing: a block of one factor of a contraction, evaluated into the order in which the register tiles read it.
#pragma once

#include "plan/nest.h"

namespace cotan::plan {

/// The place values by which the factor divides the summed index, if that stands for several axes. Ascending, from 1.
Shape place_values(Expr factor, Expr summed);
/// The place value of the summed axis along which the factor is dense in memory, if there is one.
std::optional<int64_t> dense_place(Expr factor, Expr summed);
/// Whether neighbours along `axis` are at most a few elements apart in each load of `e` that moves along it, and one
/// does.
bool is_dense(Expr e, Expr axis);

/// A new variable, added to `loops`; or 0 if there is nothing to loop over.
Expr new_loop(Module& module, int64_t extent, Exprs& loops);

/// A tile of the depth, widened to whole runs of a length that lets the summed axes be loops of their own.
class Runs {
 public:
  Runs(Expr factor, Expr summed, Tile depth);

  struct Point {
    Expr index;     ///< In the whole sum.
    Expr position;  ///< From the start of the first run.
  };
  Point loop_over(Exprs& loops) const;
  /// Where the tile starts in its first run.
  Expr skew() const;
  int64_t elements() const { return count_ * length_; }

 private:
  Expr first_run() const;

  Shape places_;
  Expr start_;
  int64_t tile_;
  int64_t depth_;
  int64_t length_ = 1;
  int64_t count_ = 0;
};

/// Its layout is [other axes..., tiles along `side`, depth, `width`].
class Panel {
 public:
  Panel(const Planner& planner, Expr factor, const Tiles& box, Expr side, int64_t width, Expr summed);

  Block pack() const;
  /// What stands for the factor in `tile`, which is at most `width` long or, if that is 1, anywhere in the box.
  Expr read(const Tiles& tile) const;

 private:
  Block pack_tiles(int64_t first, int64_t count, int64_t width) const;

  const Planner& planner_;
  Expr factor_;
  Tiles box_;
  Expr side_;
  Expr summed_;
  int64_t width_;
  Runs runs_;
  int64_t tile_stride_ = 0;
  Exprs others_;
  Strides other_strides_;
  BufferId buffer_ = 0;
};

}  // namespace cotan::plan
