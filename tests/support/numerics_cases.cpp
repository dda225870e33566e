#include "support/numerics_cases.h"

#include "control/regions.h"
#include "numerics/cumulative.h"
#include "numerics/matrix.h"
#include "numerics/sorting.h"

namespace cotan::test {
namespace {

using namespace ir;
using In = const Values&;

std::vector<OpCase> sequence_cases(DType real) {
  const Type rows{real, {2, 19}};
  const auto running = [](const std::string& name, const Type& type, Reduction kind, int axis, bool reverse) {
    return OpCase{name, {type}, [=](In x) { return Values{cumulative(kind, x[0], axis, reverse)}; }};
  };
  const auto by_first = [](In x) {
    const Type key{x[0].dtype(), {}};
    const Type other{x[1].dtype(), {}};
    return sort(x, 0,
                make_region(Types{key, key, other, other}, [](Builder&, In s) { return Values{less(s[0], s[1])}; }));
  };
  return {
      running("cumsum", rows, Reduction::sum, 1, false),
      running("cumsum_reversed", {real, {35, 2}}, Reduction::sum, 0, true),
      running("cumprod", rows, Reduction::product, 1, true),
      running("cumprod_complex", {complex_type(real), {17}}, Reduction::product, 0, false),
      running("cummax", rows, Reduction::maximum, 1, false),
      running("cummin", {real, {3, 2}}, Reduction::minimum, 0, false),
      {"sort_short", {{real, {5, 2}}}, [](In x) { return sort(x[0], 0, true); }},
      {"sort_by_key", {{i32, {17}}, {real, {17}}}, by_first},
      {"top_k", {{real, {2, 33}}}, [](In x) { return top_k(x[0], 3, 1); }},
      {"top_k_short", {{real, {4}}}, [](In x) { return top_k(x[0], 2, 0); }},
      {"searchsorted",
       {{i32, {5}}, {i32, {3}}},
       [](In x) { return Values{search_sorted(sort(x[0], 0, false)[0], x[1], true)}; }},
  };
}

/// Far enough from singular for finite differences, whatever the samples.
Value dominant(Value x) { return x * (0.25 / static_cast<double>(x.shape().back())) + numerics::identity_like(x); }
/// The same, but in need of pivoting.
Value shuffled(Value x) { return numerics::flipped(dominant(x), x.rank() - 2); }

std::vector<OpCase> matrix_cases(DType dtype, int64_t n, const std::string& suffix) {
  const Type a{dtype, {n, n}};
  const Type b{dtype, {n, 2}};
  const auto triangular = [](Triangle triangle) {
    return [=](In x) { return Values{solve_triangular(dominant(x[0]), x[1], triangle)}; };
  };
  const auto factors = [](In x) {
    const LuFactors found = lu(shuffled(x[0]));
    return Values{found.packed, found.permutation, found.is_odd};
  };
  return {
      {"cholesky" + suffix, {a}, [](In x) { return Values{cholesky(dominant(x[0]))}; }},
      {"solve_upper" + suffix, {a, b}, triangular({.lower = false})},
      {"solve_unit_lower" + suffix, {a, {dtype, {n}}}, triangular({.unit_diagonal = true})},
      {"lu" + suffix, {a}, factors},
      {"solve" + suffix, {a, b}, [](In x) { return Values{solve(shuffled(x[0]), x[1])}; }},
      {"det" + suffix, {a}, [](In x) { return Values{determinant(shuffled(x[0]))}; }},
      {"slogdet" + suffix, {a}, [](In x) { return sign_and_log_determinant(shuffled(x[0])); }},
  };
}

}  // namespace

// The real matrices are small enough to be unrolled, and the complex ones are not.
std::vector<OpCase> numerics_cases(DType real) {
  return joined(sequence_cases(real), matrix_cases(real, 4, ""), matrix_cases(complex_type(real), 5, "_complex"));
}

}  // namespace cotan::test
