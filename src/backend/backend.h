// What the layers above ask of a backend: turn a graph into something that runs on raw memory.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/tensor.h"
#include "graph/graph.h"

namespace cotan::plan {
struct Plan;
}  // namespace cotan::plan

namespace cotan::gpu {
class Device;
}  // namespace cotan::gpu

namespace cotan::backend {

struct Options {
  std::string backend = "cpu";  ///< The name of a row in the table of backends, perhaps with a device: "cuda:1".
  int threads = 0;              ///< 0: COTAN_NUM_THREADS, else OMP_NUM_THREADS, else the CPU affinity.
  std::string cpu = {};         ///< A level from "x86-64" to "x86-64-v4"; "x86-64-v3" is AVX2. Empty: the host.
  bool use_cache = true;
  bool fast = false;       ///< Whether cells with an envelope are admitted.
  bool use_blas = true;    ///< Whether products are offered to BLAS, if it is admitted.
  bool tf32 = false;       ///< Whether, under Fast, a GPU may round the factors of an f32 product to TF32.
  bool fuse_loops = true;  ///< Whether a GPU may run a whole loop in one launch.
  /// For each output, the input whose memory it is given, or -1. It may be empty.
  std::vector<int> donors = {};
  /// For each output, strides that reach no element twice, and are its donor's if it has one. Empty: all row-major.
  std::vector<Strides> output_strides = {};

  std::string_view backend_name() const { return std::string_view(backend).substr(0, backend.find(':')); }
};

enum class Stage : std::uint8_t { plan, loops, llvm, assembly, source };

constexpr std::size_t kWorkspaceAlignment = 64;

class Compiled {
 public:
  virtual ~Compiled() = default;

  /// `buffers` holds the address of element 0 of each input, then of each output. Outputs share no element with
  /// each other or an input, unless that is their donor. Several threads may call at once; the cpu backend allocates
  /// nothing once warm.
  virtual void run(void* const* buffers) const = 0;
  /// The same in the caller's workspace, which has `arena_bytes` and is aligned to kWorkspaceAlignment.
  virtual void run_in(std::byte* workspace, void* const* buffers) const = 0;
  /// Null unless it runs on a GPU.
  virtual std::shared_ptr<gpu::Device> device() const { return nullptr; }
  /// For a program that has a device: `run_in`, on inputs and outputs that may be there already. `workspace` may be
  /// null.
  virtual void run_on_device(std::span<const Tensor> arrays, std::byte* workspace) const;
  /// Throws Error if this backend has no such stage.
  virtual std::string show(Stage stage) const = 0;
  /// Bytes of workspace that one call needs.
  virtual int64_t arena_bytes() const = 0;
  /// Null if this backend makes none.
  virtual const plan::Plan* plan() const = 0;
};

/// `strides` has one entry per input. Throws Error, saying why, if the backend is unknown or cannot run here.
std::shared_ptr<const Compiled> compile(const ir::Graph& graph, std::span<const Strides> strides,
                                        const Options& options);

}  // namespace cotan::backend
