// From a graph to loops and memory, for a target.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "plan/device/passes.h"
#include "plan/offer.h"
#include "plan/passes.h"

namespace cotan::plan {

struct Plan {
  std::unique_ptr<Module> module = std::make_unique<Module>();
  Tree tree;
  std::vector<Kernel> kernels;
  std::vector<std::size_t> units;  ///< For each kernel, how many consecutive units of `tree` it runs.
  Workspace workspace;
  Choices choices{};
  std::vector<Verdict> verdicts;  ///< One for each product that was offered to a library.
  bool updates_inputs = false;
  KernelKinds kinds;           ///< Of a GPU's launches.
  std::string server = "cpu";  ///< The backend that runs whatever no library took.
};

struct Options {
  /// For each output, the input whose memory it will be given, or -1. It may be empty.
  std::vector<int> donors = {};
  std::vector<Strides> output_strides = {};  ///< Empty: all are row-major.
  bool fast = false;
  std::shared_ptr<const Library> library = {};  ///< To which products are offered, if not null.
};

Plan make_plan(const ir::Graph& graph, std::span<const Strides> input_strides, const Target& target,
               const Options& options = {});

/// Each kernel with the statements that it fuses and the bytes that it moves, then the memory that a call needs.
std::string to_string(const Plan& plan);

}  // namespace cotan::plan
