// Trees: the nested arguments and results that transforms accept, and their flat lists of leaves.
//
// A tree is an Array (a leaf), `none`, a Static value, or a tuple, pair, array, vector, map, optional or COTAN_TREE
// struct of trees.
#pragma once

#include <cotan/array.h>

#include <functional>
#include <string_view>
#include <tuple>

/// Makes a struct a tree. Write it after the struct, in the same namespace, and name every field in order.
#define COTAN_TREE(Struct, ...)                              \
  template <class Self>                                      \
    requires std::same_as<std::remove_const_t<Self>, Struct> \
  auto cotan_fields(Self& cotan_self) {                      \
    auto& [__VA_ARGS__] = cotan_self;                        \
    return std::tie(__VA_ARGS__);                            \
  }

namespace cotan {

/// A number, enum, string or container of them that stays a C++ value under a transform. `jit` compiles once per value.
template <class T>
struct Static {
  T value;
  operator const T&() const { return value; }
};
template <class T>
Static(T) -> Static<T>;
Static(const char*) -> Static<std::string>;

namespace detail {

/// The form in which the library sees every traced function.
using FlatFunction = std::function<Arrays(const Arrays&)>;

/// Appends bytes that tell `value` from every other value of its type, 0.0 from -0.0 included.
template <class T>
void encode(const T& value, std::string& bytes) {
  if constexpr (Element<T> || std::is_enum_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
  } else {
    encode(std::size(value), bytes);
    for (const auto& part : value) encode(part, bytes);
  }
}

template <class T>
inline constexpr bool kIsStatic = false;
template <class T>
inline constexpr bool kIsStatic<Static<T>> = true;

/// Calls `leaf` on each array of `tree` in order, and `note` on each size, key and static value.
template <class Tree, class Leaf, class Note>
void walk(Tree& tree, const Leaf& leaf, const Note& note) {
  using T = std::remove_const_t<Tree>;
  const auto walk_fields = [&](auto&... fields) { (walk(fields, leaf, note), ...); };
  if constexpr (std::derived_from<T, Array>) {
    leaf(tree);
  } else if constexpr (kIsStatic<T>) {
    note(tree.value);
  } else if constexpr (requires { cotan_fields(tree); }) {
    std::apply(walk_fields, cotan_fields(tree));
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    std::apply(walk_fields, tree);
  } else if constexpr (requires { typename T::key_compare; }) {
    note(tree.size());
    for (auto& [key, value] : tree) {
      note(key);
      walk(value, leaf, note);
    }
  } else if constexpr (requires { tree.capacity(); }) {
    note(tree.size());
    for (auto& part : tree) walk(part, leaf, note);
  } else if constexpr (requires { tree.has_value(); }) {
    note(tree.has_value());
    if (tree.has_value()) walk(*tree, leaf, note);
  } else {
    static_assert(std::same_as<T, std::nullopt_t>,
                  "not a tree: hold a number as an Array or a Static, and register a struct with COTAN_TREE");
  }
}

template <class Tree, class Leaf>
void for_each_leaf(Tree& tree, const Leaf& leaf) {
  walk(tree, leaf, [](const auto& /*structure*/) {});
}

/// Bytes that are equal for two trees of one C++ type only if the trees differ in nothing but their leaves.
template <class Tree>
std::string structure_of(const Tree& tree) {
  std::string bytes;
  walk(tree, [](const Array& /*leaf*/) {}, [&](const auto& value) { encode(value, bytes); });
  return bytes;
}

/// What a transform makes of an argument: a C++ scalar becomes a run-time value.
template <class T>
using Lifted =
    std::conditional_t<Element<std::decay_t<T>> || std::derived_from<std::decay_t<T>, Array>, Array, std::decay_t<T>>;

void check_leaf_count(std::size_t wanted, std::size_t given, Where where);
void check_structure(bool same, std::string_view op, std::string_view what, Where where);

}  // namespace detail

/// The arrays of the given trees, in order. A C++ scalar counts as an array.
template <class... Trees>
Arrays leaves(const Trees&... trees) {
  Arrays result;
  [[maybe_unused]] const auto append = [&](const Array& leaf) { result.push_back(leaf); };
  (detail::for_each_leaf<const detail::Lifted<Trees>>(trees, append), ...);
  return result;
}

/// `tree` with its leaves replaced, in order.
template <class Tree>
Tree with_leaves(Tree tree, std::span<const Array> replacements, Where where = Where::current()) {
  std::size_t count = 0;
  detail::for_each_leaf(tree, [&](Array& leaf) {
    if (count < replacements.size()) leaf = replacements[count];
    ++count;
  });
  detail::check_leaf_count(count, replacements.size(), where);
  return tree;
}

/// The tree of `f(leaf)`.
template <class F, class Tree>
Tree tree_map(const F& f, Tree tree) {
  detail::for_each_leaf(tree, [&](Array& leaf) { leaf = f(std::as_const(leaf)); });
  return tree;
}

/// The tree of `f(leaf of a, leaf of b)`, for two trees of one structure.
template <class F, class Tree>
Tree tree_map(const F& f, const Tree& a, const Tree& b, Where where = Where::current()) {
  detail::check_structure(detail::structure_of(a) == detail::structure_of(b), "tree_map", "the two trees", where);
  const Arrays others = leaves(b);
  auto other = others.begin();
  return tree_map([&](const Array& leaf) { return f(leaf, *other++); }, a);
}

namespace detail {

/// A function of trees as a function of leaves. It remembers its result's structure, to rebuild trees like it.
template <class F, class Arguments>
class Flattened {
 public:
  using Result = Lifted<decltype(std::apply(std::declval<const F&>(), std::declval<Arguments>()))>;

  Flattened(const F& f, const Arguments& arguments) : f_(f), arguments_(arguments) {}

  FlatFunction function() {
    return [this](const Arrays& inputs) {
      result_.emplace_back(std::apply(f_, with_leaves(arguments_, inputs)));
      return leaves(result_.back());
    };
  }
  const Result& result() const { return result_.back(); }
  Result rebuild(const Arrays& outputs) const { return with_leaves(result(), outputs); }

 private:
  const F& f_;
  const Arguments& arguments_;
  std::vector<Result> result_;  // One per call. An optional could not hold `none`.
};

template <class... Args>
std::tuple<Lifted<Args>...> lift(const Args&... args) {
  return std::tuple<Lifted<Args>...>(Lifted<Args>(args)...);
}

}  // namespace detail
}  // namespace cotan
