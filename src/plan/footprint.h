// What a unit reads and writes, summed up for each buffer.
#pragma once

#include <unordered_map>
#include <vector>

#include "plan/tree.h"

namespace cotan::plan {

/// How all of a unit's accesses index one dimension of a buffer.
struct Span {
  Expr index;  ///< Null unless they all agree.
  Range range;
  Exprs variables;
  bool reads_memory = false;
};

struct Touch {
  BufferId buffer = 0;
  int statements = 1;
  bool reads = false;
  bool writes = false;
  bool sums = false;  ///< Written by a sum, so that it is complete only when the summed loop ends.
  std::vector<Span> spans;

  void include(const Touch& other);
  /// Whether the two must keep their order.
  bool conflicts_with(const Touch& other) const;
  /// The dimension that every access indexes by `axis` itself, or -1.
  int dimension_of(Expr axis) const;
  /// Whether both reach the same elements at each point along `axis`, and no element at two points.
  bool is_aligned_with(const Touch& other, Expr axis) const;
  bool depends_on(Expr axis) const;
};

/// In the order of the buffers.
using Footprint = std::vector<Touch>;

Footprint footprint_of(const Unit& unit);
std::vector<Footprint> footprints_of(const Tree& block);
/// The touches, with those of one buffer joined.
Footprint by_buffer(std::vector<Touch> touches);

/// How many statements of a program touch each buffer.
class StatementCounts {
 public:
  StatementCounts(const Module& module, const Tree& program);

  /// Whether `buffer` is a temporary that these many statements have to themselves.
  bool is_local(BufferId buffer, int statements) const;
  bool is_local(const Touch& touch) const { return is_local(touch.buffer, touch.statements); }

 private:
  const Module& module_;
  std::unordered_map<BufferId, int> statements_;
};

/// The touches of the units of a block so far. It keeps pointers to them.
class History {
 public:
  struct Entry {
    int unit;
    const Touch* touch;
  };

  /// Records `touch`, and returns those that it must follow: the writers in order, and then the readers.
  std::vector<Entry> add(int unit, const Touch& touch);

 private:
  std::unordered_map<BufferId, std::vector<Entry>> writers_;
  std::unordered_map<BufferId, std::vector<Entry>> readers_;
};

}  // namespace cotan::plan
