// What decides whether some units can be one launch.
#pragma once

#include <span>

#include "plan/footprint.h"

namespace cotan::plan {

struct Survey {
  Survey() = default;
  explicit Survey(const Unit& unit);
  void include(const Survey& other);

  /// The axes that every statement keeps, and along which nothing passes from one point to another.
  Exprs independent_axes() const;
  /// Whether a large buffer is contiguous along `axis`, and has a dimension that a statement walks and `split` lacks.
  bool cuts_rows(Expr axis, const Exprs& split) const;
  /// Whether blocks that each take a point of `split` finish before a launch for each statement would.
  bool is_quick(const Gpu& gpu, const Exprs& split) const;

  std::vector<const Statement*> statements;
  Footprint footprint;  ///< Of the statements.
  Exprs steps;          ///< The axes of the scans.
  double work = 0;      ///< Instructions, with each statement counted once.
  bool has_loop = false;
  bool has_product = false;
  bool calls_host = false;
};

/// How many inputs and outputs a launch may have parameters for. The rest are for the arena, constants and counters.
inline int64_t most_given(const Gpu& gpu) { return gpu.parameters - 8; }
inline bool is_given(const Buffer& buffer) {
  return buffer.storage == Storage::input || buffer.storage == Storage::output;
}

/// A map that copies all of `from` to `to`, which has its shape. `axes` gives the axis of each dimension, or null for a
/// new one.
Unit copy_of(Module& module, BufferId from, BufferId to, const Exprs& axes = {});
/// Renames buffers in every statement and condition.
void rename_buffers(Module& module, Tree& tree, const std::unordered_map<BufferId, BufferId>& names);

}  // namespace cotan::plan
