// The arithmetic of C = beta C + alpha (a product), which the functions and the index notation share.
#pragma once

#include <cotan/products.h>

namespace cotan::contraction {

/// Computes in a type that holds the tensors and the destination, and rounds to the destination's once, at the end.
class Arithmetic {
 public:
  /// Throws Error if the destination is of a lower kind than a tensor.
  Arithmetic(DType destination, const Arrays& tensors);

  /// A tensor as a factor of a product.
  Array factor(const Array& tensor, bool conjugated) const;
  ProductTypes types_for(const Arrays& factors) const;
  /// `x` in the working type. A real one stays real.
  Array widened(const Array& x) const;
  Array scaled(const Array& scalar, const Array& x) const;
  /// term + beta c, where a beta of 0 hides whatever `c` holds.
  Array plus_unless_zero(const Array& term, const Array& beta, const Array& c) const;
  Array rounded(const Array& x) const;

 private:
  void require_storable(const Array& x) const;

  DType destination_;
  DType working_;
};

/// Throws Error, calling it `name`, unless `x` has rank 0.
void require_scalar(std::string_view name, const Array& x);
/// Whether the scalar is concrete and 0.
bool is_known_zero(const Array& scalar);

}  // namespace cotan::contraction
