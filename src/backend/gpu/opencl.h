// OpenCL devices, through the ICD loader.
#pragma once

#include "backend/gpu/device.h"

namespace cotan::gpu {

/// The files to try for the ICD loader.
std::vector<std::string> opencl_loaders();

int count_opencl_devices();
/// GPUs are numbered first, and then the other devices. Throws Error, saying why, if there is no such one.
std::shared_ptr<Device> open_opencl(int number, const std::vector<std::string>& files = opencl_loaders());

}  // namespace cotan::gpu
