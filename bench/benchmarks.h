// The benchmarks of cotan-bench.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bench {

struct ProductTask {
  std::string subscripts;
  std::vector<std::string> operands;  ///< .npy files.
  std::string results;                ///< The .npz in which each rival's last result is left.
  std::string blas;                   ///< Unless empty, a CBLAS library that is a rival too, for a matrix product.
  int threads = 1;
  bool fast = false;
};
/// Prints the seconds to compile, the arena's bytes and the flops, and then serves turns.
void serve_product(const ProductTask& task);

struct NetworkTask {
  std::string name;
  std::string data;    ///< The .npz of its parameters and inputs.
  std::string result;  ///< The .npy for what networks.py compares.
  int threads = 1;
};
/// Prints the seconds of the first call, and then serves turns.
void serve_network(const NetworkTask& task);

/// One core's GFLOP/s of f32 multiply-adds in registers.
void peak(double seconds);
/// The GB/s at which `threads` threads read memory that no cache holds.
void memory(int threads, double seconds);
/// Maps, products and recurrences on each device that is ready. The largest product has this `side`.
void gpu(std::int64_t side, double seconds);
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
