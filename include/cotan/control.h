// Loops that are traced once and stay loops when differentiated, batched and compiled.
#pragma once

#include <cotan/tree.h>

namespace cotan {

struct ScanOptions {
  bool reverse = false;                       ///< Visit the slices last to first. Outputs still line up with them.
  std::optional<std::int64_t> length = none;  ///< The number of steps; needed only if `xs` has no leaves.
};

namespace detail {
/// `body` maps (carries..., slices...) to (carries..., outputs...), and so does the whole.
Arrays scan(const FlatFunction& body, Arrays carries, const Arrays& xs, const ScanOptions& options, Where where);
}  // namespace detail

/// Runs `{carry, y} = body(carry, x)` for each slice `x` along the first axis of `xs`, and returns the pair of the last
/// carry and the stacked `y`s. All three are trees, and may be `none`. The carry's types must not change.
template <class Body, class Carry, class Xs>
auto scan(const Body& body, const Carry& initial, const Xs& xs, const ScanOptions& options = {},
          Where where = Where::current()) {
  const auto step = [&](const detail::Lifted<Carry>& carry, const Xs& x) {
    auto [next, y] = body(carry, x);
    std::pair<detail::Lifted<Carry>, detail::Lifted<decltype(y)>> result(std::move(next), std::move(y));
    detail::check_structure(detail::structure_of(result.first) == detail::structure_of(carry), "scan",
                            "the carries before and after the body", where);
    return result;
  };
  const auto arguments = detail::lift(initial, xs);
  detail::Flattened flat(step, arguments);
  return flat.rebuild(detail::scan(flat.function(), leaves(initial), leaves(xs), options, where));
}

}  // namespace cotan
