#include "backend/blas/blas.h"

#include <strings.h>

#include <array>
#include <optional>

#include "backend/blas/cblas.h"
#include "backend/coverage.h"
#include "base/check.h"
#include "base/lists.h"

namespace cotan::blas {
namespace {

using plan::Matrices;
using plan::Product;

/// A call ends all fusion, so each matrix makes a trip to memory. Beside a side this long, that costs next to nothing.
constexpr int64_t kShortestSide = 1024;

std::optional<Layout> layout_of(const Matrices& x) {
  const auto lines = [](int64_t count, int64_t apart, int64_t length, int64_t step) -> std::optional<int64_t> {
    const int64_t leading = count == 1 ? length : apart;
    if ((length > 1 && step != 1) || leading < length || leading > kLargestSize) return std::nullopt;
    return leading;
  };
  if (const auto leading = lines(x.rows, x.row_stride, x.columns, x.column_stride)) return Layout{true, *leading};
  if (const auto leading = lines(x.columns, x.column_stride, x.rows, x.row_stride)) return Layout{false, *leading};
  return std::nullopt;
}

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

class Blas final : public plan::Library {
 public:
  Blas(const backend::Backend& row, cpu::Machine machine, const backend::Options& options)
      : row_(row), machine_(std::move(machine)), fast_(options.fast), is_forced_(options.backend == row.name) {}

  std::string_view name() const override { return row_.name; }
  bool is_forced() const override { return is_forced_; }
  bool can_reach(const Matrices& matrices) const override { return layout_of(matrices).has_value(); }

  /// The library is loaded last, since loading it starts threads.
  std::string objection(const Product& product) const override {
    if (!backend::admits(row_.cell("contraction", backend::precision_of(product.dtype)), fast_)) {
      return fmt::format("it has no {} contraction", backend::precision_of(product.dtype));
    }
    const auto [shortest, longest] = std::minmax({product.rows, product.columns, product.depth});
    if (shortest == 0 || contains(product.batch, 0)) return "it is empty";
    if (longest > kLargestSize) return "a side does not fit in 32 bits";
    if (is_forced_) return {};
    if (shortest < kShortestSide) return fmt::format("a side is shorter than {}", kShortestSide);
    const std::string status = row_.status();
    return status == "ready" ? handicap_of(installed_cblas(), machine_) : status;
  }

  plan::Multiply bind(const Product& product, const Matrices& a, const Matrices& b, const Matrices& c) const override {
    const Gemm gemm{product.dtype, product.rows,  product.columns, product.depth,
                    *layout_of(a), *layout_of(b), *layout_of(c)};
    return [gemm, batch = product.batch, strides = std::array{a.batch, b.batch, c.batch}, &cblas = installed_cblas(),
            count = machine_.target.threads](const std::byte* first_a, const std::byte* first_b, std::byte* first_c) {
      const Cblas::Threads threads(cblas, count);
      for (int64_t i = 0, end = element_count(batch); i < end; ++i) {
        std::array<int64_t, 3> bytes{};
        int64_t rest = i;
        for (std::size_t d = batch.size(); d-- > 0; rest /= batch[d]) {
          for (std::size_t x = 0; x < 3; ++x) bytes[x] += rest % batch[d] * strides[x][d] * size_of(gemm.dtype);
        }
        cblas.multiply(gemm, first_a + bytes[0], first_b + bytes[1], first_c + bytes[2]);
      }
    };
  }

 private:
  const backend::Backend& row_;
  cpu::Machine machine_;
  bool fast_;
  bool is_forced_;
};

}  // namespace

std::shared_ptr<const plan::Library> library_for(const cpu::Machine& machine, const backend::Options& options) {
  const backend::Backend& row = *std::ranges::find(backend::backends(), "blas", &backend::Backend::name);
  if (!options.use_blas && options.backend == row.name) fail("the backend is blas, but use_blas forbids it");
  if (!options.use_blas || !row.has_admitted_cell(options.fast)) return nullptr;
  return std::make_shared<Blas>(row, machine, options);
}

}  // namespace cotan::blas
