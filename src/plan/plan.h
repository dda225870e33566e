// From a graph to loops and memory, for a target.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "plan/passes.h"

namespace cotan::plan {

struct Plan {
  std::unique_ptr<Module> module = std::make_unique<Module>();
  Tree tree;
  std::vector<Kernel> kernels;
  std::vector<std::size_t> units;  ///< For each kernel, how many consecutive units of `tree` it runs.
  Workspace workspace;
  Choices choices{};
};

/// `donors` has, for each output, the input whose memory it will be given, or -1. It may be empty.
Plan make_plan(const ir::Graph& graph, std::span<const Strides> input_strides, const Target& target,
               std::span<const int> donors = {});

/// Each kernel with the statements that it fuses and the bytes that it moves, then the memory that a call needs.
std::string to_string(const Plan& plan);

}  // namespace cotan::plan
