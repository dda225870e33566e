// NVIDIA's and AMD's GPUs, through the CUDA driver or the HIP runtime.
#pragma once

#include "backend/gpu/vendor.h"

namespace cotan::gpu {

int count_driver_devices(const Vendor& vendor);
/// Throws Error, saying why, if there is no such device.
std::shared_ptr<Device> open_driver(const Vendor& vendor, int number);

}  // namespace cotan::gpu
