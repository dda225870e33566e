// What the layers above ask of a backend: turn a graph into something that runs on raw memory.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "graph/graph.h"

namespace cotan::backend {

struct Options {
  std::string backend = "cpu";  ///< "cpu" or "interpreter".
  int threads = 0;              ///< 0: COTAN_NUM_THREADS, else OMP_NUM_THREADS, else the CPU affinity.
  std::string cpu = {};         ///< A level from "x86-64" to "x86-64-v4"; "x86-64-v3" is AVX2. Empty: the host.
  bool use_cache = true;
  /// For each output, the input whose memory it is given, or -1. It may be empty.
  std::vector<int> donors = {};
};

enum class Stage : std::uint8_t { plan, loops, llvm, assembly };

class Compiled {
 public:
  virtual ~Compiled() = default;

  /// `buffers` holds the address of element 0 of each input, then of each output. Outputs are row-major and overlap
  /// neither each other nor an input, unless that is their donor. Several threads may call at once; the cpu backend
  /// allocates nothing once warm.
  virtual void run(void* const* buffers) const = 0;
  /// Throws Error if this backend has no such stage.
  virtual std::string show(Stage stage) const = 0;
  /// Bytes of workspace that one call needs.
  virtual int64_t arena_bytes() const = 0;
};

/// `strides` has one entry per input. Throws Error, saying why, if the backend is unknown or cannot run here.
std::shared_ptr<const Compiled> compile(const ir::Graph& graph, std::span<const Strides> strides,
                                        const Options& options);

}  // namespace cotan::backend
