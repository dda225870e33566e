// Compiling a function on demand.
#pragma once

#include <cotan/program.h>

#include <typeinfo>

namespace cotan {
namespace detail {

/// The executables of one function, by the types and structure of its arguments. Copies share them.
class JitCache {
 public:
  /// A tree with the structure of the function's result.
  using Prototype = std::shared_ptr<const void>;

  JitCache(CompileOptions options, Where where);

  /// The outputs of `f` on `inputs`. `prototype` is asked only after `f` has been traced.
  std::pair<Arrays, Prototype> call(std::string structure, const Arrays& inputs, const FlatFunction& f,
                                    const std::function<Prototype()>& prototype) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace detail

/// `f`, traced and compiled once for each combination of argument types, strides, tree structure and static values.
/// What `f` captures is copied when it is traced. Under another transform, `f` becomes part of the outer program.
template <class F>
auto jit(F f, CompileOptions options = {}, Where where = Where::current()) {
  return [f = std::move(f), cache = detail::JitCache(std::move(options), where)](const auto&... args) {
    const auto arguments = detail::lift(args...);
    detail::Flattened flat(f, arguments);
    using Result = typename decltype(flat)::Result;
    const auto [outputs, prototype] =
        cache.call(typeid(arguments).name() + detail::structure_of(arguments), leaves(arguments), flat.function(),
                   [&] { return std::make_shared<const Result>(flat.result()); });
    return with_leaves(*static_cast<const Result*>(prototype.get()), outputs);
  };
}

}  // namespace cotan
