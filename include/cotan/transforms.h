// Derivatives and batching. Each transform takes an ordinary callable on trees, and they nest in any order.
//
// `Argnums` picks the arguments to differentiate by: the first by default. One gives a tree like that argument, and
// several give a tuple of such trees.
#pragma once

#include <cotan/tree.h>

namespace cotan {

/// Says that a function returns a pair of its value and a tree that is not to be differentiated.
struct HasAux {};
inline constexpr HasAux has_aux;

/// Where vmap finds or puts the batch axis: one entry for everything, or one each. `none` means there is no such axis.
struct BatchAxes {
  BatchAxes(int axis) : axes{axis} {}
  BatchAxes(std::initializer_list<std::optional<int>> list) : axes(list) {}
  BatchAxes(std::vector<std::optional<int>> list) : axes(std::move(list)) {}

  std::vector<std::optional<int>> axes;
};

struct CheckGradOptions {
  int order = 2;            ///< The highest derivative to check.
  double step = 1e-5;       ///< Of the central differences.
  double tolerance = 1e-5;  ///< Relative to the larger of 1 and the derivative's magnitude.
};

namespace detail {

enum class Mode : std::uint8_t { forward, reverse };

std::pair<Arrays, Arrays> jvp(const FlatFunction& f, const Arrays& primals, const Arrays& tangents, Where where);
std::pair<Arrays, FlatFunction> vjp(const FlatFunction& f, const Arrays& primals, Where where);
/// All the outputs, and the gradients of the first.
std::pair<Arrays, Arrays> value_and_grad(const FlatFunction& f, const Arrays& primals, Where where);
/// One block for each output and, within it, each input.
std::vector<Arrays> jacobian(Mode mode, const FlatFunction& f, const Arrays& primals, Where where);
/// `arguments` holds the leaves of each argument.
Arrays vmap(const FlatFunction& f, const std::vector<Arrays>& arguments, const BatchAxes& in_axes,
            const BatchAxes& out_axes, Where where);
void check_grad(const FlatFunction& f, const Arrays& primals, const CheckGradOptions& options, Where where);

/// A call of `f` seen as a function of the arguments `Argnums` alone.
template <std::size_t... Argnums>
struct Partial {
  template <class Arguments>
  static auto chosen(const Arguments& arguments) {
    if constexpr (sizeof...(Argnums) == 1) {
      return std::make_tuple(std::get<Argnums>(arguments)...);
    } else {
      return std::make_tuple(std::make_tuple(std::get<Argnums>(arguments)...));
    }
  }

  template <class F, class Arguments>
  static auto function(const F& f, const Arguments& arguments) {
    return [&](const auto& values) {
      Arguments all = arguments;
      if constexpr (sizeof...(Argnums) == 1) {
        ((std::get<Argnums>(all) = values), ...);
      } else {
        std::tie(std::get<Argnums>(all)...) = values;
      }
      return std::apply(f, std::move(all));
    };
  }
};
template <>
struct Partial<> : Partial<0> {};

template <class Selection, class F>
auto value_and_grad_of(F f, Where where) {
  return [f = std::move(f), where](const auto&... args) {
    const auto arguments = lift(args...);
    const auto chosen = Selection::chosen(arguments);
    const auto partial = Selection::function(f, arguments);
    Flattened flat(partial, chosen);
    const auto [outputs, gradients] = value_and_grad(flat.function(), leaves(chosen), where);
    return std::pair(flat.rebuild(outputs), with_leaves(std::get<0>(chosen), gradients));
  };
}

template <class Selection, class F>
auto jacobian_of(Mode mode, F f, Where where) {
  return [mode, f = std::move(f), where](const auto&... args) {
    const auto arguments = lift(args...);
    const auto chosen = Selection::chosen(arguments);
    const auto partial = Selection::function(f, arguments);
    Flattened flat(partial, chosen);
    using Input = std::tuple_element_t<0, std::remove_const_t<decltype(chosen)>>;
    std::vector<Input> rows;
    for (const Arrays& blocks : jacobian(mode, flat.function(), leaves(chosen), where)) {
      rows.push_back(with_leaves(std::get<0>(chosen), blocks));
    }
    if constexpr (std::same_as<typename decltype(flat)::Result, Array>) {
      return Input(rows.front());
    } else if constexpr (std::same_as<Input, Array>) {
      return flat.rebuild(rows);
    } else {
      return rows;
    }
  };
}

/// A tuple stands for several arguments, and any other tree for one.
template <class Tree>
auto as_arguments(const Tree& tree) {
  return lift(tree);
}
template <class... Trees>
auto as_arguments(const std::tuple<Trees...>& trees) {
  return std::apply(lift<Trees...>, trees);
}

}  // namespace detail

/// The pair of `f(primals)` and its derivative along `tangents`. Both are one argument, or a tuple of arguments.
template <class F, class Primals, class Tangents>
auto jvp(const F& f, const Primals& primals, const Tangents& tangents, Where where = Where::current()) {
  const auto arguments = detail::as_arguments(primals);
  const decltype(arguments) directions = detail::as_arguments(tangents);
  detail::check_structure(detail::structure_of(arguments) == detail::structure_of(directions), "jvp",
                          "the primals and the tangents", where);
  detail::Flattened flat(f, arguments);
  const auto [outputs, derivatives] = detail::jvp(flat.function(), leaves(arguments), leaves(directions), where);
  return std::pair(flat.rebuild(outputs), flat.rebuild(derivatives));
}

/// The pair of `f(primals)` and its pullback, which maps a tree like the result to a tree like `primals`: one argument,
/// or a tuple of arguments.
template <class F, class Primals>
auto vjp(const F& f, const Primals& primals, Where where = Where::current()) {
  const auto arguments = detail::as_arguments(primals);
  detail::Flattened flat(f, arguments);
  using Result = typename decltype(flat)::Result;
  const auto [outputs, flat_pullback] = detail::vjp(flat.function(), leaves(arguments), where);
  auto pullback = [arguments, apply = flat_pullback, structure = detail::structure_of(flat.result()),
                   where](const Result& cotangents) {
    detail::check_structure(detail::structure_of(cotangents) == structure, "vjp", "the result and the cotangents",
                            where);
    auto gradients = with_leaves(arguments, apply(leaves(cotangents)));
    if constexpr (std::same_as<decltype(gradients), std::tuple<detail::Lifted<Primals>>>) {
      return std::get<0>(std::move(gradients));
    } else {
      return gradients;
    }
  };
  return std::pair(flat.rebuild(outputs), std::move(pullback));
}

/// The function that gives the pair of the float scalar `f(args...)` and its gradient.
template <std::size_t... Argnums, class F>
auto value_and_grad(F f, Where where = Where::current()) {
  return detail::value_and_grad_of<detail::Partial<Argnums...>>(
      [f = std::move(f)](const auto&... args) -> Array { return f(args...); }, where);
}
/// The function that gives `{{value, aux}, gradient}`.
template <std::size_t... Argnums, class F>
auto value_and_grad(F f, HasAux /*tag*/, Where where = Where::current()) {
  return detail::value_and_grad_of<detail::Partial<Argnums...>>(
      [f = std::move(f)](const auto&... args) {
        auto [value, aux] = f(args...);
        return std::pair<Array, detail::Lifted<decltype(aux)>>(std::move(value), std::move(aux));
      },
      where);
}

/// The function that gives the gradient of the float scalar `f(args...)`. By a complex z it is df/dRe z + i df/dIm z.
template <std::size_t... Argnums, class F>
auto grad(F f, Where where = Where::current()) {
  return [both = value_and_grad<Argnums...>(std::move(f), where)](const auto&... args) { return both(args...).second; };
}
/// The function that gives `{gradient, aux}`.
template <std::size_t... Argnums, class F>
auto grad(F f, HasAux tag, Where where = Where::current()) {
  return [both = value_and_grad<Argnums...>(std::move(f), tag, where)](const auto&... args) {
    auto [result, gradient] = both(args...);
    return std::pair(std::move(gradient), std::move(result.second));
  };
}

/// The function that gives the Jacobian of `f`, by forward mode (jacfwd) or reverse mode (jacrev). A block has the axes
/// of an output and then those of an input. If the result is an Array, the blocks form a tree like the argument; if the
/// argument is, a tree like the result; otherwise a vector with a tree like the argument for each leaf of the result.
/// jacfwd needs real arguments, and jacrev real results.
template <std::size_t... Argnums, class F>
auto jacfwd(F f, Where where = Where::current()) {
  return detail::jacobian_of<detail::Partial<Argnums...>>(detail::Mode::forward, std::move(f), where);
}
template <std::size_t... Argnums, class F>
auto jacrev(F f, Where where = Where::current()) {
  return detail::jacobian_of<detail::Partial<Argnums...>>(detail::Mode::reverse, std::move(f), where);
}
template <std::size_t... Argnums, class F>
auto hessian(F f, Where where = Where::current()) {
  return jacfwd<Argnums...>(jacrev<Argnums...>(std::move(f), where), where);
}

/// The function that applies `f` to each slice along the batch axes, and stacks the results. `in_axes` has an entry for
/// each argument, and `out_axes` for each leaf of the result.
template <class F>
auto vmap(F f, BatchAxes in_axes = 0, BatchAxes out_axes = 0, Where where = Where::current()) {
  return [f = std::move(f), in_axes = std::move(in_axes), out_axes = std::move(out_axes), where](const auto&... args) {
    const auto arguments = detail::lift(args...);
    detail::Flattened flat(f, arguments);
    return flat.rebuild(detail::vmap(flat.function(), {leaves(args)...}, in_axes, out_axes, where));
  };
}

/// Throws Error unless forward and reverse derivatives of `f` agree with finite differences at `primals`: one argument
/// or a tuple of them, all concrete and f64 or c128.
template <class F, class Primals>
void check_grad(const F& f, const Primals& primals, const CheckGradOptions& options = {},
                Where where = Where::current()) {
  const auto arguments = detail::as_arguments(primals);
  detail::Flattened flat(f, arguments);
  detail::check_grad(flat.function(), leaves(arguments), options, where);
}

}  // namespace cotan
