#include "backend/blas/offered.h"

#include <optional>

#include "base/check.h"
#include "base/lists.h"

namespace cotan::blas {
namespace {

std::optional<Layout> layout_of(const plan::Matrices& x) {
  const auto lines = [](int64_t count, int64_t apart, int64_t length, int64_t step) -> std::optional<int64_t> {
    const int64_t leading = count == 1 ? length : apart;
    if ((length > 1 && step != 1) || leading < length || leading > kLargestSize) return std::nullopt;
    return leading;
  };
  if (const auto leading = lines(x.rows, x.row_stride, x.columns, x.column_stride)) return Layout{true, *leading};
  if (const auto leading = lines(x.columns, x.column_stride, x.rows, x.row_stride)) return Layout{false, *leading};
  return std::nullopt;
}

}  // namespace

OfferedBlas::OfferedBlas(const backend::Backend& row, const backend::Options& options, int64_t shortest_side)
    : row_(row), fast_(options.fast), is_forced_(options.backend_name() == row.name), shortest_side_(shortest_side) {}

bool OfferedBlas::can_reach(const plan::Matrices& matrices) const { return layout_of(matrices).has_value(); }

std::string OfferedBlas::objection(const plan::Product& product) const {
  if (!backend::admits(row_.cell("contraction", backend::precision_of(product.dtype)), fast_)) {
    return fmt::format("it has no {} contraction", backend::precision_of(product.dtype));
  }
  const auto [shortest, longest] = std::minmax({product.rows, product.columns, product.depth});
  if (shortest == 0 || contains(product.batch, 0)) return "it is empty";
  if (longest > kLargestSize) return "a side does not fit in 32 bits";
  if (is_forced_) return {};
  return shortest < shortest_side_ ? fmt::format("a side is shorter than {}", shortest_side_) : handicap();
}

const backend::Backend* row_offered_by(std::string_view host, const backend::Options& options) {
  const auto row = std::ranges::find(backend::backends(), host, &backend::Backend::host);
  if (row == backend::backends().end()) return nullptr;
  if (!options.use_blas && options.backend_name() == row->name)
    fail("the backend is {}, but use_blas forbids it", row->name);
  return options.use_blas && row->has_admitted_cell(options.fast) ? &*row : nullptr;
}

Gemm gemm_of(const plan::Product& product, const plan::Matrices& a, const plan::Matrices& b, const plan::Matrices& c) {
  return {product.dtype, product.rows, product.columns, product.depth, *layout_of(a), *layout_of(b), *layout_of(c)};
}

plan::Multiply for_each_product(const plan::Product& product, const std::array<Strides, 3>& strides,
                                plan::Multiply multiply) {
  return [product, strides, multiply = std::move(multiply)](const std::byte* a, const std::byte* b, std::byte* c) {
    const Shape& batch = product.batch;
    for (int64_t i = 0, end = element_count(batch); i < end; ++i) {
      std::array<int64_t, 3> offsets{};
      int64_t rest = i;
      for (std::size_t d = batch.size(); d-- > 0; rest /= batch[d]) {
        for (std::size_t x = 0; x < 3; ++x) offsets[x] += rest % batch[d] * strides[x][d];
      }
      const int size = size_of(product.dtype);
      multiply(a + offsets[0] * size, b + offsets[1] * size, c + offsets[2] * size_of(product.result));
    }
  };
}

}  // namespace cotan::blas
