// The reference interpreter as a backend.
#pragma once

#include "backend/backend.h"

namespace cotan::backend {

std::shared_ptr<const Compiled> compile_for_interpreter(const ir::Graph& graph, std::span<const Strides> strides,
                                                        const Options& options);

}  // namespace cotan::backend
