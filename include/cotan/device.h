// Arrays that stay on a GPU between calls, and programs as GPU source for another runtime.
#pragma once

#include <cotan/program.h>

namespace cotan {
namespace detail {

Arrays to_device(const Arrays& arrays, const std::string& backend, Where where);
void wait_for(const Arrays& arrays, Where where);

}  // namespace detail

/// The tree, with its arrays where a `backend` such as "cuda" or "opencl:1" runs. For "cpu" that is the host. An array
/// that is there already is not copied.
///
/// An array on a device works wherever any other does: whatever reads it on the host fetches it first.
template <class Tree>
Tree to_device(const Tree& tree, const std::string& backend, Where where = Where::current()) {
  return with_leaves(tree, detail::to_device(leaves(tree), backend, where));
}

/// "cpu", or the backend on whose device the array is.
std::string device_of(const Operand& x);

/// A call whose results stay on a device returns before they are ready. This waits for them, without fetching them.
template <class Tree>
void wait_for(const Tree& tree, Where where = Where::current()) {
  detail::wait_for(leaves(tree), where);
}

struct GpuSourceOptions {
  std::string language = "cuda";  ///< Or "hip", "opencl" or "metal".
  /// For cuda and hip, an architecture such as "sm_90" or "gfx942", whose limits size the tiles. Empty: any.
  std::string target = {};
  std::string name = "cotan";  ///< The kernels are this with _0, _1 and so on.
  Numerics numerics = Numerics::Exact;
  bool allow_tf32 = false;
};

struct GpuSource {
  std::string source;
  std::string launch_plan;  ///< JSON: the memory to allocate, and the kernels to launch. See docs/gpu.md.
};

/// For row-major inputs and outputs. It needs no GPU, and calls no BLAS.
GpuSource to_gpu_source(const Program& program, const GpuSourceOptions& options = {}, Where where = Where::current());

/// Writes the source to `path`, and the launch plan beside it, with the extension .json.
void save_gpu_source(const std::string& path, const Program& program, const GpuSourceOptions& options = {},
                     Where where = Where::current());

}  // namespace cotan
