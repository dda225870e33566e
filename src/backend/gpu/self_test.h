// Holding a device and its compiler to the interpreter, before they are trusted with a kind of kernel.
#pragma once

#include "backend/gpu/device.h"

namespace cotan::gpu {

std::string_view name_of(plan::KernelKind kind);

/// Throws Error, naming the kind, if one of `kinds` gives other bits than the interpreter. Each is tested once for a
/// device, and a pass is kept in `cache`.
void require_self_tests(const std::shared_ptr<Device>& device, const plan::KernelKinds& kinds,
                        const backend::DiskCache& cache);

}  // namespace cotan::gpu
