// The passes that only a GPU's plan has, in the order that make_plan runs them.
#pragma once

#include <set>

#include "plan/tree.h"

namespace cotan::plan {

/// What a launch does that a device or its compiler could get wrong.
enum class KernelKind : std::uint8_t { map, transposition, reduction, scatter, product, matrix_unit, fused };
using KernelKinds = std::set<KernelKind>;

/// How many terms of a sum a thread holds weights for: 64 registers' worth, which leaves room for the rest of a cell.
inline int64_t held_run(DType dtype) { return size_of(dtype) == 8 ? 32 : 64; }

/// Makes one launch of each loop or branch whose parts blocks can run without meeting, unless it needs a whole device
/// for each step or has weights that a block cannot hold. The host runs the others, and launches their statements.
void keep_loops_on_device(const Planner& planner, Tree& tree);

/// Makes launches of the remaining statements. Neighbours share one if they are small, or pass rows to each other.
void fuse_launches(const Planner& planner, Tree& tree);

/// Gives each launch copies, in the arena, of the inputs and outputs that it has no parameters left for.
void stage_arguments(const Planner& planner, Tree& tree);

/// Sizes the blocks of each launch of several statements, and moves what passes between those into shared memory or
/// registers.
void place_in_blocks(const Planner& planner, Tree& tree);

/// Spells each launch out as the code of one thread, and says in its unit what was chosen.
std::vector<Kernel> bind_launches(const Planner& planner, Tree& tree, KernelKinds& kinds);

}  // namespace cotan::plan
