// Complex element types. An element is two floats side by side, so a complex tensor is read as real ones.
#pragma once

#include "base/tensor.h"

namespace cotan {

/// Float or complex: the types that have derivatives.
bool is_inexact(DType dtype);
/// The type of each half of a complex type. Any other type is its own.
DType part_type(DType dtype);
/// The complex type whose halves are `part`, which is f32 or f64.
DType complex_type(DType part);

enum class Part : std::uint8_t { real, imag };

/// A complex type as floats, with one more last axis that holds the two parts. Strides follow suit.
Type as_pairs(const Type& type);
Strides as_pairs(const Strides& strides);

// Views of the same memory.

Tensor as_pairs(const Tensor& z);
/// The inverse, for a row-major tensor.
Tensor as_complex(const Tensor& pairs);
Tensor part_of(const Tensor& z, Part part);

/// The element at `position` in row-major order, of any type: "2.5", "1-2i".
std::string element_text(const Tensor& tensor, int64_t position);

}  // namespace cotan
