// Loops and branches that are traced once, and stay loops and branches when differentiated, batched and compiled.
//
// Their functions may capture any array in scope. A carry is a tree whose structure and types do not change; one that
// starts as a C++ scalar takes the type that the body gives it, as it would in arithmetic.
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
Arrays while_loop(const FlatFunction& condition, const FlatFunction& body, Arrays carries, Where where);
/// `body` maps (counter, carries...) to (carries...).
Arrays for_loop(const Operand& begin, const Array& end, const FlatFunction& body, Arrays carries);
Arrays cond(const Operand& predicate, const std::vector<FlatFunction>& false_then_true);
Arrays switch_(const Operand& index, const std::vector<FlatFunction>& branches);

/// A format string that notes its line.
struct Format {
  template <std::convertible_to<std::string_view> Text>
  Format(const Text& text, Where where = Where::current()) : text(text), where(where) {}

  std::string_view text;
  Where where;
};
void debug_print(const Format& format, const Arrays& arrays);

/// The leaves of `next`, which a loop's body made of `carry`.
template <class Carry>
Arrays next_leaves(const Carry& carry, const std::type_identity_t<Carry>& next, std::string_view op, Where where) {
  check_structure(structure_of(next) == structure_of(carry), op, "the carries before and after the body", where);
  return leaves(next);
}

/// Runs the one of `branches`, which all give a `Result`, that `choose` picks from their flat forms.
template <class Result, class Choose>
auto run_branch(std::string_view op, Where where, const std::vector<std::function<Result()>>& branches,
                const Choose& choose) {
  using Tree = std::conditional_t<std::is_void_v<Result>, std::tuple<>, Result>;
  std::vector<Tree> results;
  std::vector<FlatFunction> flat;
  for (const auto& branch : branches) {
    flat.emplace_back([&](const Arrays& /*none*/) {
      if constexpr (std::is_void_v<Result>) {
        branch();
        results.emplace_back();
      } else {
        results.push_back(branch());
      }
      check_structure(structure_of(results.back()) == structure_of(results.front()), op, "the branches' results",
                      where);
      return leaves(results.back());
    });
  }
  const Arrays outputs = choose(flat);
  return static_cast<Result>(with_leaves(results.front(), outputs));
}

template <class Branch>
using BranchResult = Lifted<std::invoke_result_t<const Branch&>>;

}  // namespace detail

/// Runs `{carry, y} = body(carry, x)` for each slice `x` along the first axis of `xs`, and returns the pair of the last
/// carry and the stacked `y`s. All three are trees, and may be `none`.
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

/// Runs `carry = body(carry)` for as long as `condition(carry)`, a bool scalar, holds, and returns the last carry.
/// Reverse mode needs no bound on the number of steps, and takes a fixed amount of memory.
template <class Condition, class Body, class Carry>
auto while_loop(const Condition& condition, const Body& body, const Carry& initial, Where where = Where::current()) {
  const detail::Lifted<Carry>& first = initial;
  const auto test = [&](const Arrays& carry) { return Arrays{Array(condition(with_leaves(first, carry)))}; };
  const auto step = [&](const Arrays& carry) {
    return detail::next_leaves(first, body(with_leaves(first, carry)), "while_loop", where);
  };
  return with_leaves(first, detail::while_loop(test, step, leaves(first), where));
}

/// Runs `carry = body(i, carry)` for each i from `begin` up to but without `end`, and returns the last carry. The
/// bounds are integer scalars, and `i` is an i64 that combines with arrays as a C++ integer does. With concrete bounds,
/// or i64 ones such as `k - 3` and `k` that plainly differ by a constant, this is a scan, and otherwise a while_loop.
template <class Body, class Carry>
auto for_loop(const Operand& begin, const Array& end, const Body& body, const Carry& initial) {
  const detail::Lifted<Carry>& first = initial;
  const auto step = [&](const Arrays& inputs) {
    return detail::next_leaves(first, body(inputs.front(), with_leaves(first, std::span(inputs).subspan(1))),
                               "for_loop", begin.where());
  };
  return with_leaves(first, detail::for_loop(begin, end, step, leaves(first)));
}

/// `if_true()` if the bool scalar `predicate` holds, else `if_false()`. Both are traced, but only one runs. They give
/// trees with the same types, or nothing.
template <class IfTrue, class IfFalse>
auto cond(const Operand& predicate, const IfTrue& if_true, const IfFalse& if_false) {
  return detail::run_branch<detail::BranchResult<IfTrue>>(
      "cond", predicate.where(), {std::cref(if_false), std::cref(if_true)},
      [&](const auto& flat) { return detail::cond(predicate, flat); });
}

/// `branches[index]()`, as for `cond`. The index is an integer scalar; out of range, it clamps to the nearer end.
template <class Branch>
auto switch_(const Operand& index, const std::vector<Branch>& branches) {
  return detail::run_branch<detail::BranchResult<Branch>>(
      "switch", index.where(), {branches.begin(), branches.end()},
      [&](const auto& flat) { return detail::switch_(index, flat); });
}
template <std::invocable First, std::invocable... Rest>
auto switch_(const Operand& index, const First& first, const Rest&... rest) {
  return switch_(index,
                 std::vector<std::function<detail::BranchResult<First>()>>{std::cref(first), std::cref(rest)...});
}

/// Writes a line to standard error whenever the program gets here, with one of `arrays` in place of each "{}".
/// "{{" and "}}" stand for braces; format specs such as "{:.3f}" are an error.
/// Derivatives do not repeat it, and vmap writes it for each lane.
template <std::convertible_to<Array>... Values>
void debug_print(const detail::Format& format, const Values&... arrays) {
  detail::debug_print(format, Arrays{Array(arrays)...});
}

}  // namespace cotan
