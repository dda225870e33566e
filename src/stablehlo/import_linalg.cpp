// Factorisations and triangular solves: StableHLO's own, and the custom calls that JAX lowers them to.
#include "numerics/matrix.h"
#include "ops/half.h"
#include "stablehlo/site.h"

namespace cotan::stablehlo {
namespace {

using namespace ir;
using namespace ir::numerics;

void require_matrices(const Site& s, std::size_t count) {
  s.require_operands(count);
  if (s[0].rank() < 2 || s[count - 1].rank() != s[0].rank())
    fail("it takes matrices, not {}", to_string(types_of(s.operands)));
}

Value cholesky_of(const Site& s, bool lower) {
  require_matrices(s, 1);
  return in_single_precision(s.operands,
                             [&](auto a) { return lower ? cholesky(a[0]) : adjoint(cholesky(adjoint(a[0]))); });
}

/// op(a) x = b, or x op(a) = b.
struct System {
  Triangle triangle;
  bool is_left;
  bool transposes;
  bool conjugates;
};

/// x op(a) = b is op(a)^T x^T = b^T.
Values solve_triangle(const Site& s, const System& system) {
  require_matrices(s, 2);
  const bool transposes = system.transposes == system.is_left;
  return {in_single_precision(s.operands, [&](auto given) {
    Value a = system.conjugates ? conjugate(given[0]) : given[0];
    if (transposes) a = matrix_transpose(a);
    const Triangle triangle{system.triangle.lower != transposes, system.triangle.unit_diagonal};
    const Value x = solve_triangular(a, system.is_left ? given[1] : matrix_transpose(given[1]), triangle);
    return system.is_left ? x : matrix_transpose(x);
  })};
}

Values triangular_solve(const Site& s) {
  const std::string_view form = s.get({"transpose_a"}).text;
  return solve_triangle(s, {.triangle = {s.flag({"lower"}), s.flag({"unit_diagonal"})},
                            .is_left = s.flag({"left_side"}),
                            .transposes = form != "NO_TRANSPOSE",
                            .conjugates = form == "ADJOINT"});
}

/// One of LAPACK's options, which JAX writes as the code of its letter.
char letter(const Site& s, std::string_view key, std::string_view choices) {
  const int64_t code = s.integer({key});
  if (!contains(choices, code)) fail("{} is {}, but must be the code of one of {}", key, code, choices);
  return static_cast<char>(code);
}

Values trsm(const Site& s) {
  const char form = letter(s, "trans_x", "NTC");
  return solve_triangle(s, {.triangle = {letter(s, "uplo", "LU") == 'L', letter(s, "diag", "NU") == 'U'},
                            .is_left = letter(s, "side", "LR") == 'L',
                            .transposes = form != 'N',
                            .conjugates = form == 'C'});
}

/// The other triangle stays as it was. The status is 1 for a matrix that is not positive definite, wherever it fails.
Values potrf(const Site& s) {
  const bool lower = letter(s, "uplo", "LU") == 'L';
  const Value factor = cholesky_of(s, lower);
  const Value roots = real_part(diagonal_of(factor));
  const Value fails = reduce(Reduction::any, not_equal(roots, roots), {row_axis(factor)});
  return {select(is_within(factor, {lower}), factor, s[0]), convert(fails, i32)};
}

/// For each row in turn, the one that it must change places with for all of them to end in this order.
Value exchanges_for(Value permutation) {
  const int axis = permutation.rank() - 1;
  if (permutation.type().size() == 0) return convert(permutation, i32);
  const auto step = [&](Value j, const Values& order, const Values& places) {
    const Shape& shape = places[0].shape();
    const Value there = take_along(places[0], at(order[0], axis, j), axis);
    return Loop::Results{{select(equal(places[0], filled(j, shape)), extended(there, shape), places[0])}, {there}};
  };
  const Value exchanges = repeat(permutation.shape()[axis], {permutation}, {positions(permutation, axis)}, step).ys[0];
  return convert(move_axis(exchanges, 0, axis), i32);
}

Values lu_decomposition(const Site& s) {
  require_matrices(s, 1);
  const LuFactors factors = lu(s[0]);
  return {factors.packed, exchanges_for(factors.permutation), convert(factors.permutation, i32)};
}

/// It counts from 1. The status is the place of the first pivot that is zero, or 0.
Values getrf(const Site& s) {
  const Values factors = lu_decomposition(s);
  const int axis = row_axis(s[0]);
  const Value pivots = diagonal_of(factors[0]);
  const Value places = convert(positions(pivots, axis), i32) + 1;
  const Value first = reduce(Reduction::minimum, select(equal(pivots, 0), places, INT32_MAX), {axis});
  return {factors[0], factors[1] + 1, select(equal(first, INT32_MAX), 0, first)};
}

}  // namespace

Importers linalg_importers() {
  return {{"stablehlo.cholesky", [](const Site& s) { return Values{cholesky_of(s, s.flag({"lower"}))}; }},
          {"stablehlo.triangular_solve", triangular_solve},
          {"@LuDecomposition", lu_decomposition},
          {"@lapack_sgetrf_ffi", getrf},
          {"@lapack_dgetrf_ffi", getrf},
          {"@lapack_cgetrf_ffi", getrf},
          {"@lapack_zgetrf_ffi", getrf},
          {"@lapack_spotrf_ffi", potrf},
          {"@lapack_dpotrf_ffi", potrf},
          {"@lapack_cpotrf_ffi", potrf},
          {"@lapack_zpotrf_ffi", potrf},
          {"@lapack_strsm_ffi", trsm},
          {"@lapack_dtrsm_ffi", trsm},
          {"@lapack_ctrsm_ffi", trsm},
          {"@lapack_ztrsm_ffi", trsm}};
}

}  // namespace cotan::stablehlo
