// cuBLAS and hipBLAS, as libraries that products are offered to.
#pragma once

#include "backend/gpu/device.h"

namespace cotan::gpu {

/// Null if the options admit none, or the device's runtime has none.
std::shared_ptr<const plan::Library> library_for(const std::shared_ptr<Device>& device,
                                                 const backend::Options& options);

}  // namespace cotan::gpu
