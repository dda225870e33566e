// Roots of unity, with the same bits on every platform.
#pragma once

#include <functional>

#include "ops/complex.h"

namespace cotan::ir::fourier {

struct Root {
  double re, im;
};

/// exp(-2 pi i k / n), for k >= 0. Each part is within one ULP, and exact on the axes.
Root root_of_unity(int64_t k, int64_t n);

/// The constant vector of `type`, a float type, whose element j is root `power(j)` of order `n`.
Parts root_table(Builder& builder, const Type& type, int64_t n, const std::function<int64_t(int64_t)>& power);

}  // namespace cotan::ir::fourier
