#include "backend/blas/cblas.h"

#include <dlfcn.h>

#include <array>
#include <condition_variable>
#include <mutex>
#include <variant>

#include "base/check.h"
#include "base/float_mode.h"

namespace cotan::blas {
namespace {

#ifdef __APPLE__
constexpr std::array kFiles{"/System/Library/Frameworks/Accelerate.framework/Accelerate", "libopenblas.dylib"};
#else
constexpr std::array kFiles{"libopenblas.so.0", "libopenblas.so", "libmkl_rt.so.2", "libmkl_rt.so"};
#endif

template <class Function>
Function* symbol(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

/// `Factor` is how alpha and beta are passed: by value if they are real, and by address if complex.
template <class Int, class Factor>
void call(void* function, const Gemm& gemm, Factor one, Factor zero, const void* a, const void* b, void* c) {
  constexpr int kRowMajor = 101;
  constexpr int kColumnMajor = 102;
  constexpr int kAsItIs = 111;
  constexpr int kTransposed = 112;
  const auto reading = [&](Layout x) { return x.is_row_major == gemm.c.is_row_major ? kAsItIs : kTransposed; };
  using Function = void(int, int, int, Int, Int, Int, Factor, const void*, Int, const void*, Int, Factor, void*, Int);
  reinterpret_cast<Function*>(function)(gemm.c.is_row_major ? kRowMajor : kColumnMajor, reading(gemm.a),
                                        reading(gemm.b), gemm.rows, gemm.columns, gemm.depth, one, a, gemm.a.leading, b,
                                        gemm.b.leading, zero, c, gemm.c.leading);
}

/// OpenBLAS has one number of threads for the process, so calls run together only if they want the same.
struct Gate {
  std::mutex mutex;
  std::condition_variable emptied;
  int inside = 0;
  int threads = 0;
  int saved = 0;
};

Gate& the_gate() {
  static Gate gate;
  return gate;
}

}  // namespace

Cblas::Cblas(std::span<const char* const> files) {
  std::string reasons;
  for (const char* const file : files) {
    const std::string reason = load(file);
    if (reason.empty()) return;
    reasons += (reasons.empty() ? "" : "; ") + reason;
  }
  fail("no CBLAS was found; install OpenBLAS or MKL, or put it on the library path ({})", reasons);
}

/// Returns why it failed, or nothing.
std::string Cblas::load(const char* file) {
  const DefaultFloatMode mode;  // The threads that it starts inherit the mode.
  void* const library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return dlerror();  // NOLINT(concurrency-mt-unsafe): each thread has its own message.
  for (const auto& [function, name] : {std::pair{&sgemm_, "cblas_sgemm"},
                                       {&dgemm_, "cblas_dgemm"},
                                       {&cgemm_, "cblas_cgemm"},
                                       {&zgemm_, "cblas_zgemm"}}) {
    *function = dlsym(library, name);
    if (*function != nullptr) continue;
    dlclose(library);
    return fmt::format("{} has no {}", file, name);
  }
  if (auto* const configuration = symbol<const char*()>(library, "openblas_get_config")) {
    vendor_ = Vendor::openblas;
    has_wide_integers_ = std::string_view(configuration()).find("USE64BITINT") != std::string_view::npos;
    if (auto* const core = symbol<const char*()>(library, "openblas_get_corename")) core_ = core();
    get_threads_ = symbol<int()>(library, "openblas_get_num_threads");
    set_threads_ = get_threads_ == nullptr ? nullptr : symbol<void(int)>(library, "openblas_set_num_threads");
  }
  exchange_own_threads_ = symbol<int(int)>(library, "MKL_Set_Num_Threads_Local");
  if (exchange_own_threads_ != nullptr) {
    vendor_ = Vendor::mkl;
    // The process chooses MKL's width as it runs. On x86-64, a small wide argument is also the right narrow one.
    has_wide_integers_ = true;
  }
  return {};
}

void Cblas::multiply(const Gemm& gemm, const void* a, const void* b, void* c) const {
  const auto with = [&](void* function, auto one, auto zero) {
    if (has_wide_integers_) return call<int64_t>(function, gemm, one, zero, a, b, c);
    call<std::int32_t>(function, gemm, one, zero, a, b, c);
  };
  // The complex numbers 1 and 0, sharing a float.
  static constexpr std::array kSingles{1.0F, 0.0F, 0.0F};
  static constexpr std::array kDoubles{1.0, 0.0, 0.0};
  switch (gemm.dtype) {
    case f32: return with(sgemm_, 1.0F, 0.0F);
    case f64: return with(dgemm_, 1.0, 0.0);
    case c64: return with(cgemm_, kSingles.data(), kSingles.data() + 1);
    case c128: return with(zgemm_, kDoubles.data(), kDoubles.data() + 1);
    default: bug("BLAS is given a type that it does not have");
  }
}

Cblas::Threads::Threads(const Cblas& cblas, int count) : cblas_(cblas) {
  if (cblas.exchange_own_threads_ != nullptr) saved_ = cblas.exchange_own_threads_(count);
  if (cblas.set_threads_ == nullptr) return;
  Gate& gate = the_gate();
  std::unique_lock lock(gate.mutex);
  gate.emptied.wait(lock, [&] { return gate.inside == 0 || gate.threads == count; });
  if (gate.inside++ > 0) return;
  gate.threads = count;
  gate.saved = cblas.get_threads_();
  if (gate.saved != count) cblas.set_threads_(count);
}

Cblas::Threads::~Threads() {
  if (cblas_.exchange_own_threads_ != nullptr) cblas_.exchange_own_threads_(saved_);
  if (cblas_.set_threads_ == nullptr) return;
  Gate& gate = the_gate();
  const std::lock_guard lock(gate.mutex);
  if (--gate.inside > 0) return;
  if (gate.saved != gate.threads) cblas_.set_threads_(gate.saved);
  gate.emptied.notify_all();
}

const Cblas& installed_cblas() {
  static const auto found = []() -> std::variant<Cblas, std::string> {
    try {
      return Cblas(kFiles);
    } catch (const Error& error) {
      return error.what();
    }
  }();
  if (const auto* const reason = std::get_if<std::string>(&found)) fail("{}", *reason);
  return std::get<Cblas>(found);
}

}  // namespace cotan::blas
