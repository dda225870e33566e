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
/// Prints the seconds to compile, the arena's bytes and the flops. Then answers each line "RIVAL CALLS" of standard
/// input with the seconds that those took.
void serve_product(const ProductTask& task);
/// One core's GFLOP/s of f32 multiply-adds in registers.
void peak(double seconds);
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
