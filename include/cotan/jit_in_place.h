// Compiling a function that changes its first argument, so that the change takes no second copy of it.
#pragma once

#include <cotan/program.h>

#include <typeinfo>

namespace cotan {
namespace detail {

/// The executables of one such function, by the types and structure of its arguments. Copies share them.
class InPlaceCache {
 public:
  /// A tree with the structure of the function's result.
  using Prototype = std::shared_ptr<const void>;

  InPlaceCache(CompileOptions options, Where where);

  /// `f` maps (state..., arguments...) to (state..., results...). This updates the state and returns the results.
  std::pair<Arrays, Prototype> call(std::string structure, const std::vector<Array*>& state, const Arrays& arguments,
                                    const FlatFunction& f, const std::function<Prototype()>& prototype) const;

 private:
  struct Entries;
  std::shared_ptr<Entries> entries_;
};

}  // namespace detail

/// Like `jit`, for an `f(State& state, args...)` that assigns to the leaves of the tree `state` and returns a tree or
/// nothing. The compiled code writes each new leaf over the old one, whose type it must have.
///
/// No other array changes: a leaf that is read-only, or shares its elements with another array, is first replaced by a
/// copy. A writable `view` of the caller's memory is written through.
template <class F>
auto jit_in_place(F f, CompileOptions options = {}, Where where = Where::current()) {
  return [f = std::move(f), cache = detail::InPlaceCache(std::move(options), where), where]<class State>(
             State& state, const auto&... args) {
    using Returned = decltype(f(state, std::declval<const detail::Lifted<decltype(args)>&>()...));
    using Result = std::conditional_t<std::is_void_v<Returned>, std::tuple<>, detail::Lifted<Returned>>;
    const auto arguments = detail::lift(args...);
    const std::string structure = detail::structure_of(state);
    std::vector<Array*> slots;
    detail::for_each_leaf(state, [&](Array& leaf) { slots.push_back(&leaf); });

    std::shared_ptr<const Result> traced;
    const auto flat = [&](const Arrays& inputs) {
      State next = with_leaves(state, std::span(inputs).first(slots.size()));
      const auto run = [&](const auto&... rest) {
        if constexpr (std::is_void_v<Returned>) {
          f(next, rest...);
          return Result();
        } else {
          return Result(f(next, rest...));
        }
      };
      traced = std::make_shared<const Result>(
          std::apply(run, with_leaves(arguments, std::span(inputs).subspan(slots.size()))));
      detail::check_structure(detail::structure_of(next) == structure, "jit_in_place",
                              "the state before and after the call", where);
      return leaves(next, *traced);
    };
    const auto [results, prototype] =
        cache.call(typeid(State).name() + structure + typeid(arguments).name() + detail::structure_of(arguments), slots,
                   leaves(arguments), flat, [&] { return traced; });
    if constexpr (!std::is_void_v<Returned>) return with_leaves(*static_cast<const Result*>(prototype.get()), results);
  };
}

}  // namespace cotan
