// A CBLAS that is found at run time.
#pragma once

#include <span>
#include <string>

#include "backend/blas/layout.h"

namespace cotan::blas {

enum class Vendor : std::uint8_t { openblas, mkl, other };

class Cblas {
 public:
  /// From the first of these files that loads and has the four products. Throws Error, saying why, if none does.
  explicit Cblas(std::span<const char* const> files);

  Vendor vendor() const { return vendor_; }
  /// The processor that OpenBLAS chose its kernels for. Empty for the others.
  const std::string& core() const { return core_; }
  /// C is not read.
  void multiply(const Gemm& gemm, const void* a, const void* b, void* c) const;

  /// While this lives, the library uses so many threads for this thread's calls. It then has its old number again.
  class Threads {
   public:
    Threads(const Cblas& cblas, int count);
    Threads(const Threads&) = delete;
    Threads& operator=(const Threads&) = delete;
    ~Threads();

   private:
    const Cblas& cblas_;
    int saved_ = 0;
  };

 private:
  std::string load(const char* file);

  Vendor vendor_ = Vendor::other;
  std::string core_;
  bool has_wide_integers_ = false;
  void *sgemm_ = nullptr, *dgemm_ = nullptr, *cgemm_ = nullptr, *zgemm_ = nullptr;
  int (*get_threads_)() = nullptr;
  void (*set_threads_)(int) = nullptr;
  int (*exchange_own_threads_)(int) = nullptr;
};

/// OpenBLAS, MKL or Accelerate, which the first call loads for good. Throws Error, saying why, if there is none.
const Cblas& installed_cblas();

}  // namespace cotan::blas
