// Telling the transforms how to differentiate a function.
//
// In a rule, `arguments` and their tangents are one tree for a function of one argument, and otherwise a tuple. A rule
// is given the result, and must not call the function that it is the rule of.
#pragma once

#include <cotan/tree.h>

namespace cotan {
namespace detail {

Arrays checkpoint(const FlatFunction& f, const Arrays& arguments, Where where);

using FlatRule = std::function<Arrays(const Arrays& arguments, const Arrays& results, const Arrays& directions)>;
Arrays custom_jvp(const FlatFunction& f, const FlatRule& rule, const Arrays& arguments, Where where);
Arrays custom_vjp(const FlatFunction& f, const FlatRule& pullback, const Arrays& arguments, Where where);

template <class... Trees>
auto as_one_tree(const std::tuple<Trees...>& arguments) {
  if constexpr (sizeof...(Trees) == 1) {
    return std::get<0>(arguments);
  } else {
    return arguments;
  }
}

/// The leaves of what a rule makes of the direction `from`, which must be a tree like `to`.
template <class Rule, class Arguments, class Result, class From, class To>
Arrays call_rule(const Rule& rule, const Arguments& arguments, const Result& result, const From& from, const To& to,
                 std::string_view op, Where where) {
  const To derivative = rule(arguments, result, from);
  check_structure(structure_of(derivative) == structure_of(to), op, "the rule's result and its primal", where);
  return leaves(derivative);
}

}  // namespace detail

/// `f`, of which reverse mode keeps only the arguments and captures, and computes the rest again when it is needed.
template <class F>
auto checkpoint(F f, Where where = Where::current()) {
  return [f = std::move(f), where](const auto&... args) {
    const auto arguments = detail::lift(args...);
    detail::Flattened flat(f, arguments);
    return flat.rebuild(detail::checkpoint(flat.function(), leaves(arguments), where));
  };
}

/// `f`, whose result has the tangent `rule(arguments, result, tangents)`. The rule must be linear in the tangents;
/// reverse mode transposes it. Arguments and results are floats. Other values can be captured, but not differentiated.
template <class F, class Rule>
auto custom_jvp(F f, Rule rule, Where where = Where::current()) {
  return [f = std::move(f), rule = std::move(rule), where](const auto&... args) {
    const auto arguments = detail::lift(args...);
    const auto tree = detail::as_one_tree(arguments);
    detail::Flattened flat(f, arguments);
    const auto flat_rule = [&](const Arrays& x, const Arrays& y, const Arrays& dx) {
      return detail::call_rule(rule, with_leaves(tree, x), flat.rebuild(y), with_leaves(tree, dx), flat.result(),
                               "custom_jvp", where);
    };
    return flat.rebuild(detail::custom_jvp(flat.function(), flat_rule, leaves(arguments), where));
  };
}

/// `f`, whose arguments have the cotangent `pullback(arguments, result, cotangent)`; otherwise as `custom_jvp`.
/// The pullback need not be linear. Forward mode transposes its derivative at a zero cotangent.
template <class F, class Pullback>
auto custom_vjp(F f, Pullback pullback, Where where = Where::current()) {
  return [f = std::move(f), pullback = std::move(pullback), where](const auto&... args) {
    const auto arguments = detail::lift(args...);
    const auto tree = detail::as_one_tree(arguments);
    detail::Flattened flat(f, arguments);
    const auto flat_rule = [&](const Arrays& x, const Arrays& y, const Arrays& dy) {
      return detail::call_rule(pullback, with_leaves(tree, x), flat.rebuild(y), flat.rebuild(dy), tree, "custom_vjp",
                               where);
    };
    return flat.rebuild(detail::custom_vjp(flat.function(), flat_rule, leaves(arguments), where));
  };
}

}  // namespace cotan
