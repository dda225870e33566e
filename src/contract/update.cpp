#include "contract/update.h"

#include <cotan/elementwise.h>

#include "array/call.h"
#include "array/promotion.h"

namespace cotan::contraction {

using namespace detail;

Arithmetic::Arithmetic(DType destination, const Arrays& tensors) : destination_(destination), working_(destination) {
  if (destination == boolean) refuse("not defined on bool; convert with astype");
  for (const Array& x : tensors) {
    require_storable(x);
    // Integers wrap, so the destination's own type loses none of its bits.
    if (is_inexact(destination) && !is_weak(x)) working_ = promote_types(working_, x.dtype());
  }
  working_ = computed_type(working_);
}

void Arithmetic::require_storable(const Array& x) const {
  require_kept_whole(x, destination_);
  if (is_inexact(x.dtype()) && !is_inexact(destination_)) {
    refuse("{} would lose its fraction as {}; convert with astype", describe(x), name_of(destination_));
  }
}

Array Arithmetic::factor(const Array& tensor, bool conjugated) const {
  // A product widens as it reads, but only within a kind.
  const bool is_of_kind = is_inexact(working_) ? is_inexact(tensor.dtype()) : is_integer(tensor.dtype());
  const Array x = is_of_kind && !is_weak(tensor) ? tensor : widened(tensor);
  return conjugated && is_complex(x.dtype()) ? conj(x) : x;
}

ProductTypes Arithmetic::types_for(const Arrays& factors) const {
  return {.result = is_complex(common_dtype(factors)) ? working_ : part_type(working_)};
}

Array Arithmetic::widened(const Array& x) const {
  return astype(x, is_complex(x.dtype()) ? working_ : part_type(working_));
}

Array Arithmetic::scaled(const Array& scalar, const Array& x) const {
  require_storable(scalar);
  const Array coefficient = widened(scalar);
  return coefficient * widened(x);
}

Array Arithmetic::plus_unless_zero(const Array& term, const Array& beta, const Array& c) const {
  if (is_known_zero(beta)) return term;
  if (!beta.is_symbolic() || !is_inexact(working_)) return term + scaled(beta, c);
  // The derivative by beta is `c` at 0 too, so only what would spoil the product is hidden. The zero that remains is
  // subtracted as +0, which changes no bit of the term.
  const Array is_zero = beta == 0;
  const Array product = scaled(beta, where(logical_and(is_zero, logical_not(isfinite(c))), 0, c));
  const Array zero = stop_gradient(product) - product;
  const Array without = term - zero;
  return where(is_zero, without, term + product);
}

Array Arithmetic::rounded(const Array& x) const { return astype(x, destination_); }

void require_scalar(std::string_view name, const Array& x) {
  if (x.ndim() != 0) refuse("{} must be a scalar, not {}", name, describe(x));
}

bool is_known_zero(const Array& scalar) {
  if (scalar.is_symbolic()) return false;
  const Tensor& value = tensor_of(scalar);
  const auto is_zero = [](const Tensor& part) { return part.at(0).to_double() == 0; };
  if (!is_complex(value.type.dtype)) return is_zero(value);
  return is_zero(part_of(value, Part::real)) && is_zero(part_of(value, Part::imag));
}

}  // namespace cotan::contraction
