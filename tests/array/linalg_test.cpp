// Factorisations and solves against the equations that define them.
#include <gmock/gmock.h>

#include <cmath>

#include "support/arrays.h"

namespace cotan::test {
namespace {

using testing::HasSubstr;

Array noise(const Shape& shape, DType dtype, unsigned seed = 1) {
  const Array re = random_array(shape, seed);
  return astype(dtype == c64 || dtype == c128 ? complex(re, random_array(shape, seed + 100)) : re, dtype);
}

Array adjoint(const Array& a) { return conj(swapaxes(a, -1, -2)); }
Array definite(const Array& a) { return matmul(a, adjoint(a)) + eye(a.shape(-1), a.dtype()); }

/// The error of a b = c, in epsilons, relative to the sizes of a and b.
double residual(const Array& a, const Array& b, const Array& c) {
  return (norm(matmul(a, b) - c) / (norm(a) * norm(b))).item() / (real(a).dtype() == f32 ? 0x1p-23 : 0x1p-52);
}

/// Compiled, which must give the eager bits.
Array both_ways(const ListFunction& f, const Arrays& inputs) {
  Array compiled = jit(f)(inputs);
  EXPECT_TRUE(identical(compiled, f(inputs)));
  return compiled;
}

// Unrolled, one panel, and several with a ragged end.
constexpr std::pair<int, DType> kKinds[] = {{1, f64}, {3, c64}, {7, f32}, {13, f64}, {40, c128}, {100, f32}};

TEST(Linalg, FactorsMultiplyBackToTheMatrix) {
  for (const auto& [n, dtype] : kKinds) {
    SCOPED_TRACE(n);
    const Array a = noise({2, n, n}, dtype);
    const Array l = both_ways([](const Arrays& x) { return cholesky(x[0]); }, {definite(a)});
    EXPECT_TRUE(identical(l, tril(l)));
    EXPECT_LT(residual(l, adjoint(l), definite(a)), 2);

    const auto [lu, permutation] = lu_factor(a);
    const Array permuted = take_along_axis(a, expand_dims(permutation, -1), 1);
    EXPECT_LT(residual(tril(lu, -1) + eye(n, dtype), triu(lu), permuted), 2);
    EXPECT_LE(max(abs(tril(lu, -1))).item(), std::sqrt(2));
    EXPECT_TRUE(identical(lu_factor(a[1]).first, lu[1]));
  }
}

TEST(Linalg, SolutionsSatisfyTheirEquations) {
  for (const auto& [n, dtype] : kKinds) {
    SCOPED_TRACE(n);
    const Array a = noise({2, n, n}, dtype);
    const Array b = noise({n, 3}, dtype, 2);
    const Array x = both_ways([](const Arrays& v) { return solve(v[0], v[1]); }, {a, b});
    EXPECT_LT(residual(a, x, b), 2);
    EXPECT_TRUE(identical(lu_solve(lu_factor(a), b), x));
    EXPECT_TRUE(identical(solve(a[1], b[{slice(), 2}]), x[{1, slice(), 2}]));
    EXPECT_LT(residual(a, inv(a), eye(n, dtype)), 2);
    EXPECT_LT(residual(definite(a), cho_solve(cholesky(definite(a)), b), b), 2);
  }
}

TEST(Linalg, LargeMatricesGoThroughSeveralStages) {
  const Array a = noise({270, 270}, f64);
  const Array b = noise({270}, f64, 2);
  EXPECT_LT(residual(a, both_ways([](const Arrays& v) { return solve(v[0], v[1]); }, {a, b}), b), 2);
  const Array square = jit(definite)(a);
  EXPECT_LT(
      residual(square, both_ways([](const Arrays& v) { return cho_solve(cholesky(v[0]), v[1]); }, {square, b}), b), 2);
}

TEST(Linalg, TriangularSolvesReadOnlyTheirTriangle) {
  for (const int n : {3, 70}) {
    const Array a = noise({n, n}, c128) / n + eye(n) * 2;
    const Array b = noise({n, 2}, c128, 2);
    for (int choice = 0; choice < 12; ++choice) {
      const TriangularOptions options{choice % 2 == 1, static_cast<Transposed>(choice % 3), choice >= 6};
      const int gap = options.unit_diagonal ? 1 : 0;
      const Array part = options.lower ? tril(a, -gap) : triu(a, gap);
      const Array matrix = part + eye(n) * gap;
      const Arrays turned{matrix, transpose(matrix), adjoint(matrix)};
      EXPECT_LT(residual(turned[choice % 3], solve_triangular(where(part == 0, kNan, a), b, options), b), 2) << choice;
    }
  }
}

TEST(Linalg, BatchesBroadcast) {
  const Array a = noise({2, 1, 3, 3}, f32);
  const Array b = noise({5, 1, 4, 3, 2}, f64, 2);
  const Array x = solve(a, b);
  ASSERT_EQ(x.shape(), (Shape{5, 2, 4, 3, 2}));
  EXPECT_TRUE(identical(x[{3, 1, 2}], solve(a[{1, 0}], b[{3, 0, 2}])));
  EXPECT_EQ(solve(a, ones({3})).shape(), (Shape{2, 1, 3}));
  EXPECT_EQ(solve(zeros({0, 20, 20}), ones({20})).shape(), (Shape{0, 20}));
  EXPECT_EQ(cholesky(zeros({0, 0})).shape(), (Shape{0, 0}));
  EXPECT_EQ(inv(zeros({0, 0})).shape(), (Shape{0, 0}));
  EXPECT_TRUE(identical(det(zeros({2, 0, 0})), ones({2})));
}

TEST(Linalg, DeterminantsAreThoseOfKnownMatrices) {
  for (const int n : {2, 3, 4, 6, 14, 70, 71}) {
    SCOPED_TRACE(n);
    // The second difference has determinant n + 1, and reversing its rows exchanges n / 2 pairs.
    const Array a = flip(2 * eye(n) - eye(n, n, 1) - eye(n, n, -1), 0);
    const double sign = n / 2 % 2 == 0 ? 1 : -1;
    expect_everywhere([](const Arrays& x) { return det(x[0]); }, {a}, array(sign * (n + 1)));
    EXPECT_TRUE(identical(slogdet(a).first, array(sign)));
    EXPECT_TRUE(close(slogdet(a * 1e200).second, array(std::log(n + 1) + n * std::log(1e200)), 1e-13));
  }
  const Array z = noise({6, 6}, c128);
  EXPECT_LT(abs(slogdet(z).first * exp(slogdet(z).second) / det(z) - 1).item(), 1e-14);
}

TEST(Linalg, TheGradientOfASingularDeterminantIsItsCofactors) {
  const auto determinant = [](const Array& a) { return det(a); };
  for (const int n : {3, 5, 20}) {
    // Every pivot of a shift is zero, yet one cofactor is not.
    const Array corner = eye(n, n, 1 - n) * (n % 2 == 1 ? 1 : -1);
    expect_everywhere([&](const Arrays& x) { return grad(determinant)(x[0]); }, {eye(n, n, 1)}, corner);
    EXPECT_TRUE(close(grad(determinant)(ones({n, n})), zeros({n, n})));
  }
}

TEST(Linalg, FailureGivesNanOrInfinity) {
  for (const int n : {2, 40}) {
    const Array singular = ones({n, n});
    const Array failed = where(tril(singular) == 1, kNan, zeros({n, n}));
    EXPECT_TRUE(identical(cholesky(stack({singular, -eye(n), eye(n)})), stack({failed, failed, eye(n)})));
    EXPECT_FALSE(all(isfinite(solve(singular, arange(n)))).item<bool>());
    EXPECT_TRUE(identical(slogdet(singular).first, array(0.0)));
    EXPECT_EQ(slogdet(singular).second.item(), -kInf);
    EXPECT_TRUE(std::isnan(slogdet(where(eye(n, n, -1) == 1, kNan, eye(n))).second.item()));
  }
}

TEST(Linalg, DerivativesHoldAcrossPanels) {
  const Array a = noise({35, 35}, f64) / 12 + flip(eye(35), 0);
  check_grad([](const Array& m) { return solve(m, m[0]) + slogdet(m).second + det(m); }, a);
  check_grad([](const Array& m) { return cholesky(definite(m)) + lu_factor(m).first; }, a);
}

TEST(Linalg, ASolveFactorisesOnceForAllItsDerivatives) {
  std::ostringstream text;
  text << trace(hessian([](const Array& a) { return sum(solve(a, a[0])); }), eye(3));
  const std::size_t first = text.str().find("= lu");
  ASSERT_NE(first, std::string::npos) << text.str();
  EXPECT_EQ(text.str().find("= lu", first + 1), std::string::npos);
}

TEST(Linalg, ABatchOfSystemsHasABlockDiagonalJacobian) {
  const auto f = [](const Array& a) { return cho_solve(cholesky(definite(a)), inv(a)[{ellipsis, slice(0, 1)}]); };
  for (const int n : {3, 13}) {
    const Array a = noise({2, n, n}, f64) + eye(n) * 4;
    const auto [value, jacobian] = sparse_jacobian(f)(a);
    EXPECT_EQ(jacobian.nonzeros(), 2 * n * n * n);
    EXPECT_LT(max(abs(jacobian.to_dense() - reshape(jacrev(f)(a), {2 * n, -1}))).item(), 1e-13);
  }
}

TEST(Linalg, MistakesNameTheFunctionAndTheShapes) {
  EXPECT_THAT(error_of([] { cholesky(ones({2, 3})); }), HasSubstr("cholesky: takes square matrices, not f64[2,3]"));
  EXPECT_THAT(error_of([] { solve(eye(3), ones({2})); }),
              HasSubstr("solve: f64[2] is no right-hand side for f64[3,3]"));
  EXPECT_THAT(error_of([] { solve(ones({2, 3, 3}), ones({4, 3, 1})); }), HasSubstr("solve: cannot broadcast"));
  EXPECT_THAT(error_of([] { lu_solve({eye(3), arange(2)}, ones({3})); }), HasSubstr("i64[2] is no permutation"));
}

}  // namespace
}  // namespace cotan::test
