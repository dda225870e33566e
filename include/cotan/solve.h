// Solving equations. A solution is differentiated by the implicit function theorem, with respect to whatever the
// equation captures: no iterate is kept, and the guess has no derivative.
#pragma once

#include <cotan/control.h>

namespace cotan {

/// Each element x of a solution is sought to within `atol + rtol * |x|`. A solution that is not found in `max_steps` is
/// NaN. Derivatives iterate too, as many steps at most, until they change by `rtol` times their largest element.
struct SolveOptions {
  std::optional<double> rtol = none;             ///< By default 1e-12; 1e-5 if an unknown is f32, 1e-2 if 16-bit.
  std::optional<double> atol = none;             ///< Likewise. Lower it for unknowns that are small but not zero.
  std::optional<std::int64_t> max_steps = none;  ///< By default 10,000 for `fixed_point`, and 500 for `find_root`.
};

namespace detail {
Arrays fixed_point(const FlatFunction& f, Arrays guess, const SolveOptions& options, Where where);
Arrays find_root(const FlatFunction& f, Arrays guess, const SolveOptions& options, Where where);
}  // namespace detail

/// The tree of floats x with `x == f(x)`, found by applying `f` to `guess` again and again. `f` must be a contraction.
/// It ends once no element changes by more than its tolerance.
template <class F, class Tree>
auto fixed_point(const F& f, const Tree& guess, const SolveOptions& options = {}, Where where = Where::current()) {
  const detail::Lifted<Tree>& first = guess;
  const auto step = [&](const Arrays& x) {
    return detail::next_leaves(first, f(with_leaves(first, x)), "fixed_point", where);
  };
  return with_leaves(first, detail::fixed_point(step, leaves(first), options, where));
}

/// The tree of floats x with `f(x) == 0`, found by Newton's method from `guess`. `f(x)` has the structure and types of
/// x. The Jacobian J is dense, so a step on n unknowns takes O(n^3) time; one that is singular or not finite is a
/// failure.
///
/// It ends one step after each residual is 0, or no more than moving x by its tolerances could explain:
/// `|f(x)| <= rtol * |J| |x| + atol * min(|J| 1, 1)`.
template <class F, class Tree>
auto find_root(const F& f, const Tree& guess, const SolveOptions& options = {}, Where where = Where::current()) {
  const detail::Lifted<Tree>& first = guess;
  const auto residuals = [&](const Arrays& x) {
    const detail::Lifted<Tree> value = f(with_leaves(first, x));
    detail::check_structure(detail::structure_of(value) == detail::structure_of(first), "find_root",
                            "the unknowns and the residuals", where);
    return leaves(value);
  };
  return with_leaves(first, detail::find_root(residuals, leaves(first), options, where));
}

}  // namespace cotan
