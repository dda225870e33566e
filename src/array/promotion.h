// NumPy's rules for the element type in which operands are combined.
#pragma once

#include "array/array_data.h"
#include "base/complex.h"
#include "base/half.h"

namespace cotan::detail {

/// A weak operand yields to the others, unless it is of a higher kind: bool, then integer, then float, then complex.
DType common_dtype(std::span<const Array> operands);
/// The type itself if it is a float or complex, else f64.
DType float_dtype(DType dtype);

/// Throws Error if any operand is complex.
void require_real(const Arrays& operands);
/// Throws Error if converting `x` would drop an imaginary part.
void require_kept_whole(const Array& x, DType dtype);
/// `astype` on concrete data, which no trace records.
Tensor converted(const Tensor& x, DType dtype);

/// `x` in `dtype`. Throws Error if it is a C++ integer that the type cannot hold, or would lose an imaginary part.
Array coerce(const Array& x, DType dtype);
Arrays coerce_all(Arrays operands, DType dtype);
inline Arrays promote(const Arrays& operands) { return coerce_all(operands, common_dtype(operands)); }
inline Array to_float(const Array& x) { return coerce(x, float_dtype(type_of(x).dtype)); }

}  // namespace cotan::detail
