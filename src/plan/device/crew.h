// The threads that run a statement together, and each form of statement as the code of one of them.
#pragma once

#include "plan/device/passes.h"
#include "plan/nest.h"

namespace cotan::plan {

using Body = std::function<Block(Expr)>;

/// `body` of `value`, if that is below `limit`. It is not negative.
Block if_below(Expr value, int64_t limit, const Body& body);
/// `body` of `first`, and of every `stride`-th number after it that is below `limit`.
Block every(Expr first, int64_t stride, int64_t limit, const Body& body);
/// `body` of new variables that have `values`. Sums of quotients would lose the ranges that prove loads to be safe.
Block with_names(const Exprs& values, const std::function<Block(const Exprs&)>& body);
/// A serial loop. One that `unrolls` may index registers.
Block count_to(Module& module, int64_t count, const Body& body, bool unrolls = false);
/// Puts `axes` at their `point`-th point, in row-major order.
Rewriter at_point(const Exprs& axes, Expr point);
/// `value`, or `limit` - 1 if that is less.
Expr held_below(Expr value, int64_t limit);
/// How far `access` moves with the first step of `axis`, or the largest number if that is not known.
int64_t first_step(Expr access, Expr axis);

/// One launch in the making. Its shared memory is never given back, because any statement may run again in a loop.
class Site {
 public:
  const Planner& planner;
  KernelKinds& kinds;
  std::vector<std::string> notes;

  Site(const Planner& planner, KernelKinds& kinds) : planner(planner), kinds(kinds) {}

  Module& module() const { return planner.module; }
  const Gpu& gpu() const { return *planner.target.gpu; }
  BufferId registers(DType dtype, int64_t count) const;
  BufferId shared(DType dtype, int64_t count);
  void place_in_shared(BufferId id);
  /// An element for each of the launch's `threads`, in the one area that all its folds use. Each ends with a barrier.
  BufferId fold_area(DType dtype, int64_t threads);

 private:
  int64_t shared_bytes_ = 0;
  std::optional<BufferId> fold_area_;
};

/// A whole launch, or inside one of several statements a block or a single thread.
struct Crew {
  Expr block;
  int64_t blocks;
  Expr thread;
  int64_t threads;  ///< 1, or a whole number of waves.

  /// A launch with a block for each of `tiles`, as far as a device allows.
  static Crew of_blocks(const Site& site, int64_t tiles, int64_t threads);
  /// A launch with a thread for each of `points`.
  static Crew of_threads(const Site& site, int64_t points);

  /// Each point goes to a thread, and neighbours to neighbours.
  Block share(int64_t points, const Body& body) const {
    return every(block * threads + thread, blocks * threads, points, body);
  }
  Block share_among_blocks(int64_t tiles, const Body& body) const { return every(block, blocks, tiles, body); }
  Block barrier() const { return threads == 1 ? Block() : just({.action = Action::barrier}); }
  /// The step that runs `body` in all the threads.
  Block launch(Block body) const;
};

// Each form has two functions. `launch_` makes a launch that suits the nest, and `share_` takes the crew as it is.

Block launch_map(Site& site, const Nest& nest);
Block share_map(Site& site, const Crew& crew, const Nest& nest);
Block launch_scatter(Site& site, const Nest& nest);
Block share_scatter(Site& site, const Crew& crew, const Nest& nest);
Block launch_reduction(Site& site, const Nest& nest);
Block share_reduction(Site& site, const Crew& crew, const Nest& nest);
Block launch_product(Site& site, const Nest& nest);
Block share_product(Site& site, const Crew& crew, const Nest& nest);
/// The factor is the same at every step of a loop. `before` gets the steps that bring it to `storage`, once.
Block share_held_product(Site& site, const Crew& crew, const Nest& nest, Storage storage, Block& before);

}  // namespace cotan::plan
