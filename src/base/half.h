// The 16-bit floats, f16 and bf16. They are stored and converted; arithmetic on them is done in f32.
#pragma once

#include "base/type.h"

namespace cotan {

inline bool is_half(DType dtype) { return dtype == f16 || dtype == bf16; }
/// The type in which values of `dtype` are computed and accumulated.
inline DType computed_type(DType dtype) { return is_half(dtype) ? f32 : dtype; }

/// To the nearest, ties to even, in one rounding.
std::uint16_t round_to_half(DType dtype, double value);
double value_of_half(DType dtype, std::uint16_t bits);

template <DType kType>
struct Half {
  static constexpr DType dtype = kType;
  std::uint16_t bits;
};

}  // namespace cotan
