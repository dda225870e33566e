#include "backend/blas/blas.h"

#include <strings.h>

#include <array>
#include <thread>

#include "backend/blas/cblas.h"
#include "backend/blas/offered.h"
#include "base/check.h"
#include "base/memory.h"

namespace cotan::blas {
namespace {

using plan::Matrices;
using plan::Product;

/// A call ends all fusion, so each matrix makes a trip to memory. Beside a side this long, that costs next to nothing.
constexpr int64_t kShortestSide = 1024;

/// Why the library would be slower than generated code. Each falls back to old kernels on a processor that it does not
/// know, and MKL on any that is not Intel's.
std::string handicap_of(const Cblas& cblas, const cpu::Machine& machine) {
  constexpr std::array kAvx512Cores{"SkylakeX", "Cooperlake", "SapphireRapids"};
  constexpr std::array kAvx2Cores{"Haswell", "Zen"};
  if (cblas.vendor() == Vendor::mkl && machine.cpu.starts_with("znver")) return "MKL is not tuned for this processor";
  if (cblas.vendor() != Vendor::openblas || !machine.is_x86()) return {};
  const auto is_core = [&](const char* name) { return strcasecmp(name, cblas.core().c_str()) == 0; };
  const int vector_bytes = std::ranges::any_of(kAvx512Cores, is_core) ? 64
                           : std::ranges::any_of(kAvx2Cores, is_core) ? 32
                                                                      : 16;
  if (vector_bytes >= machine.target.vector_bytes) return {};
  return fmt::format("OpenBLAS has chosen its kernels for {}, whose vectors are narrower", cblas.core());
}

class Blas final : public OfferedBlas {
 public:
  Blas(const backend::Backend& row, cpu::Machine machine, const backend::Options& options)
      : OfferedBlas(row, options, kShortestSide), machine_(std::move(machine)) {}

  plan::Multiply bind(const Product& product, const Matrices& a, const Matrices& b, const Matrices& c) const override {
    const Cblas& cblas = installed_cblas();
    const plan::Multiply all =
        for_each_product(product, {a.batch, b.batch, c.batch},
                         [gemm = gemm_of(product, a, b, c), &cblas](const std::byte* x, const std::byte* y,
                                                                    std::byte* z) { cblas.multiply(gemm, x, y, z); });
    return [all, &cblas, count = machine_.target.threads](const std::byte* x, const std::byte* y, std::byte* z) {
      const Cblas::Threads threads(cblas, count);
      all(x, y, z);
    };
  }

 private:
  std::string handicap() const override {
    // OpenBLAS starts a thread for each processor as it loads, and tries for ever to map a buffer for each.
    constexpr std::size_t kBufferBytes = 128 << 20;
    if (!has_room_for((std::thread::hardware_concurrency() + 1) * (kThreadBytes + kBufferBytes)))
      return "too little memory is left for its buffers";
    const std::string status = row_.status(std::string(row_.name));
    return status == "ready" ? handicap_of(installed_cblas(), machine_) : status;
  }

  cpu::Machine machine_;
};

}  // namespace

std::shared_ptr<const plan::Library> library_for(const cpu::Machine& machine, const backend::Options& options) {
  const backend::Backend* const row = row_offered_by("cpu", options);
  return row == nullptr ? nullptr : std::make_shared<Blas>(*row, machine, options);
}

}  // namespace cotan::blas
