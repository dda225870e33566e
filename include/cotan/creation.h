// Making arrays: from C++ values, over the caller's memory, and from a rule.
#pragma once

#include <cotan/array.h>

namespace cotan {
namespace detail {

/// The elements of nested lists, in row-major order.
class Literal {
 public:
  explicit Literal(Where where) : where_(where) {}

  template <class T>
  Array read(const T& nested, std::optional<DType> dtype) {
    collect(nested, 0);
    return finish(element_type<T>(), dtype);
  }

 private:
  template <class T>
  static consteval DType element_type() {
    if constexpr (Element<T>) {
      return dtype_of<T>();
    } else {
      return element_type<std::iter_value_t<decltype(std::begin(std::declval<const T&>()))>>();
    }
  }

  template <class T>
  void collect(const T& nested, std::size_t depth) {
    if constexpr (Element<T>) {
      bytes_.append(reinterpret_cast<const char*>(&nested), sizeof(T));
    } else {
      note_extent(depth, std::ssize(nested));
      for (const auto& part : nested) collect(part, depth + 1);
    }
  }

  void note_extent(std::size_t depth, std::int64_t extent);
  Array finish(DType given, std::optional<DType> wanted) const;

  Where where_;
  Shape shape_;
  std::string bytes_;
};

}  // namespace detail

/// A copy of a scalar, a container or nested containers of equal lengths, converted to `dtype` if that is given.
template <class T>
  requires Element<T> || requires(const T& values) { std::begin(values); }
Array array(const T& values, std::optional<DType> dtype = none, Where where = Where::current()) {
  return detail::Literal(where).read(values, dtype);
}
template <Element T>
Array array(std::initializer_list<T> values, std::optional<DType> dtype = none, Where where = Where::current()) {
  return detail::Literal(where).read(values, dtype);
}
template <Element T>
Array array(std::initializer_list<std::initializer_list<T>> values, std::optional<DType> dtype = none,
            Where where = Where::current()) {
  return detail::Literal(where).read(values, dtype);
}
template <Element T>
Array array(std::initializer_list<std::initializer_list<std::initializer_list<T>>> values,
            std::optional<DType> dtype = none, Where where = Where::current()) {
  return detail::Literal(where).read(values, dtype);
}

struct ViewOptions {
  std::optional<Strides> strides = none;
  bool writable = false;
  std::shared_ptr<void> owner = {};  ///< If given, it is held for as long as the array or any view of it lives.
};
/// The caller's memory as an array, without a copy. It must be aligned for `dtype`, and outlive the array and the views
/// taken of it. Strides count elements and default to row-major.
Array view(DType dtype, const void* data, Shape shape, ViewOptions options = {}, Where where = Where::current());
/// The same with the type of `data`. Unless T is const, `Executable::run` can write to it.
template <Element T>
Array view(T* data, Shape shape, std::optional<Strides> strides = none, Where where = Where::current()) {
  return view(dtype_of<T>(), data, std::move(shape), {std::move(strides), !std::is_const_v<T>}, where);
}
/// The address on the host of the element at index 0 of a concrete array, from which its `strides` count.
const void* address_of(const Operand& x);

/// A row-major array with its own memory.
Array copy(const Operand& x);

Array zeros(const Shape& shape, DType dtype = f64, Where where = Where::current());
Array ones(const Shape& shape, DType dtype = f64, Where where = Where::current());
/// `value` broadcast to `shape`, in its own type unless `dtype` is given.
Array full(const Shape& shape, const Operand& value, std::optional<DType> dtype = none);
Array zeros_like(const Operand& x);
Array ones_like(const Operand& x);
Array full_like(const Operand& x, const Array& value);

/// start, start + step, ... up to but without `stop`. The bounds are concrete. The type defaults to i64, or f64 if any
/// is a float.
Array arange(const Operand& stop, std::optional<DType> dtype = none);
Array arange(const Operand& start, const Array& stop, const Array& step = 1, std::optional<DType> dtype = none);
/// `count` evenly spaced values, the first exactly `start` and the last exactly `stop`.
Array linspace(double start, double stop, std::int64_t count, DType dtype = f64, Where where = Where::current());

// Diagonal `k` is the main one for 0, and lies above it for k > 0.

/// The n x n identity.
Array eye(std::int64_t n, DType dtype = f64, Where where = Where::current());
/// Ones on diagonal `k`, zeros elsewhere.
Array eye(std::int64_t rows, std::int64_t columns, std::int64_t k = 0, DType dtype = f64,
          Where where = Where::current());
/// Ones on and below diagonal `k`, zeros elsewhere.
Array tri(std::int64_t rows, std::int64_t columns, std::int64_t k = 0, DType dtype = f64,
          Where where = Where::current());
/// `x` with zeros above (tril) or below (triu) diagonal `k` of its last two axes.
Array tril(const Operand& x, std::int64_t k = 0);
Array triu(const Operand& x, std::int64_t k = 0);
/// The matrix with the vector `x` on diagonal `k`, or diagonal `k` of the matrix `x`.
Array diag(const Operand& x, std::int64_t k = 0);
/// Diagonal `k` of two axes, which are replaced by a new last axis.
Array diagonal(const Operand& x, std::int64_t k = 0, int axis1 = 0, int axis2 = 1);

}  // namespace cotan
