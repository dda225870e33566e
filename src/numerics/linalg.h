// Dense linear algebra on square matrices of floats or complex numbers.
//
// A matrix is [batch..., n, n]. A right-hand side is [batch..., n, columns...], with the same type and batch, and any
// number of further axes. No result depends on the extents of the batch or of the columns.
#pragma once

#include "graph/builder.h"

namespace cotan::ir {

/// With the last two axes exchanged, and that conjugated.
Value matrix_transpose(Value a);
Value adjoint(Value a);

/// The part of a matrix that is read.
struct Triangle {
  bool lower = true;
  bool unit_diagonal = false;  ///< If so, the diagonal is taken to be ones.
};

/// The x with a x = b.
Value solve_triangular(Value a, Value b, Triangle triangle);

/// The lower triangular l with l l^H = a, of which only the lower triangle is read. That triangle of l is NaN unless
/// `a` is positive definite.
Value cholesky(Value a);

/// Row i of l u is row `permutation[i]` of the matrix.
struct LuFactors {
  Value packed;       ///< u, and below the diagonal l, whose own diagonal is ones.
  Value permutation;  ///< i64 [batch..., n].
  Value is_odd;       ///< bool [batch...]: the parity of the permutation.
};

/// With partial pivoting. A singular matrix leaves a zero on the diagonal of u.
LuFactors lu(Value a);
/// The x with a x = b, from the factors of `a`.
Value lu_solve(Value packed, Value permutation, Value b);
/// The same from `a` itself. Derivatives of every order reuse the one factorisation.
Value solve(Value a, Value b);
Value inverse(Value a);

Value determinant(Value a);
/// The determinant's sign, which for a complex matrix is its direction, and the logarithm of its magnitude.
Values sign_and_log_determinant(Value a);

}  // namespace cotan::ir
