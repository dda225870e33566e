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
  Workspace workspace;
  Choices choices{};
};

Plan make_plan(const ir::Graph& graph, std::span<const Strides> input_strides, const Target& target);

/// The fused statements and the memory that they need.
std::string to_string(const Plan& plan);

}  // namespace cotan::plan
