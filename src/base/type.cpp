#include "base/type.h"

#include <array>
#include <limits>

#include "base/check.h"
#include "base/lists.h"

namespace cotan {
namespace {

struct Description {
  std::string_view name;
  int size;
};

// In the order of the enum.
constexpr auto kDescriptions = std::to_array<Description>({{"bool", 1},
                                                           {"i8", 1},
                                                           {"i16", 2},
                                                           {"i32", 4},
                                                           {"i64", 8},
                                                           {"u8", 1},
                                                           {"u16", 2},
                                                           {"u32", 4},
                                                           {"u64", 8},
                                                           {"f16", 2},
                                                           {"bf16", 2},
                                                           {"f32", 4},
                                                           {"f64", 8},
                                                           {"c64", 8},
                                                           {"c128", 16}});
static_assert(kDescriptions.size() == static_cast<std::size_t>(c128) + 1);

/// With this many elements of the widest type, byte offsets still fit.
constexpr int64_t kMaxElements = std::numeric_limits<int64_t>::max() / kDescriptions.back().size;

template <class List>
std::string bracketed(const List& numbers) {
  return "[" + listed(numbers, ",", [](auto number) { return std::to_string(number); }) + "]";
}

}  // namespace

std::string_view name_of(DType dtype) { return kDescriptions[static_cast<std::size_t>(dtype)].name; }
int size_of(DType dtype) { return kDescriptions[static_cast<std::size_t>(dtype)].size; }

bool is_float(DType dtype) { return dtype >= f16 && dtype <= f64; }
bool is_complex(DType dtype) { return dtype == c64 || dtype == c128; }
bool is_signed(DType dtype) { return dtype >= i8 && dtype <= i64; }
bool is_unsigned(DType dtype) { return dtype >= u8 && dtype <= u64; }
bool is_integer(DType dtype) { return is_signed(dtype) || is_unsigned(dtype); }

int64_t element_count(const Shape& shape) {
  // An empty axis does not excuse the others, whose product is still a stride.
  int64_t nonempty = 1;
  for (const int64_t extent : shape) {
    if (extent < 0) fail("shape {} has a negative extent", to_string(shape));
    if (__builtin_mul_overflow(nonempty, std::max<int64_t>(extent, 1), &nonempty) || nonempty > kMaxElements) {
      fail("shape {} has too many elements", to_string(shape));
    }
  }
  return contains(shape, 0) ? 0 : nonempty;
}

Strides row_major_strides(const Shape& shape) {
  Strides strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

std::string to_string(const Shape& shape) { return bracketed(shape); }
std::string to_string(const Axes& axes) { return bracketed(axes); }
std::string to_string(const Type& type) { return std::string(name_of(type.dtype)) + to_string(type.shape); }

std::string to_string(std::span<const Type> types) {
  return listed(types, ", ", [](const Type& type) { return to_string(type); });
}

}  // namespace cotan
