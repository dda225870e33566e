// Where the time of a compiled program goes.
#pragma once

#include "backend/backend.h"
#include "base/tensor.h"

namespace cotan::backend {

struct KernelTime {
  std::string summary;
  int64_t bytes_moved = 0;
  double seconds = 0;
};

/// The kernels of the plan, with no seconds yet.
std::vector<KernelTime> untimed_kernels(const plan::Plan& plan);

/// For each kernel of the graph's plan, the mean over `runs` calls that follow one to warm up.
std::vector<KernelTime> time_kernels(const ir::Graph& graph, std::span<const Tensor> inputs, int runs,
                                     const Options& options);

}  // namespace cotan::backend
