// Array, the one value type, and the types through which functions take arrays, axes and indices.
#pragma once

#include <cotan/dtype.h>

#include <bit>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <source_location>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace cotan {

/// The caller's file and line, for error messages. Leave such a parameter to its default.
using Where = std::source_location;

/// An absent bound or axis, or a tree without leaves: Python's None.
inline constexpr std::nullopt_t none = std::nullopt;

/// `std::complex<float>` or `std::complex<double>`. They are known by their members, since <complex> is slow to
/// include.
template <class T>
concept ComplexElement = requires(const T& z) {
  requires std::same_as<typename T::value_type, float> || std::same_as<typename T::value_type, double>;
  requires sizeof(T) == 2 * sizeof(typename T::value_type);
  { z.imag() } -> std::same_as<typename T::value_type>;
};

/// The C++ types that an array can hold.
template <class T>
concept Element = (std::is_arithmetic_v<T> && sizeof(T) <= sizeof(std::uint64_t)) || ComplexElement<T>;

template <Element T>
consteval DType dtype_of() {
  constexpr DType kSigned[] = {i8, i16, i32, i64};
  constexpr DType kUnsigned[] = {u8, u16, u32, u64};
  if (std::same_as<std::remove_cv_t<T>, bool>) return boolean;
  if (ComplexElement<T>) return sizeof(T) == 2 * sizeof(float) ? c64 : c128;
  if (std::floating_point<T>) return sizeof(T) == sizeof(float) ? f32 : f64;
  return (std::is_signed_v<T> ? kSigned : kUnsigned)[std::countr_zero(sizeof(T))];
}

namespace detail {
struct ArrayData;
struct Access;
}  // namespace detail

class Index;
class IndexedArray;

/// An n-dimensional array: concrete outside a trace, symbolic inside one. Copies are cheap and share their elements,
/// which only `Executable::run`, the in-place tensor operations and the owner of viewed memory ever change.
class Array {
 public:
  /// Holds nothing until it is assigned to; using it is an error.
  Array() = default;
  /// A weakly typed scalar: combined with another array, it takes that array's type if it is of the same kind.
  template <Element T>
  Array(T value) : Array(dtype_of<T>(), &value) {}

  bool has_value() const { return data_ != nullptr; }
  bool is_symbolic() const;
  DType dtype(Where where = Where::current()) const;
  const Shape& shape(Where where = Where::current()) const;
  /// The extent of one axis. A negative axis counts from the end, here and everywhere.
  std::int64_t shape(int axis, Where where = Where::current()) const;
  int ndim(Where where = Where::current()) const { return static_cast<int>(shape(where).size()); }
  std::int64_t size(Where where = Where::current()) const;

  /// NumPy's indexing: `x[-1]`, `x[rows]`, `x[{slice(1, none), ellipsis, newaxis}]`.
  Array operator[](const Index& index) const;
  Array operator[](std::initializer_list<Index> indices) const;
  Array operator[](std::span<const Index> indices) const;
  /// Names the axes, for the index notation of <cotan/tensor_operations.h>: `c("i,j") += a("i,k") * b("k,j")`.
  IndexedArray operator()(std::string_view labels, Where where = Where::current()) const;

  // The rest read a concrete array, and throw Error on a symbolic one. A complex array needs a complex T.

  /// The only element, converted to T.
  template <Element T = double>
  T item(Where where = Where::current()) const {
    T value{};
    read_item(dtype_of<T>(), &value, where);
    return value;
  }
  explicit operator bool() const;

  /// The elements in row-major order, converted to T.
  template <Element T = double>
  std::vector<T> to_vector(Where where = Where::current()) const {
    std::vector<std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>> values(size(where));
    read(dtype_of<T>(), values.data(), where);
    if constexpr (std::same_as<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

  /// The elements in place. The array must hold T, in row-major order; `copy` gives that order.
  template <Element T>
  std::span<const T> data(Where where = Where::current()) const {
    return {static_cast<const T*>(address(dtype_of<T>(), where)), static_cast<std::size_t>(size(where))};
  }
  const Strides& strides(Where where = Where::current()) const;

 private:
  friend struct detail::Access;
  Array(DType dtype, const void* scalar);
  void read(DType dtype, void* destination, Where where) const;
  void read_item(DType dtype, void* destination, Where where) const;
  const void* address(DType dtype, Where where) const;

  std::shared_ptr<const detail::ArrayData> data_;
};
using Arrays = std::vector<Array>;

/// Nested lists and the type, with the middle of a large array left out. A symbolic array shows its type alone.
std::string to_string(const Array& array);
std::ostream& operator<<(std::ostream& stream, const Array& array);

/// An array or C++ scalar as a function's argument. It notes the caller's line, which an operator cannot otherwise
/// learn.
class Operand : public Array {
 public:
  Operand(Array array, Where where = Where::current()) : Array(std::move(array)), where_(where) {}
  template <Element T>
  Operand(T value, Where where = Where::current()) : Array(value), where_(where) {}

  Where where() const { return where_; }

 private:
  Where where_;
};

/// One axis, several, or by default all.
struct AxisList {
  AxisList() = default;
  AxisList(std::nullopt_t /*all*/) {}
  AxisList(int axis) : axes(std::vector{axis}) {}
  AxisList(std::initializer_list<int> list) : axes(list) {}
  AxisList(std::vector<int> list) : axes(std::move(list)) {}

  std::optional<std::vector<int>> axes;
};

/// Python's `start:stop:step`.
struct Slice {
  std::optional<std::int64_t> start, stop;
  std::int64_t step = 1;
};
constexpr Slice slice() { return {}; }
constexpr Slice slice(std::optional<std::int64_t> start, std::optional<std::int64_t> stop, std::int64_t step = 1) {
  return {start, stop, step};
}

struct NewAxis {};
struct Ellipsis {};
inline constexpr NewAxis newaxis;
inline constexpr Ellipsis ellipsis;

/// One entry between the brackets: an integer, a slice, `newaxis`, `ellipsis` or an integer array.
class Index {
 public:
  using Entry = std::variant<std::int64_t, Slice, NewAxis, Ellipsis, Array>;

  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Index(T position, Where where = Where::current()) : entry_(static_cast<std::int64_t>(position)), where_(where) {}
  Index(Slice range, Where where = Where::current()) : entry_(range), where_(where) {}
  Index(NewAxis tag, Where where = Where::current()) : entry_(tag), where_(where) {}
  Index(Ellipsis tag, Where where = Where::current()) : entry_(tag), where_(where) {}
  /// A float or a bool is refused like an array of them.
  template <Element T>
    requires(std::floating_point<T> || std::same_as<T, bool>)
  Index(T value, Where where = Where::current()) : Index(Array(value), where) {}
  Index(Array positions, Where where = Where::current()) : entry_(std::move(positions)), where_(where) {}

  const Entry& entry() const { return entry_; }
  Where where() const { return where_; }

 private:
  Entry entry_;
  Where where_;
};

}  // namespace cotan
