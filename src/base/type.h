// The static type of a value: an element type and a shape.
#pragma once

#include <cotan/dtype.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace cotan {

using std::int64_t;
using std::uint64_t;

/// Axis numbers, each in [0, rank).
using Axes = std::vector<int>;

bool is_float(DType dtype);     ///< f16, bf16, f32 or f64.
bool is_complex(DType dtype);   ///< c64 or c128.
bool is_signed(DType dtype);    ///< i8 to i64.
bool is_unsigned(DType dtype);  ///< u8 to u64.
bool is_integer(DType dtype);   ///< Signed or unsigned; not bool.

/// Throws Error if an extent is negative, or if the size in bytes could overflow.
int64_t element_count(const Shape& shape);
Strides row_major_strides(const Shape& shape);

struct Type {
  DType dtype = f32;
  Shape shape;

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t size() const { return element_count(shape); }
  int64_t bytes() const { return size() * size_of(dtype); }
  bool operator==(const Type&) const = default;
};

std::string to_string(const Shape& shape);           ///< "[128,784]"
std::string to_string(const Axes& axes);             ///< "[0,2]"
std::string to_string(const Type& type);             ///< "f32[128,784]"
std::string to_string(std::span<const Type> types);  ///< "f32[3], i32[]"

}  // namespace cotan
