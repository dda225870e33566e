// The GPU backends: plan for the device, write its dialect, load that, and run it.
#pragma once

#include "backend/gpu/device.h"
#include "backend/timing.h"

namespace cotan::gpu {

std::shared_ptr<const backend::Compiled> compile(const ir::Graph& graph, std::span<const Strides> strides,
                                                 const std::shared_ptr<Device>& device,
                                                 const backend::Options& options);

/// By the device's events.
std::vector<backend::KernelTime> time_kernels(const ir::Graph& graph, std::span<const Tensor> inputs, int runs,
                                              const std::shared_ptr<Device>& device, const backend::Options& options);

}  // namespace cotan::gpu
