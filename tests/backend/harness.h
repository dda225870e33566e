// Running a graph on the CPU backend, for machines both real and chosen to cross the planner's thresholds.
#pragma once

#include <string>
#include <vector>

#include "backend/cpu/machine.h"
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

/// The outputs of the second of two calls, so that the workspace is dirty. They start out as rubbish, and the test
/// fails if a byte around or between their elements changes.
ir::Tensors run_compiled(const ir::Graph& graph, const ir::Tensors& inputs, const cpu::Machine& machine,
                         backend::Options options = {});

/// Axes in any order, some reversed or with gaps, and no element reached twice.
Strides random_output_strides(Random& random, const Shape& shape);
/// A tensor with these strides, in new memory that is full of rubbish.
Tensor allocate_strided(const Type& type, const Strides& strides);

}  // namespace cotan::test
