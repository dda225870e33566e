// The CPU backend: plan, write LLVM IR, load it, and run it with a workspace.
#pragma once

#include <memory>
#include <span>

#include "backend/backend.h"
#include "backend/cpu/machine.h"

namespace cotan::cpu {

std::shared_ptr<const backend::Compiled> compile(const ir::Graph& graph, std::span<const Strides> strides,
                                                 const Machine& machine);

}  // namespace cotan::cpu
