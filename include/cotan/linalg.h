// Factorisations, solves and determinants of square matrices, real or complex. Integers become f64.
//
// A matrix is the last two axes of its array, and the leading axes are a batch. A right-hand side `b` is one vector if
// it has one axis, and otherwise matrices whose batch broadcasts with that of `a`. Nothing throws for a singular or
// indefinite matrix: the result has NaN or infinities.
#pragma once

#include <cotan/array.h>

namespace cotan {

/// The x with `matmul(a, x) == b`, by LU with partial pivoting.
Array solve(const Operand& a, const Array& b);
Array inv(const Operand& a);

/// Its gradient is right at a singular matrix too.
Array det(const Operand& a);
/// The sign of the determinant, or its direction if it is complex, and the logarithm of its magnitude. A singular
/// matrix gives 0 and -inf.
std::pair<Array, Array> slogdet(const Operand& a);

/// The lower triangular l with l l^H = (a + a^H) / 2. That triangle is NaN unless the matrix is positive definite.
Array cholesky(const Operand& a);
/// The x with l l^H x = b, where l is the lower triangle of `factor`.
Array cho_solve(const Operand& factor, const Array& b);

/// `{lu, permutation}`, such that l u is `a[permutation]`. `lu` holds u, and below the diagonal l, whose own diagonal
/// is ones.
std::pair<Array, Array> lu_factor(const Operand& a);
/// `solve`, given the `lu_factor` of its matrix.
Array lu_solve(const std::pair<Array, Array>& factors, const Operand& b);

/// Whether a system is a x = b, a^T x = b or a^H x = b.
enum class Transposed : std::uint8_t { no, yes, conjugate };

struct TriangularOptions {
  bool lower = false;  ///< Which triangle of `a` is read.
  Transposed transposed = Transposed::no;
  bool unit_diagonal = false;  ///< Whether to take the diagonal as ones, without reading it.
};

/// `solve` for a triangular matrix: `solve_triangular(l, b, {.lower = true})`.
Array solve_triangular(const Operand& a, const Array& b, const TriangularOptions& options = {});

}  // namespace cotan
