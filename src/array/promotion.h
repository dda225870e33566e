// NumPy's rules for the element type in which operands are combined.
#pragma once

#include "array/array_data.h"

namespace cotan::detail {

/// A weak operand yields to the others, unless it is of a higher kind: bool, then integer, then float.
DType common_dtype(std::span<const Array> operands);
/// The type itself if it is a float, else f64.
DType float_dtype(DType dtype);

/// `x` in `dtype`. Throws Error if it is a C++ integer that the type cannot hold.
Array coerce(const Array& x, DType dtype);
Arrays coerce_all(Arrays operands, DType dtype);
inline Arrays promote(const Arrays& operands) { return coerce_all(operands, common_dtype(operands)); }
inline Array to_float(const Array& x) { return coerce(x, float_dtype(type_of(x).dtype)); }

}  // namespace cotan::detail
