// OpenCL devices, through the ICD loader.
#pragma once

#include "backend/gpu/device.h"

namespace cotan::gpu {

/// GPUs are numbered first, and then the other devices. Throws Error, saying why, if there is no such one.
std::shared_ptr<Device> open_opencl(int number, const std::vector<std::string>& files = {
                                                    "libOpenCL.so.1", "libOpenCL.so",
                                                    "/System/Library/Frameworks/OpenCL.framework/OpenCL"});

}  // namespace cotan::gpu
