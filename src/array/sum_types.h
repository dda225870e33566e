// The types in which a product is summed and returned.
#pragma once

#include <cotan/products.h>

namespace cotan::detail {

struct SumTypes {
  DType accumulator;
  DType result;
};

/// `asked`, with its defaults filled in. Throws Error if the operands cannot be summed so.
SumTypes sum_types(std::span<const Array> operands, const ProductTypes& asked);

}  // namespace cotan::detail
