// The loop IR that the planner hands to a backend: counted loops around vector stores, with every order explicit.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kernel/expr.h"
#include "kernel/module.h"

namespace cotan::kernel {

/// Here every load has a single index, its offset in elements.
struct Store {
  Expr target;  ///< A load, naming the place. It never leaves its buffer, and its lanes are distinct places.
  Expr value;
};

enum class Binding : std::uint8_t {
  serial,
  independent,  ///< Run in order, though any order would do.
  threads,
};

struct Step;
using Block = std::vector<Step>;

/// A loop if it has a variable, else an assignment.
struct Step {
  /// Every value is computed before any is stored.
  std::vector<Store> stores;
  /// Places to be touched soon. They may lie outside their buffers.
  Exprs prefetches;
  /// The stores continue a long run that nothing reads soon, so they may bypass the cache.
  bool streams = false;

  Expr variable;
  Binding binding = Binding::serial;
  Block body;
  Block last;  ///< If not empty, one more iteration, for a ragged end. It does not use the variable.

  int64_t iterations() const { return extent_of(variable) + (last.empty() ? 0 : 1); }
};

/// Steps that become one function.
struct Kernel {
  Block steps;
};

inline Block assign(std::vector<Store> stores) { return {{.stores = std::move(stores)}}; }
void append(Block& block, Block more);

/// Covers [0, extent) with pieces of `size`, the last perhaps shorter. `piece` gets the start and the length.
Block for_tiles(Module& module, int64_t extent, int64_t size, Binding binding,
                const std::function<Block(Expr start, int64_t length)>& piece);
/// Nested loops over `extents`, outermost first. `body` gets one index for each.
Block for_each(Module& module, const Shape& extents, Binding binding, const std::function<Block(const Exprs&)>& body);

/// The targets and values of an assignment, and what it prefetches.
Exprs roots_of(const Step& step);
/// Calls `visit` on each assignment, in order.
void for_assignments(const Block& block, const std::function<void(const Step&)>& visit);
/// Roughly the instructions in the code, and roughly those that it executes.
int64_t code_size(const Block& block);
double work_of(const Step& step);

}  // namespace cotan::kernel
