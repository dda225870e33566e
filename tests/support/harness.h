// Running compiled code, and machines both real and chosen to cross the planner's thresholds.
#pragma once

#include <string>
#include <vector>

#include "backend/cpu/machine.h"
#include "plan/planner.h"
#include "support/tensors.h"

namespace cotan::test {

struct NamedMachine {
  std::string name;
  cpu::Machine machine;
};

/// At 1, 2 and 3 threads: the host, AVX2 where it runs, and the host's instructions under plans for other vector
/// widths and for caches so small that small programs are tiled, streamed and shared between threads.
const std::vector<NamedMachine>& machines();

std::vector<Strides> strides_of(const ir::Tensors& inputs);

/// The outputs of the second of two calls, whose workspace is poisoned or dirty. They start out as rubbish, and the
/// test fails if a byte around or between their elements changes.
ir::Tensors run_compiled(const ir::Graph& graph, const ir::Tensors& inputs, const cpu::Machine& machine,
                         backend::Options options = {});

/// The same for code that was compiled with `options`.
ir::Tensors run_compiled(const ir::Graph& graph, const ir::Tensors& inputs, const backend::Compiled& compiled,
                         const backend::Options& options);

/// Adds to `all` the ways that each of `more` went.
void include(plan::Choices& all, const plan::Choices& more);

/// A call in which each output overwrites an input of its type, where there is one. Half of the inputs are strided.
struct Donation {
  Donation(const ir::Graph& graph, const ir::Tensors& given, uint64_t seed);
  bool has_donor() const;
  /// Runs code that was compiled for `inputs` and `options`, and compares it with the interpreter.
  std::string difference(const backend::Compiled& compiled) const;

  ir::Tensors inputs;
  ir::Tensors outputs;
  ir::Tensors expected;
  backend::Options options{.use_cache = false};
};

/// Axes in any order, some reversed or with gaps, and no element reached twice.
Strides random_output_strides(Random& random, const Shape& shape);
/// Half of the time, these are options with such strides for each of `outputs`.
backend::Options random_layouts(Random& random, const ir::Tensors& outputs);
/// A tensor with these strides, in new memory that is full of rubbish.
Tensor allocate_strided(const Type& type, const Strides& strides);

}  // namespace cotan::test
