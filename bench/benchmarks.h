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

}  // namespace bench
