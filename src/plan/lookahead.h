// Prefetching. While the register tiles work through one box of a contraction, they ask for the lines of the next, a
// few at a time, so that memory and arithmetic overlap whatever the layout.
#pragma once

#include "plan/nest.h"

namespace cotan::plan {

/// The cache lines that one access reaches in a box.
class Lookahead {
 public:
  /// `work` is the multiply-adds during which they are to arrive. Nothing if the access has an index from memory.
  static std::optional<Lookahead> of(Expr access, const Tiles& box, Expr summed, int64_t work);

  int64_t count_for(int64_t amount) const { return ceil_divide(amount, work_per_line_); }
  /// What to ask for during the `amount` of work that follows the first `done`.
  Exprs places(Expr done, int64_t amount) const;

 private:
  struct Digit {
    int64_t stride;
    int64_t extent;
  };

  BufferId buffer_ = 0;
  Expr first_;
  std::vector<Digit> digits_;  ///< Of a line's number, the lowest first.
  int64_t work_per_line_ = 1;
};

}  // namespace cotan::plan
