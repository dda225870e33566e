// A statement on one tile, with offsets for indices and an axis chosen for the vector lanes; and the loops for it.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "plan/tree.h"

namespace cotan::plan {

/// The part of an axis that the enclosing loops have reached.
struct Tile {
  Expr start;
  int64_t length;
};
using Tiles = std::unordered_map<Expr, Tile>;

/// What a statement may know of the scan around it.
struct Scanning {
  std::unordered_set<BufferId> unchanged;  ///< The buffers that it only reads.
  Expr step;                               ///< Variables that are newer than this belong to the scan.
  /// What the next step reaches in memory, over its own axes. A product takes them, to prefetch.
  std::vector<std::pair<Expr, Tiles>> coming;
  Block before;  ///< Steps to run once, ahead of it.
};

struct Nest : Statement {
  Expr lanes;         ///< A kept axis, the summed one, or null for scalar code.
  Exprs ordered;      ///< A scatter's axes that must run in order. They are not among `axes`.
  Expr summed_start;  ///< Where in the whole sum this tile starts.

  Scanning* scan = nullptr;

  /// Whether `e` reads memory, and the same values at every step of a scan.
  bool is_invariant(Expr e) const;
  /// The loads and the targets.
  Exprs accesses() const;
  /// The lanes of one vector register, for the widest type that varies along `lanes`.
  int64_t vector_lanes(const Target& target) const;
};

/// The distance between the elements that `access` reaches along `axis`, or nothing if that varies.
std::optional<int64_t> stride_along(Expr access, Expr axis);
/// Whether vectors along `axis` have to be assembled from separate places.
bool is_strided(Expr access, Expr axis);

/// Picks the cheapest lanes, and lays out each temporary that has no layout yet to suit them.
Nest make_nest(const Planner& planner, const Statement& statement, const Tiles& tiles, Scanning* scan);

/// The same with no lanes, and every open layout row-major.
Nest plain_nest(const Planner& planner, const Statement& statement, const Tiles& tiles);

/// A map whose indices are offsets already, with the cheapest lanes.
Nest with_best_lanes(const Planner& planner, const Statement& map);
/// `axes` from the furthest in memory to the nearest, by the nest's largest buffers.
Exprs in_memory_order(const Nest& nest, Exprs axes);

// For each form: an estimate of the instructions that a nest executes, and its loops.

double map_cost(const Target& target, const Nest& nest);
Block bind_map(const Planner& planner, const Nest& nest);
Block bind_scatter(const Planner& planner, const Nest& nest);
Block bind_reduction(const Planner& planner, const Nest& nest);

double contraction_cost(const Planner& planner, const Nest& nest);
Block bind_contraction(const Planner& planner, const Nest& nest);

}  // namespace cotan::plan
