// A program's kernels for a GPU that need not be here, with all that another runtime needs to launch them.
#pragma once

#include "backend/gpu/program.h"

namespace cotan::gpu {

/// The limits of a `target` such as "sm_90" or "gfx942". Empty: limits that any GPU of the language meets. Throws Error
/// if it is not one of the language's.
plan::Gpu limits_of(const Dialect& dialect, const std::string& target);

struct Emitted {
  std::string source;
  std::string launch_plan;  ///< JSON, which docs/gpu.md describes.
};

/// For row-major inputs and outputs.
Emitted emit(const ir::Graph& graph, const Dialect& dialect, const std::string& target, const std::string& name,
             const backend::Options& options);

}  // namespace cotan::gpu
