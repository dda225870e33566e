// How Cotan's argument types look from Python.
#pragma once

#include <cotan/cotan.h>
#include <cotan/nn/losses.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>

#include "exchange.h"

namespace cotan::python {

/// A function or a class of the package's Python half.
inline nb::object from_package(const char* module, const char* name) { return nb::module_::import_(module).attr(name); }

/// The one Python object of each element type.
nb::handle object_of(DType dtype);
/// Of that object, or of a name, a NumPy type or a Python scalar type.
std::optional<DType> dtype_named_by(nb::handle object) noexcept;

/// An enum that Python spells as a string. `kWords` lists them in its order.
template <class Enum>
struct Spelling;
template <>
struct Spelling<Numerics> {
  static constexpr std::array kWords{"exact", "fast"};
  static constexpr auto kName = nb::detail::const_name("typing.Literal['exact', 'fast']");
};
template <>
struct Spelling<FftNorm> {
  static constexpr std::array kWords{"backward", "ortho", "forward"};
  static constexpr auto kName = nb::detail::const_name("typing.Literal['backward', 'ortho', 'forward']");
};
template <>
struct Spelling<Side> {
  static constexpr std::array kWords{"left", "right"};
  static constexpr auto kName = nb::detail::const_name("typing.Literal['left', 'right']");
};
template <>
struct Spelling<Transposed> {
  static constexpr std::array kWords{"N", "T", "C"};
  static constexpr auto kName = nb::detail::const_name("typing.Literal['N', 'T', 'C']");
};
template <>
struct Spelling<Fidelity> {
  static constexpr std::array kWords{"absent", "envelope", "bit-identical"};
  static constexpr auto kName = nb::detail::const_name("typing.Literal['absent', 'envelope', 'bit-identical']");
};
template <>
struct Spelling<nn::Reduction> {
  static constexpr std::array kWords{"mean", "sum", "none"};
  static constexpr auto kName = nb::detail::const_name("typing.Literal['mean', 'sum', 'none']");
};

}  // namespace cotan::python

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): nanobind finds these by their names.
namespace nanobind::detail {

/// Takes whatever `as_array` does.
template <>
struct type_caster<cotan::Array> : type_caster_base<cotan::Array> {
  static constexpr auto Name = io_name("cotan.typing.ArrayLike", "cotan._core.Array");

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    if (type_caster_base::from_python(source, flags, cleanup)) return true;
    if (cleanup == nullptr) return false;
    try {
      std::optional<cotan::Array> x = cotan::python::as_array(source);
      if (!x) return false;
      const handle converted = from_cpp(*std::move(x), rv_policy::move, cleanup);
      if (!converted) throw python_error();
      cleanup->append(converted.ptr());
      return type_caster_base::from_python(converted, flags, cleanup);
    } catch (const std::exception&) {
      refusal = std::current_exception();
      return true;
    }
  }
  template <class T>
  bool can_cast() const noexcept {
    return !refusal && type_caster_base::can_cast<T>();
  }
  explicit operator cotan::Array*() { return &checked(); }
  explicit operator cotan::Array&() { return checked(); }
  explicit operator cotan::Array&&() { return std::move(checked()); }

  cotan::Array& checked() {
    if (refusal) std::rethrow_exception(refusal);
    return type_caster_base::operator cotan::Array&();
  }

  /// Why an array could not be read. It waits for the call, since `from_python` could only say "wrong class".
  std::exception_ptr refusal;
};

template <>
struct type_caster<cotan::Operand> {
  static constexpr auto Name = type_caster<cotan::Array>::Name;
  template <class T>
  using Cast = cotan::Operand;
  template <class T>
  bool can_cast() const noexcept {
    return array.can_cast<cotan::Array&>();
  }

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    return !source.is_none() && array.from_python(source, flags, cleanup);
  }
  static handle from_cpp(const cotan::Array& x, rv_policy /*policy*/, cleanup_list* cleanup) noexcept {
    return type_caster<cotan::Array>::from_cpp(x, rv_policy::copy, cleanup);
  }
  explicit operator cotan::Operand() { return {array.checked(), cotan::Where()}; }

  type_caster<cotan::Array> array;
};

template <>
struct type_caster<cotan::DType> {
  NB_TYPE_CASTER(cotan::DType, io_name("cotan.typing.DTypeLike", "cotan._core.DType"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const std::optional<cotan::DType> dtype = cotan::python::dtype_named_by(source);
    if (dtype) value = *dtype;
    return dtype.has_value();
  }
  static handle from_cpp(cotan::DType dtype, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return cotan::python::object_of(dtype).inc_ref();
  }
};

/// Shapes and lists of axes: an integer stands for a list of one, and a list comes back as a tuple.
template <class Integer>
struct integers_caster {
  NB_TYPE_CASTER(std::vector<Integer>, io_name("int | collections.abc.Sequence[int]", "tuple[int, ...]"))

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    list_caster<Value, Integer> several;
    make_caster<Integer> one;
    if (one.from_python(source, flags, cleanup)) {
      value = {one.value};
      return true;
    }
    // nanobind would make this room where it cannot throw, and abort.
    try {
      if (PyList_Check(source.ptr()) || PyTuple_Check(source.ptr())) several.value.reserve(Py_SIZE(source.ptr()));
    } catch (const std::bad_alloc&) {
      return false;
    }
    if (!several.from_python(source, flags, cleanup)) return false;
    value = std::move(several.value);
    return true;
  }
  static handle from_cpp(const Value& integers, rv_policy policy, cleanup_list* cleanup) noexcept {
    const object list = steal(list_caster<Value, Integer>::from_cpp(integers, policy, cleanup));
    return list ? PyList_AsTuple(list.ptr()) : nullptr;
  }
};
template <>
struct type_caster<std::vector<int>> : integers_caster<int> {};
template <>
struct type_caster<std::vector<int64_t>> : integers_caster<int64_t> {};

template <>
struct type_caster<cotan::AxisList> {
  NB_TYPE_CASTER(cotan::AxisList, const_name("int | collections.abc.Sequence[int]"))

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    if (source.is_none()) return true;
    integers_caster<int> axes;
    if (!axes.from_python(source, flags, cleanup)) return false;
    value = std::move(axes.value);
    return true;
  }
};

template <class Enum>
struct flag_caster {
  NB_TYPE_CASTER(Enum, const_name("bool"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value = static_cast<Enum>(source.ptr() == Py_True);
    return PyBool_Check(source.ptr());
  }
};
template <>
struct type_caster<cotan::KeepDims> : flag_caster<cotan::KeepDims> {};
template <>
struct type_caster<cotan::Reversed> : flag_caster<cotan::Reversed> {};
template <>
struct type_caster<cotan::SortOrder> : flag_caster<cotan::SortOrder> {};

template <class Enum>
struct word_caster {
  using Spelling = cotan::python::Spelling<Enum>;
  NB_TYPE_CASTER(Enum, Spelling::kName)

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (!PyUnicode_Check(source.ptr())) return false;
    const auto is_given = [&](const char* word) { return PyUnicode_CompareWithASCIIString(source.ptr(), word) == 0; };
    const auto found = std::ranges::find_if(Spelling::kWords, is_given);
    if (found == Spelling::kWords.end()) return false;
    value = static_cast<Enum>(found - Spelling::kWords.begin());
    return true;
  }
  static handle from_cpp(Enum word, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_FromString(Spelling::kWords[static_cast<std::size_t>(word)]);
  }
};
template <>
struct type_caster<cotan::Numerics> : word_caster<cotan::Numerics> {};
template <>
struct type_caster<cotan::FftNorm> : word_caster<cotan::FftNorm> {};
template <>
struct type_caster<cotan::Side> : word_caster<cotan::Side> {};
template <>
struct type_caster<cotan::Transposed> : word_caster<cotan::Transposed> {};
template <>
struct type_caster<cotan::Fidelity> : word_caster<cotan::Fidelity> {};
template <>
struct type_caster<cotan::nn::Reduction> : word_caster<cotan::nn::Reduction> {};

}  // namespace nanobind::detail
// NOLINTEND(bugprone-derived-method-shadowing-base-method)
