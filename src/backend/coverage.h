// The one table of backends: what each serves, how faithfully, and how to reach it.
#pragma once

#include <array>
#include <string_view>

#include "backend/backend.h"

namespace cotan::backend {

enum class Fidelity : std::uint8_t { absent, envelope, bit_identical };

inline constexpr auto kFormulas =
    std::to_array<std::string_view>({"contraction", "map", "reduction", "convolution", "pooling", "batch norm training",
                                     "batch norm inference", "scan"});
inline constexpr auto kPrecisions =
    std::to_array<std::string_view>({"integer", "f16", "bf16", "f32", "f64", "complex"});

/// By formula, then by precision.
using Coverage = std::array<std::array<Fidelity, kPrecisions.size()>, kFormulas.size()>;

struct Backend {
  std::string_view name;
  std::string_view kind;
  Coverage coverage{};
  std::shared_ptr<const Compiled> (*compile)(const ir::Graph&, std::span<const Strides>, const Options&) = nullptr;
  /// Throws Error if something that it needs is missing here. Null if it needs nothing.
  void (*probe)() = nullptr;

  bool is_built() const { return compile != nullptr; }
  /// "ready", "not built", or why it cannot run here.
  std::string status() const;
};

std::span<const Backend> backends();

/// The backend of that name. Throws Error, saying why, unless it is built and serves all of the graph.
const Backend& route(const ir::Graph& graph, std::string_view name, std::span<const Backend> table = backends());

}  // namespace cotan::backend
