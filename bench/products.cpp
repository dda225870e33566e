// The compiled side of products.py: Cotan, a CBLAS, and the machine's peak.
#include <cotan/cotan.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <complex>
#include <iostream>
#include <map>
#include <stdexcept>

#include "benchmarks.h"
#include "timing.h"

namespace bench {
namespace {

namespace ct = cotan;

/// The OpenBLAS that SciPy ships puts a prefix on its names.
void* find_symbol(const std::string& path, const std::string& name) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());  // NOLINT(concurrency-mt-unsafe): there is one thread.
  for (const char* prefix : {"", "scipy_"}) {
    if (void* symbol = dlsym(library, (prefix + name).c_str())) return symbol;
  }
  throw std::runtime_error(fmt::format("{} has no {}", path, name));
}

/// c = a b for each matrix of a batch. CBLAS takes a real scalar by value, and a complex one by address.
template <class T>
std::function<void()> blas_product(const std::string& path, char letter, const ct::Arrays& inputs, const ct::Array& c) {
  constexpr int kRowMajor = 101;
  constexpr int kAsItIs = 111;
  using Factor = std::conditional_t<std::is_floating_point_v<T>, T, const T*>;
  using Gemm = void (*)(int, int, int, int, int, int, Factor, const T*, int, const T*, int, Factor, T*, int);
  const auto gemm = reinterpret_cast<Gemm>(find_symbol(path, fmt::format("cblas_{}gemm", letter)));
  const auto m = static_cast<int>(c.shape(-2));
  const auto n = static_cast<int>(c.shape(-1));
  const auto k = static_cast<int>(inputs[0].shape(-1));
  return [=, a = inputs[0].data<T>().data(), b = inputs[1].data<T>().data(), count = c.size() / m / n,
          out = const_cast<T*>(c.data<T>().data())] {
    const std::array<T, 2> scalars{0, 1};
    const auto factor = [&](int i) {
      if constexpr (std::is_floating_point_v<T>) {
        return scalars[i];
      } else {
        return &scalars[i];
      }
    };
    for (std::int64_t i = 0; i < count; ++i) {
      gemm(kRowMajor, kAsItIs, kAsItIs, m, n, k, factor(1), a + i * m * k, k, b + i * k * n, n, factor(0),
           out + i * m * n, n);
    }
  };
}

std::function<void()> blas_product(const std::string& path, const ct::Arrays& inputs, const ct::Array& c) {
  if (c.dtype() == ct::f32) return blas_product<float>(path, 's', inputs, c);
  if (c.dtype() == ct::f64) return blas_product<double>(path, 'd', inputs, c);
  if (c.dtype() == ct::c64) return blas_product<std::complex<float>>(path, 'c', inputs, c);
  return blas_product<std::complex<double>>(path, 'z', inputs, c);
}

}  // namespace

void serve_product(const ProductTask& task) {
  ct::Arrays inputs;
  for (const std::string& file : task.operands) inputs.push_back(ct::load_npy(file));
  const auto start = std::chrono::steady_clock::now();
  const ct::Executable executable = ct::compile(
      ct::trace([&](const ct::Arrays& x) { return ct::einsum(task.subscripts, x); }, inputs),
      {.threads = task.threads, .numerics = task.fast ? ct::Numerics::Fast : ct::Numerics::Exact, .use_cache = false});
  const std::chrono::duration<double> compiling = std::chrono::steady_clock::now() - start;

  // The same allocator gives both rivals the same alignment.
  const ct::Arrays ours = executable.allocate_outputs();
  ct::NamedArrays results{{"Cotan", ours[0]}};
  std::map<std::string, std::function<void()>> rivals{{"Cotan", [&] { executable.run(inputs, ours); }}};
  if (!task.blas.empty()) {
    results["OpenBLAS"] = executable.allocate_outputs()[0];
    rivals["OpenBLAS"] = blas_product(task.blas, inputs, results["OpenBLAS"]);
  }
  std::cout << compiling.count() << ' ' << executable.arena_bytes() << ' '
            << ct::einsum_path(task.subscripts, inputs).flops << '\n'
            << std::flush;
  serve_turns(rivals);
  ct::save_npz(task.results, results);
}

}  // namespace bench
