// The benchmarks of cotan-bench. Each prints a Markdown table.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bench {

/// Square row-major products on one thread, beside the CBLAS in the shared library `blas`.
void matmul(const std::string& blas, const std::vector<std::int64_t>& sizes, double seconds);
/// The cost of calling a trivial executable.
void calls(double seconds);

struct AdjointSizes {
  int fft_log2 = 20;
  std::int64_t steps = 1'000'000;
  std::int64_t grid = 32;
};
/// An FFT, an Euler loop and a Brusselator in reverse mode, on one thread. `peer`, unless empty, is a shared library
/// with round_trip_gradient, decay_derivative and brusselator_vjp, each `void (int64_t size, const double* const*
/// inputs, double* output)`. Their inputs and outputs are the f64 arrays of adjoints.cpp.
void adjoints(const std::string& peer, const AdjointSizes& sizes, double seconds);

}  // namespace bench
