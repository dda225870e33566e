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

enum class Action : std::uint8_t {
  assign,  ///< Computes every value of `stores`, then stores them, and prefetches `places`.
  loop,    ///< Runs `body` for each value of `variable`, then `last`, the ragged end, which does not use the variable.
  repeat,  ///< Runs `body` while `condition` holds.
  branch,  ///< Runs `body` if `condition` holds, and otherwise `last`.
  call,    ///< Calls `host_call` with the addresses of `places`.
  function,  ///< Runs `body` as a function of its own, on a CPU.
  // The rest are for a GPU.
  launch,    ///< Runs `body` in every `thread` of every block `variable`. Either is the constant 0 if there is one.
  barrier,   ///< Waits for the whole block, whose stores are then seen by all of it.
  shuffle,   ///< Stores the u32 values that the thread `stride` later in the wave has.
  multiply,  ///< A wave adds the product of the words `places`, read as `factors`, to the four targets of `stores`.
};

struct Step {
  Action action = Action::assign;
  std::vector<Store> stores;
  Exprs places;
  /// The stores continue a long run that nothing reads soon, so they may bypass the cache.
  bool streams = false;
  Expr variable;
  Binding binding = Binding::serial;
  Expr condition;
  Block body;
  Block last;
  int64_t host_call = 0;

  // The rest are for a GPU.
  std::size_t fetched = 0;  ///< How many places, from the first, a call wants copied to the host.
  Expr thread;
  Expr first;  ///< Where a loop starts, if not at 0.
  int64_t stride = 1;
  bool unrolls = false;
  DType factors = f32;

  /// Whether the steps inside it are in another function, and so cannot reach the registers of this one.
  bool is_apart() const { return action == Action::function || binding == Binding::threads; }
  int64_t iterations() const { return extent_of(variable) + (last.empty() ? 0 : 1); }
};

/// Steps that become one function.
struct Kernel {
  Block steps;
};

/// A block of one step, which is moved where a braced list would copy it.
Block just(Step step);
inline Block assign(std::vector<Store> stores) { return just({.stores = std::move(stores)}); }
void append(Block& block, Block more);

/// Covers [0, extent) with pieces of `size`, the last perhaps shorter. `piece` gets the start and the length.
Block for_tiles(Module& module, int64_t extent, int64_t size, Binding binding,
                const std::function<Block(Expr start, int64_t length)>& piece);
/// Nested loops over `extents`, outermost first. `body` gets one index for each.
Block for_each(Module& module, const Shape& extents, Binding binding, const std::function<Block(const Exprs&)>& body);

/// Whether a load is of a small temporary, at the same elements every time.
bool could_be_register(Expr load);
/// The step's own expressions, without those of the steps inside it.
Exprs roots_of(const Step& step);
/// Nodes of a very deep step. A recursive walk that remembers its results, and takes these first, needs little stack.
Exprs footholds_of(const Step& step);
/// Calls `visit` on each assignment, in order.
void for_assignments(const Block& block, const std::function<void(const Step&)>& visit);
/// Roughly the instructions in the code, without the functions that it calls, and roughly those that it executes.
int64_t code_size(const Block& block);
double work_of(const Step& step);

}  // namespace cotan::kernel
