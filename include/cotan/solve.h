// Solving equations. A solution is differentiated by the implicit function theorem, with respect to whatever the
// equation captures: no iterate is kept, and the guess has no derivative.
#pragma once

#include <cotan/control.h>

namespace cotan {

/// An iteration ends once no element changes by more than `tolerance` times the larger of 1 and the largest magnitude.
/// If it has not after `max_steps`, the solution is NaN. Derivatives iterate likewise, without the 1.
struct SolveOptions {
  std::optional<double> tolerance = none;  ///< By default 1e-12, or 1e-5 if an unknown is f32.
  std::int64_t max_steps = 1000;
};

namespace detail {
Arrays fixed_point(const FlatFunction& f, Arrays guess, const SolveOptions& options, Where where);
}  // namespace detail

/// The tree of floats x with `x == f(x)`, found by applying `f` to `guess` again and again. `f` must be a contraction.
template <class F, class Tree>
auto fixed_point(const F& f, const Tree& guess, const SolveOptions& options = {}, Where where = Where::current()) {
  const detail::Lifted<Tree>& first = guess;
  const auto step = [&](const Arrays& x) {
    return detail::next_leaves(first, f(with_leaves(first, x)), "fixed_point", where);
  };
  return with_leaves(first, detail::fixed_point(step, leaves(first), options, where));
}

/// The x with `f(x) == 0`, found by Newton's method from `guess`. `f(x)` has the type of x. The Jacobian is dense, so
/// a step on n unknowns takes O(n^3) time.
Array find_root(const std::function<Array(const Array&)>& f, const Operand& guess, const SolveOptions& options = {});

}  // namespace cotan
