// Element types and shapes.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace cotan {

enum class DType : std::uint8_t { boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128 };
using enum DType;

/// The extent of each axis, outermost first.
using Shape = std::vector<std::int64_t>;
/// The distance between neighbours along each axis, in elements. It may be zero or negative.
using Strides = std::vector<std::int64_t>;

/// The type's name as programs print it: "bool", "i32", "f64".
std::string_view name_of(DType dtype);
/// Bytes per element.
int size_of(DType dtype);

}  // namespace cotan
