// The CPU backend: plan, write LLVM IR, load it, and run it with a workspace.
#pragma once

#include <memory>
#include <span>

#include "backend/backend.h"
#include "backend/cpu/machine.h"

namespace cotan::cpu {

plan::Plan make_plan(const ir::Graph& graph, std::span<const Strides> strides, const Machine& machine,
                     const backend::Options& options);

std::shared_ptr<const backend::Compiled> compile(const ir::Graph& graph, std::span<const Strides> strides,
                                                 const Machine& machine, const backend::Options& options = {});
/// From a plan for `machine.target`.
std::shared_ptr<const backend::Compiled> compile(plan::Plan plan, const Machine& machine, bool use_cache = false);

}  // namespace cotan::cpu
