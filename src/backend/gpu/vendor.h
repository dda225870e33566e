// CUDA's and HIP's libraries: where they are, and their compilers and BLAS.
#pragma once

#include <climits>

#include "backend/gpu/device.h"
#include "backend/gpu/driver_api.h"
#include "backend/gpu/shared_library.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define COTAN_ENTRY_POINT(ours, cuda, hip, type) EntryPoint<type> ours;
/// For a struct of entry points, where `library` and `vendor` are in scope.
#define COTAN_FIND_ENTRY_POINT(ours, cuda, hip, type) ours.find(library, vendor.is_cuda ? #cuda : #hip);
// NOLINTEND(bugprone-macro-parentheses)

namespace cotan::gpu {

struct Vendor {
  bool is_cuda = true;
  /// For each library, the files to try.
  std::vector<std::string> driver;
  std::vector<std::string> compiler;
  std::vector<std::string> blas;

  std::string_view name() const { return is_cuda ? "cuda" : "hip"; }
  const VendorConstants& constants() const { return is_cuda ? kCudaConstants : kHipConstants; }
};

/// "cuda" or "hip".
Vendor vendor_named(std::string_view name);

/// NVRTC or hipRTC. It needs no driver.
class Compiler {
 public:
  /// The first of the vendor's that knows an `architecture` such as "sm_90" or "gfx942", and whose binaries a `driver`
  /// of that version can load.
  Compiler(const Vendor& vendor, std::string architecture, int driver = INT_MAX);

  const std::string& version() const { return version_; }
  const std::string& architecture() const { return architecture_; }
  std::string compile(const std::string& source) const;

 private:
  struct Api {
    COTAN_COMPILER_FUNCTIONS(COTAN_ENTRY_POINT)
#define COTAN_OWN(ours, theirs, type) COTAN_ENTRY_POINT(ours, theirs, theirs, type)
    COTAN_NVRTC_FUNCTIONS(COTAN_OWN)
#undef COTAN_OWN
  };
  void adopt(const Vendor& vendor, const SharedLibrary& library, int driver);
  void require_architecture() const;
  template <class Function, class... Args>
  void call(const EntryPoint<Function>& function, Args... args) const;

  bool is_cuda_;
  std::string architecture_;
  std::string version_;
  Api api_;
};

/// cuBLAS or hipBLAS, on one stream. The stream's device must be the current one in every call.
class VendorBlas {
 public:
  /// The first of the vendor's that starts on this driver and device.
  VendorBlas(const Vendor& vendor, void* stream);
  void multiply(const Gemms& gemms, const void* a, const void* b, void* c);

 private:
  struct Api {
    COTAN_BLAS_FUNCTIONS(COTAN_ENTRY_POINT)
  };
  void adopt(const Vendor& vendor, const SharedLibrary& library, void* stream);
  template <class Function, class... Args>
  void call(const EntryPoint<Function>& function, Args... args) const;

  VendorConstants constants_;
  Api api_;
  std::shared_ptr<void> handle_;
};

}  // namespace cotan::gpu
