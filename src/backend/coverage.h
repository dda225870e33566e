// The one table of backends: what each serves, how faithfully, and how to reach it.
#pragma once

#include <array>
#include <string_view>

#include "backend/backend.h"

namespace cotan::backend {

enum class Fidelity : std::uint8_t { absent, envelope, bit_identical };

/// By ir::Formula.
inline constexpr auto kFormulas =
    std::to_array<std::string_view>({"contraction", "map", "reduction", "convolution", "pooling", "batch norm training",
                                     "batch norm inference", "scan"});
inline constexpr auto kPrecisions =
    std::to_array<std::string_view>({"integer", "f16", "bf16", "f32", "f64", "complex"});

/// By formula, then by precision.
using Coverage = std::array<std::array<Fidelity, kPrecisions.size()>, kFormulas.size()>;

/// The whole rule of routing: Exact admits the bit-identical cells, and Fast those with an envelope too.
inline bool admits(Fidelity cell, bool fast) { return cell >= (fast ? Fidelity::envelope : Fidelity::bit_identical); }

/// One of kFormulas, and one of kPrecisions.
std::string_view formula_of(const ir::Op& op);
std::string_view precision_of(DType dtype);

struct Backend {
  std::string_view name;
  /// "reference"; "compiled"; "offered", which takes some products and leaves the rest to its host; or
  /// "translated", which is text for another runtime.
  std::string_view kind;
  /// The best that it can do. A bit-identical cell may take a quicker path, within the envelope, under Fast.
  Coverage coverage{};
  std::shared_ptr<const Compiled> (*compile)(const ir::Graph&, std::span<const Strides>, const Options&) = nullptr;
  /// Throws Error if something that it needs is missing here. Null if it needs nothing.
  void (*probe)(const Options&) = nullptr;
  /// For an offered backend, the one that runs whatever it leaves.
  std::string_view host = {};

  /// Whether it is a GPU's, or offered by one.
  bool has_device() const;
  /// Its name, and then one such as "cuda:1" for each device after the first.
  std::vector<std::string> names() const;
  /// "ready", or why it cannot run here under one of those names.
  std::string status(const std::string& chosen) const;
  /// The row, less what its device cannot do.
  Backend on(const gpu::Device& device) const;
  Fidelity cell(std::string_view formula, std::string_view precision) const;
  bool has_admitted_cell(bool fast) const;
};

std::span<const Backend> backends();

/// The device of the backend that the options name, or null if it runs on the host. Throws Error, saying why, if the
/// backend is unknown or cannot run here.
std::shared_ptr<gpu::Device> device_of(const Options& options);

/// The backend that the options name. Throws Error, saying why, unless it can run the graph under their numerics.
const Backend& route(const ir::Graph& graph, const Options& options, std::span<const Backend> table = backends());

}  // namespace cotan::backend
