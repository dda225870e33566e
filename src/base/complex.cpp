#include "base/complex.h"

#include "base/check.h"
#include "base/lists.h"

namespace cotan {

bool is_inexact(DType dtype) { return is_float(dtype) || is_complex(dtype); }

DType part_type(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == c64 ? f32 : f64;
}

DType complex_type(DType part) {
  ensure(is_float(part), "the parts of a complex number are floats");
  return part == f64 ? c128 : c64;
}

Type as_pairs(const Type& type) { return {part_type(type.dtype), joined(type.shape, Shape{2})}; }

Strides as_pairs(const Strides& strides) {
  return joined(mapped(strides, [](int64_t stride) { return 2 * stride; }), Strides{1});
}

Tensor as_pairs(const Tensor& z) { return {as_pairs(z.type), as_pairs(z.strides), z.data, z.owner}; }

Tensor as_complex(const Tensor& pairs) {
  ensure(pairs.is_row_major() && pairs.type.shape.back() == 2, "these floats are not pairs side by side");
  const Shape shape = sublist(pairs.type.shape, 0, pairs.type.rank() - 1);
  return {{complex_type(pairs.type.dtype), shape}, row_major_strides(shape), pairs.data, pairs.owner};
}

Tensor part_of(const Tensor& z, Part part) {
  const Tensor pairs = as_pairs(z);
  return pairs.view(z.type.shape, sublist(pairs.strides, 0, z.type.rank()), part == Part::real ? 0 : 1);
}

std::string element_text(const Tensor& tensor, int64_t position) {
  if (!is_complex(tensor.type.dtype)) return to_string(tensor.at(position));
  const Tensor pairs = as_pairs(tensor);
  const std::string imag = to_string(pairs.at(2 * position + 1));
  return fmt::format("{}{}{}i", to_string(pairs.at(2 * position)), imag.starts_with('-') ? "" : "+", imag);
}

}  // namespace cotan
