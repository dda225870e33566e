#include "backend/gpu/vendor.h"

#include "base/check.h"
#include "base/complex.h"
#include "base/float_mode.h"

namespace cotan::gpu {

Vendor vendor_named(std::string_view name) {
  // Each by the loader's search, and then where the vendor's installer puts it.
  const auto files = [](const std::string& folder, const std::string& stem, std::initializer_list<int> versions) {
    const std::vector<std::string> names =
        mapped(versions, [&](int version) { return fmt::format("{}.so.{}", stem, version); });
    return joined(names, mapped(names, [&](const std::string& file) { return folder + file; }));
  };
  if (name == "cuda") {
    return {true,
            {"libcuda.so.1"},
            files("/usr/local/cuda/lib64/", "libnvrtc", {13, 12}),
            files("/usr/local/cuda/lib64/", "libcublas", {13, 12})};
  }
  ensure(name == "hip", "a vendor is cuda or hip");
  return {false, files("/opt/rocm/lib/", "libamdhip64", {7, 6}), files("/opt/rocm/lib/", "libhiprtc", {7, 6}),
          files("/opt/rocm/lib/", "libhipblas", {3, 2})};
}

template <class Function, class... Args>
void Compiler::call(const EntryPoint<Function>& function, Args... args) const {
  if (const int status = function.call(args...); status != 0)
    fail("{} failed: {}", function.name, api_.describe.call(status));
}

Compiler::Compiler(const Vendor& vendor, std::string architecture, int driver)
    : is_cuda_(vendor.is_cuda), architecture_(std::move(architecture)) {
  SharedLibrary::use_first(is_cuda_ ? "NVRTC, of CUDA 12 or later," : "hipRTC, of ROCm 6 or later,", vendor.compiler,
                           [&](const SharedLibrary& library) { adopt(vendor, library, driver); });
}

void Compiler::adopt(const Vendor& vendor, const SharedLibrary& library, int driver) {
#define COTAN_FIND(ours, cuda, hip, type) api_.COTAN_FIND_ENTRY_POINT(ours, cuda, hip, type)
  COTAN_COMPILER_FUNCTIONS(COTAN_FIND)
#define COTAN_OWN(ours, theirs, type) COTAN_FIND(ours, theirs, , type)
  COTAN_NVRTC_FUNCTIONS(COTAN_OWN)
#undef COTAN_OWN
  int major = 0;
  int minor = 0;
  call(api_.version, &major, &minor);
  version_ = fmt::format("{} {}.{}", is_cuda_ ? "NVRTC" : "hipRTC", major, minor);
  if (!is_cuda_) return;
  // A driver loads the binaries of every minor release of its own major one.
  if (major > driver / 1000) {
    fail("{0} is too new for a driver of CUDA {1}.{2}; update the driver, or install NVRTC {1}", version_,
         driver / 1000, driver % 1000 / 10);
  }
  require_architecture();
  // NVRTC asks for this by its bare name when it first compiles.
  library.load_beside(api_.version.name, fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
}

void Compiler::require_architecture() const {
  int count = 0;
  call(api_.count_architectures, &count);
  std::vector<int> numbers(count);
  call(api_.architectures, numbers.data());
  const std::vector<std::string> known = mapped(numbers, [](int number) { return fmt::format("sm_{}", number); });
  if (contains(known, architecture_)) return;
  fail("{} cannot compile for {}, only for {}; install a release that can", version_, architecture_,
       listed(known, ", ", std::identity()));
}

std::string Compiler::compile(const std::string& source) const {
  const DefaultFloatMode mode;
  std::vector<const char*> options = dialect_named(is_cuda_ ? "cuda" : "hip").options;
  const std::string target = (is_cuda_ ? "--gpu-architecture=" : "--offload-arch=") + architecture_;
  options.push_back(target.c_str());
  void* program = nullptr;
  call(api_.create, &program, source.c_str(), "cotan.cu", 0, nullptr, nullptr);
  const auto text = [&](const auto& measure, const auto& read) {
    std::size_t size = 0;
    call(measure, program, &size);
    std::string bytes(size, '\0');
    if (size > 0) call(read, program, bytes.data());
    return bytes;
  };
  std::string code;
  try {
    if (const int status = api_.compile.call(program, static_cast<int>(options.size()), options.data()); status != 0) {
      const std::string log = text(api_.log_size, api_.log);
      fail("{} failed: {}: {}", api_.compile.name, api_.describe.call(status), log.substr(0, log.find('\0')));
    }
    code = text(api_.code_size, api_.code);
  } catch (const Error&) {
    api_.destroy.call(&program);  // The first failure is the one to report.
    throw;
  }
  call(api_.destroy, &program);
  return code;
}

template <class Function, class... Args>
void VendorBlas::call(const EntryPoint<Function>& function, Args... args) const {
  if (const int status = function.call(args...); status != 0)
    fail("{} failed: {}", function.name, api_.describe.call(status));
}

VendorBlas::VendorBlas(const Vendor& vendor, void* stream) : constants_(vendor.constants()) {
  SharedLibrary::use_first(vendor.is_cuda ? "cuBLAS" : "hipBLAS", vendor.blas,
                           [&](const SharedLibrary& library) { adopt(vendor, library, stream); });
}

void VendorBlas::adopt(const Vendor& vendor, const SharedLibrary& library, void* stream) {
  // ROCm 7 dropped the first version of a function, and gave its name to the second.
  const auto name_of = [&](const char* name) {
    return library.has(name) || std::string_view(name) != "hipblasGemmStridedBatchedEx_v2"
               ? name
               : "hipblasGemmStridedBatchedEx";
  };
#undef COTAN_FIND
#define COTAN_FIND(ours, cuda, hip, type) api_.ours.find(library, name_of(vendor.is_cuda ? #cuda : #hip));
  COTAN_BLAS_FUNCTIONS(COTAN_FIND)
#undef COTAN_FIND
  void* handle = nullptr;
  call(api_.create, &handle);
  handle_ = {handle, api_.destroy.call};
  call(api_.set_stream, handle, stream);
  if (!vendor.is_cuda) return;
  EntryPoint<CublasSetMathMode> set_mode;
  set_mode.find(library, "cublasSetMathMode");
  call(set_mode, handle, kCublasKeepsSumsWide);
}

void VendorBlas::multiply(const Gemms& gemms, const void* a, const void* b, void* c) {
  const VendorConstants& k = constants_;
  const auto type_of = [&](DType dtype) {
    return std::array{
        k.of_f16, k.of_bf16, k.of_f32, k.of_f64, k.of_c64, k.of_c128}[static_cast<int>(dtype) - static_cast<int>(f16)];
  };
  // The library's matrices are column-major, and a row-major result is the product of the transposes, in reverse.
  blas::Gemm g = gemms.gemm;
  auto [a_stride, b_stride, c_stride] = gemms.strides;
  if (g.c.is_row_major) {
    std::swap(g.rows, g.columns);
    std::swap(g.a, g.b);
    std::swap(a, b);
    std::swap(a_stride, b_stride);
  }
  const auto reading = [&](blas::Layout x) { return x.is_row_major == g.c.is_row_major ? k.as_it_is : k.transposed; };
  // The complex numbers 1 and 0. The library's own complex types are aligned to their whole size.
  alignas(8) static constexpr std::array kSingles{1.0F, 0.0F, 0.0F, 0.0F};
  alignas(16) static constexpr std::array kDoubles{1.0, 0.0, 0.0, 0.0};
  const bool is_double = part_type(g.dtype) == f64;
  const auto factor = [&](int i) { return is_double ? static_cast<const void*>(&kDoubles[i]) : &kSingles[i]; };
  const int computing = is_double ? k.in_f64 : gemms.tf32 && g.dtype == f32 ? k.in_tf32 : k.in_f32;
  call(api_.multiply, handle_.get(), reading(g.a), reading(g.b), g.rows, g.columns, g.depth, factor(0), a,
       type_of(g.dtype), g.a.leading, a_stride, b, type_of(g.dtype), g.b.leading, b_stride, factor(2), c,
       type_of(gemms.result), g.c.leading, c_stride, gemms.count, computing, k.any_algorithm);
}

}  // namespace cotan::gpu
