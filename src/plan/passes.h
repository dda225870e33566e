// The planner's passes, in the order that make_plan runs them. Under Exact, each keeps every bit of every result.
#pragma once

#include <span>
#include <vector>

#include "graph/graph.h"
#include "plan/tree.h"

namespace cotan::plan {

/// For Fast alone: a product whose one use is a sum or a difference joins it in an FMA. Composites stay whole.
ir::Graph fuse_multiply_adds(const ir::Graph& graph);

/// Expands the composites that are not elementwise, leaves each reduction one axis, moves invariant work out of scans
/// and shares equal nodes.
ir::Graph simplify(const ir::Graph& graph);

/// Where values that wait long for their next use exceed the caches, keeps few and computes the others again from them.
ir::Graph recompute_distant_values(const Planner& planner, ir::Graph graph);

/// Turns the graph into statements. Views become index maps, and a value that is cheap or used once is not stored.
/// The program is the body of a unit, whose carries are the donated inputs. `strides` has those of each input, then
/// of each output.
Unit lower(const Planner& planner, const ir::Graph& graph, std::span<const Strides> strides,
           std::span<const int> donors);

/// Computes a cheap value again wherever it is read with a shift, so that the stages of a stencil can merge.
void inline_shifted_values(const Planner& planner, Tree& tree);

/// Builds a loop's next carry in the carry's own buffer wherever the old value is no longer needed.
void update_carries_in_place(const Planner& planner, Unit& unit);

/// Gives one name to the axes along which statements walk the same buffer.
void unify_axes(const Planner& planner, Tree& tree);

/// Tiles, as `fuse_tiles` does, along the short axes that separate independent products, such as the heads of attention
/// or of a recurrence.
void fuse_batches(const Planner& planner, Tree& tree);

/// Fuses in registers: maps over the same long axes become one statement, with their short axes unrolled.
void merge_statements(const Planner& planner, Tree& tree);

/// Drops the writes to temporaries that nothing reads.
void remove_dead_writes(const Planner& planner, Tree& tree);

/// Makes a small map that alone reads a contraction the epilogue of that, so that the sums need no buffer. It runs
/// before tiling, and again after.
void fuse_epilogues(const Planner& planner, Tree& tree, bool is_tiled);

/// Fuses in the cache: statements that share an axis move under one loop over its tiles, and the buffers between them
/// shrink to a tile.
void fuse_tiles(const Planner& planner, Tree& tree);

/// Reorders the units of the program and of its loops, if that lowers the peak of their temporaries.
void order_for_memory(const Planner& planner, Tree& tree);

/// Lets a map write its result over a large operand that nothing reads afterwards.
void reuse_buffers(const Planner& planner, Tree& tree);

/// Gives two halves, used in turn, to each large carry of a scan that would still be copied at every step.
void alternate_carries(const Planner& planner, Tree& tree);

/// Spells each statement out as loops, choosing its vector lanes and the layouts of the buffers that it writes.
std::vector<Kernel> bind_loops(const Planner& planner, const Tree& tree);

/// The steps of these units, for the inside of a loop or a branch. Very many go into functions of their own.
Block as_body(const Planner& planner, std::vector<Kernel> units);

/// Joins neighbours until their code is large. Returns how many went into each.
std::vector<std::size_t> join_small_kernels(const Planner& planner, std::vector<Kernel>& kernels);

/// Gives the outermost independent loops that have enough work to the threads.
void bind_threads(const Planner& planner, std::vector<Kernel>& kernels);

/// Gives a kernel its own copy, fit for registers, of each small buffer that its loops change and others use too.
void promote_carries(const Planner& planner, std::vector<Kernel>& kernels);

/// The workspace of one call: the shared arena, then each thread's scratch.
struct Workspace {
  int64_t shared_bytes = 0;
  int64_t scratch_bytes = 0;
  int threads = 1;

  int64_t bytes() const { return shared_bytes + scratch_bytes * threads; }
};

/// Places each temporary in registers, scratch or the arena, where those that are never live together share memory.
Workspace assign_memory(const Planner& planner, const std::vector<Kernel>& kernels);

}  // namespace cotan::plan
