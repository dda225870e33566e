// The loop tree: statements over named axes, under scans and loops over tiles.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernel/loops.h"
#include "kernel/rewrite.h"
#include "ops/ops.h"
#include "plan/planner.h"

namespace cotan::plan {

enum class Form : std::uint8_t {
  map,          ///< target = value, or its reduction over each block of the summed axis.
  contraction,  ///< target = the sum over the summed axis of value * factor.
  scatter,      ///< target = value, or their reduction, in the order of the axes.
};

struct Write {
  Expr target;  ///< A load, naming the place.
  Expr value;
  Expr factor;
  std::optional<ir::Reduction> reduction;
};

/// At each point a map computes all of its values before it stores any.
///
/// The writes of a contraction after its first are its epilogue: a map over some of its axes. The first target then
/// only names the sums of one point of that map, by the other axes, and is never stored.
struct Statement {
  Form form = Form::map;
  Exprs axes;   ///< The kept ones.
  Expr summed;  ///< Null if there is none.
  std::vector<Write> writes;

  bool has_epilogue() const { return form == Form::contraction && writes.size() > 1; }
  /// False for the name by which an epilogue reads the sums.
  bool is_stored(BufferId id) const { return !has_epilogue() || id != writes[0].target->buffer(); }
  Exprs all_axes() const;
  /// The values, and the indices of the targets: everything that is evaluated.
  Exprs operands() const;
  Exprs targets() const;
  /// Whether different points along `axis` add into one place, so that their order matters.
  bool accumulates_along(Expr axis) const;
  /// Passes every expression of the writes through `rewrite`.
  void rewrite(Rewriter& rewrite);
};

enum class Role : std::uint8_t {
  statement,
  scan,    ///< `body` for each value of `axis`, in order.
  tiles,   ///< `body` for each tile of `axis`, of which its statements then cover that tile alone.
  repeat,  ///< `body` while `condition` holds.
  branch,  ///< The first arm in `body` whose condition holds, or else the last.
  arm,
  call,    ///< `host_call`, if there is one, which reads the buffers in `operands` and may write them.
  launch,  ///< `body` on a GPU, as one kernel.
};

/// A loop's body ends by copying `next` to `current`.
struct Carry {
  BufferId current;
  BufferId next;
};

/// How a launch of several statements spreads over a GPU. Each block runs all of them, for its own part of `axes`.
struct Launch {
  Exprs axes;
  int64_t tile = 1;          ///< Of the last axis. Of the others a part is one point.
  int64_t threads = 1;       ///< For each part. If it is 1, a block runs many parts.
  int64_t shared_bytes = 0;  ///< Those that are promised to products.
};

struct Unit;
using Tree = std::vector<Unit>;

struct Unit {
  Role role = Role::statement;
  Statement statement;

  Expr axis;
  int64_t tile = 1;
  Binding binding = Binding::serial;
  Tree body;
  std::vector<Carry> carries;
  Expr condition;
  Exprs operands;
  std::size_t read_only = 0;  ///< How many of the operands, from the first, a call leaves as they are.
  std::optional<int64_t> host_call;
  std::string library;  ///< The one that a call hands a product to, if it does.

  Launch launch;
  /// Where a block holds the factor of this product, for all the steps of the loop around it.
  std::optional<Storage> weights;
  std::string note;  ///< What a GPU's plan chose for it.

  bool is_single_launch() const { return role == Role::launch && body.size() == 1 && body[0].role == Role::statement; }
};

Shape extents_of(const Exprs& axes);
inline int64_t point_count(const Exprs& axes) { return element_count(extents_of(axes)); }
Exprs without(Exprs axes, const Exprs& removed);
inline Exprs among(const Exprs& axes, const Exprs& kept) { return without(axes, without(axes, kept)); }

/// A condition, with each load at the start of its buffer.
Expr with_offsets(Expr condition);
/// Names a whole buffer. At a fixed index, a load of a constant would fold to its value.
Expr anywhere_in(Expr load);

/// Calls `visit` on `unit` and on each unit inside it, in order.
void for_units(const Unit& unit, const std::function<void(const Unit&)>& visit);
void for_statements(Tree& tree, const std::function<void(Statement&)>& visit);
void for_statements(const Unit& unit, const std::function<void(const Statement&)>& visit);

/// One line for each loop and statement: what it covers, reads and writes.
std::string to_string(const Module& module, const Unit& unit, const std::string& indent);

}  // namespace cotan::plan
