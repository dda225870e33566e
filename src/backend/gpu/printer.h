// The one printer of GPU source, from the loop IR.
#pragma once

#include <map>
#include <set>

#include "backend/gpu/program.h"

namespace cotan::gpu {

/// What the kernels of one program have in common.
struct Output {
  const Dialect& dialect;
  kernel::Module& module;
  std::function<Place(kernel::BufferId)> place_of;
  int64_t most_parameters;
  /// The definitions that kernels call, each after those that it calls.
  std::vector<std::string> definitions = {};
  std::set<int64_t> fallbacks = {};
  bool uses_f64 = false;
};

struct PrintedKernel {
  std::string parameters;
  std::string body;  ///< It names nothing by its number in the module, so that equal kernels have equal text.
  std::vector<Argument> arguments;
  int64_t shared_bytes = 0;
};

/// `counters` are the variables of the host's loops around the launch.
PrintedKernel print_kernel(Output& output, const kernel::Step& launch, const kernel::Exprs& counters);

}  // namespace cotan::gpu
