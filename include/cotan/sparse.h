// Jacobians and Hessians as sparse matrices, at a cost that follows their nonzeros.
//
// Rows and columns are the elements of the leaves, in order and row-major. `Argnums` picks the arguments to
// differentiate by: the first by default.
//
// The first call with each combination of types finds the pattern and compiles, so keep the callable. The pattern holds
// for any values of the float arguments. It may rely on integer and bool arguments, such as indices, and calling with
// other values of those is an error.
#pragma once

#include <cotan/jit.h>
#include <cotan/transforms.h>

namespace cotan {
namespace detail {
struct Sparsity;
class SparseCache;
}  // namespace detail

/// A matrix in compressed sparse rows. Copies are cheap, and the matrices from one function share their indices.
/// As a tree, its only leaf is `values()`.
class SparseMatrix {
 public:
  /// Has no rows or columns.
  SparseMatrix();

  std::int32_t rows() const;
  std::int32_t columns() const;
  /// The number of stored entries. Some of them may happen to be zero.
  std::int32_t nonzeros() const;
  /// How many tangents and cotangents it took to compute.
  std::int32_t passes() const;

  /// Row i has the entries from `row_offsets()[i]` up to but without `row_offsets()[i + 1]`.
  std::span<const std::int32_t> row_offsets() const;
  /// Of each entry. They increase within a row.
  std::span<const std::int32_t> column_indices() const;
  /// [nonzeros], after any axes that vmap has put in front. It is f32 if all the floats were, and otherwise f64.
  const Array& values() const { return values_; }

  /// [rows, columns], after any axes that vmap has put in front.
  Array to_dense(Where where = Where::current()) const;

 private:
  friend class detail::SparseCache;
  template <class Self>
    requires std::same_as<std::remove_const_t<Self>, SparseMatrix>
  friend auto cotan_fields(Self& self) {
    return std::tie(self.values_, self.fingerprint_);
  }

  std::shared_ptr<const detail::Sparsity> sparsity_;
  Array values_;
  Static<std::uint64_t> fingerprint_{0};  ///< Tells one pattern from another.
};

/// Its sizes and passes, then its first entries row by row.
std::string to_string(const SparseMatrix& matrix);
std::ostream& operator<<(std::ostream& stream, const SparseMatrix& matrix);

namespace detail {

/// The patterns and executables of one function, by the types and structure of its arguments. Copies share them.
class SparseCache {
 public:
  enum class Order : std::uint8_t { jacobian, hessian };

  struct Result {
    Arrays outputs;  ///< For a Hessian, the value and then the gradients.
    SparseMatrix matrix;
    JitCache::Prototype prototype;
  };

  SparseCache(Order order, CompileOptions options, Where where);

  /// `f` takes the `variables` and then the `arguments`. `prototype` is asked only after `f` has been traced.
  Result call(std::string structure, const Arrays& variables, const Arrays& arguments, const FlatFunction& f,
              const std::function<JitCache::Prototype()>& prototype) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// `value`, if it is a float scalar.
Array objective(Array value, Where where);

/// The function that gives the pair of `f(the chosen arguments, a tuple of all)` and the matrix of its derivatives.
template <class Selection, class F>
auto sparse_derivative(F f, SparseCache cache) {
  return [f = std::move(f), cache = std::move(cache)](const auto&... args) {
    const auto arguments = lift(args...);
    const auto both = std::tuple_cat(Selection::chosen(arguments), std::make_tuple(arguments));
    Flattened flat(f, both);
    using Result = typename decltype(flat)::Result;
    const auto [outputs, matrix, prototype] =
        cache.call(typeid(arguments).name() + structure_of(arguments), leaves(std::get<0>(both)), leaves(arguments),
                   flat.function(), [&] { return std::make_shared<const Result>(flat.result()); });
    return std::pair(with_leaves(*static_cast<const Result*>(prototype.get()), outputs), matrix);
  };
}

}  // namespace detail

/// The function that gives `{f(args...), its Jacobian}`.
template <std::size_t... Argnums, class F>
auto sparse_jacobian(F f, CompileOptions options = {}, Where where = Where::current()) {
  using Selection = detail::Partial<Argnums...>;
  return detail::sparse_derivative<Selection>(
      [f = std::move(f)](const auto& chosen, const auto& all) { return Selection::function(f, all)(chosen); },
      {detail::SparseCache::Order::jacobian, std::move(options), where});
}

/// The function that gives `{value, gradient, Hessian}` of the float scalar `f(args...)`. The Hessian has both
/// triangles, and is symmetric to the bit.
template <std::size_t... Argnums, class F>
auto sparse_hessian(F f, CompileOptions options = {}, Where where = Where::current()) {
  using Selection = detail::Partial<Argnums...>;
  const auto derivatives = detail::sparse_derivative<Selection>(
      [f = std::move(f), where](const auto& chosen, const auto& all) {
        const auto partial = Selection::function(f, all);
        return value_and_grad([&](const auto& x) { return detail::objective(partial(x), where); }, where)(chosen);
      },
      {detail::SparseCache::Order::hessian, std::move(options), where});
  return [derivatives](const auto&... args) {
    const auto [first, second] = derivatives(args...);
    return std::tuple(first.first, first.second, second);
  };
}

}  // namespace cotan
