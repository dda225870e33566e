// The determinant by expansion along the first row. All n! products are formed: no minor is shared.
#include "gradbench/evals/eval.h"

namespace gradbench {
namespace {

/// A larger matrix takes its minors one at a time.
constexpr std::int64_t kLargestAtOnce = 5;
/// A larger one also keeps nothing of them for the gradient, so that memory does not grow as n! does.
constexpr std::int64_t kLargestTaped = 10;

ct::Array determinant(const ct::Array& a) {
  const std::int64_t n = a.shape(0);
  if (n == 1) return a[{0, 0}];
  const auto minor = [&](const ct::Array& column) {
    const ct::Array kept = ct::arange(n - 1) < column;
    const ct::Array below = a[ct::slice(1, n)];
    return determinant(ct::where(kept, below[{ct::slice(), ct::slice(0, -1)}], below[{ct::slice(), ct::slice(1, n)}]));
  };
  const auto in_turn = [&](std::nullopt_t carry, const ct::Array& column) {
    return std::pair(carry, n <= kLargestTaped ? minor(column) : ct::checkpoint(minor)(column));
  };
  const ct::Array columns = ct::arange(n);
  const ct::Array minors = n <= kLargestAtOnce ? ct::vmap(minor)(columns) : ct::scan(in_turn, ct::none, columns).second;
  return ct::sum((1 - 2 * (columns & 1)) * a[0] * minors);
}

ct::Array gradient(const ct::Array& a) { return ct::ravel(ct::grad(determinant)(a)); }

template <auto f>
Workload on(const Input& input) {
  const std::int64_t n = input.size("ell");
  return workload(f, ct::reshape(input.array("A", {n * n}), {n, n}));
}

}  // namespace

Eval det() { return {{"primal", on<determinant>}, {"gradient", on<gradient>}}; }

}  // namespace gradbench
