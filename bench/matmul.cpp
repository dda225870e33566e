#include <cotan/cotan.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <random>
#include <stdexcept>

#include "benchmarks.h"
#include "timing.h"

namespace bench {
namespace {

namespace ct = cotan;

constexpr int kRowMajor = 101;
constexpr int kNoTranspose = 111;

template <class T>
using Gemm = void (*)(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);

/// The OpenBLAS that SciPy ships puts a prefix on its names.
void* find_symbol(void* library, const std::string& name) {
  for (const char* prefix : {"", "scipy_"}) {
    if (void* symbol = dlsym(library, (prefix + name).c_str())) return symbol;
  }
  throw std::runtime_error("the BLAS library has no " + name);
}

/// The largest error in one row of c = a b, against long double, relative to the size of the terms.
template <class T>
double error_of(const T* a, const T* b, const T* c, int n) {
  const int row = n - 1;
  double worst = 0;
  for (int column = 0; column < n; ++column) {
    long double sum = 0;
    long double size = 0;
    for (int k = 0; k < n; ++k) {
      const long double term = static_cast<long double>(a[row * n + k]) * b[k * n + column];
      sum += term;
      size += std::abs(term);
    }
    worst = std::max(worst, static_cast<double>(std::abs(c[row * n + column] - sum) / size));
  }
  return worst;
}

template <class T>
void compare(Gemm<T> gemm, int n, double seconds) {
  std::mt19937 random(n);
  std::uniform_real_distribution<T> uniform(-1, 1);
  const auto matrix = [&] {
    std::vector<T> values(static_cast<std::size_t>(n) * n);
    for (T& value : values) value = uniform(random);
    return ct::reshape(ct::array(values), {n, n});
  };
  const ct::Arrays inputs{matrix(), matrix()};
  const auto product = [](const ct::Array& a, const ct::Array& b) { return ct::matmul(a, b); };
  const ct::Executable executable = ct::compile(ct::trace(product, inputs[0], inputs[1]), {.threads = 1});
  const ct::Arrays ours = executable.allocate_outputs();
  const ct::Arrays theirs = executable.allocate_outputs();
  const T* a = inputs[0].data<T>().data();
  const T* b = inputs[1].data<T>().data();
  T* c = const_cast<T*>(theirs[0].data<T>().data());  // The same allocator gives both rivals the same alignment.
  const std::vector<Timing> times =
      take_turns({[&] { executable.run(inputs, ours); },
                  [&] { gemm(kRowMajor, kNoTranspose, kNoTranspose, n, n, n, 1, a, n, b, n, 0, c, n); }},
                 seconds);
  const double gigaflop = 2e-9 * n * n * n;
  fmt::print("| {} | {} | {:.1f} | {:.1f} | {:.2f} | {:.0f}% | {:.0e} | {:.0e} |\n", name_of(inputs[0].dtype()), n,
             gigaflop / times[0].median, gigaflop / times[1].median, times[1].median / times[0].median,
             100 * std::max(times[0].spread, times[1].spread), error_of(a, b, ours[0].data<T>().data(), n),
             error_of(a, b, c, n));
}

}  // namespace

void matmul(const std::string& blas, const std::vector<std::int64_t>& sizes, double seconds) {
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread yet.
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  unsetenv("OPENBLAS_CORETYPE");
  unsetenv("OPENBLAS_L2_SIZE");
  void* library = dlopen(blas.c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(fmt::format("{}; name a library with --blas", dlerror()));
  // NOLINTEND(concurrency-mt-unsafe)
  fmt::print("| Type | n | Cotan GFLOP/s | BLAS GFLOP/s | Ratio | Spread | Cotan error | BLAS error |\n");
  fmt::print("|---|---|---|---|---|---|---|---|\n");
  for (const std::int64_t n : sizes)
    compare(reinterpret_cast<Gemm<float>>(find_symbol(library, "cblas_sgemm")), static_cast<int>(n), seconds);
  for (const std::int64_t n : sizes)
    compare(reinterpret_cast<Gemm<double>>(find_symbol(library, "cblas_dgemm")), static_cast<int>(n), seconds);
}

}  // namespace bench
