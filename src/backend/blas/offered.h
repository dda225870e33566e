// What every BLAS has in common as a library that products are offered to.
#pragma once

#include "backend/blas/layout.h"
#include "backend/coverage.h"
#include "plan/offer.h"

namespace cotan::blas {

class OfferedBlas : public plan::Library {
 public:
  /// Unless it is asked for by name, it declines a product with a side that is shorter than `shortest_side`.
  OfferedBlas(const backend::Backend& row, const backend::Options& options, int64_t shortest_side);

  std::string_view name() const override { return row_.name; }
  bool is_forced() const override { return is_forced_; }
  bool can_reach(const plan::Matrices& matrices) const override;
  std::string objection(const plan::Product& product) const override;

 protected:
  /// Why it is missing, or would be slower than generated code. It is asked last, since it loads the library.
  virtual std::string handicap() const = 0;

  const backend::Backend& row_;

 private:
  bool fast_;
  bool is_forced_;
  int64_t shortest_side_;
};

/// The row of the library that the backend `host` offers its products to. Null if the options admit none.
const backend::Backend* row_offered_by(std::string_view host, const backend::Options& options);

/// For matrices that a BLAS can reach.
Gemm gemm_of(const plan::Product& product, const plan::Matrices& a, const plan::Matrices& b, const plan::Matrices& c);
/// Calls `multiply` for each index of the batch, along which a, b and c have `strides`.
plan::Multiply for_each_product(const plan::Product& product, const std::array<Strides, 3>& strides,
                                plan::Multiply multiply);

}  // namespace cotan::blas
