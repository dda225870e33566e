// The class Array: its attributes, operators and indexing, and the protocols by which other libraries read it.
#include <nanobind/stl/complex.h>

#include "binding.h"

namespace cotan::python {
namespace {

using Class = nb::class_<Array>;
using Operator = Array (*)(const Operand&, const Operand&);

/// A Python integer that does not fit clamps, as it does in a list's slice.
std::optional<std::int64_t> bound_of(nb::handle bound) {
  if (bound.is_none()) return none;
  const Py_ssize_t value = PyNumber_AsSsize_t(bound.ptr(), nullptr);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return std::max<std::int64_t>(value, -PY_SSIZE_T_MAX);
}

Index index_of(nb::handle entry) {
  if (entry.is_none()) return newaxis;
  if (entry.is(nb::ellipsis())) return ellipsis;
  if (PySlice_Check(entry.ptr())) {
    return slice(bound_of(entry.attr("start")), bound_of(entry.attr("stop")), bound_of(entry.attr("step")).value_or(1));
  }
  const bool is_array = nb::isinstance<Array>(entry) || PySequence_Check(entry.ptr()) != 0 || PyBool_Check(entry.ptr());
  if (!is_array && PyIndex_Check(entry.ptr()) != 0 && !nb::hasattr(entry, "__len__"))
    return bound_of(entry).value_or(0);
  const auto index = nb::cast<Array>(from_package("cotan", "asarray")(entry));
  return index.size() == 0 && PyList_Check(entry.ptr()) ? astype(index, i64) : index;
}

Array get_item(const Array& x, nb::handle key) {
  std::vector<Index> indices;
  for (const nb::handle entry : PyTuple_Check(key.ptr()) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key)) {
    indices.push_back(index_of(entry));
  }
  try {
    const Computing computing;
    return x[indices];
  } catch (const Error& error) {
    throw IndexingError(error.what());
  }
}

Array power(const Operand& x, const Operand& y) { return pow(x, y); }
Array product(const Operand& a, const Operand& b) { return matmul(a, b); }

void define_operator(Class& array, const std::string& name, Operator f) {
  define(array, ("__" + name + "__").c_str(), f, nb::is_operator());
  define(
      array, ("__r" + name + "__").c_str(), [f](const Operand& b, const Operand& a) { return f(a, b); },
      nb::is_operator());
}

void define_operators(Class& array) {
  define(
      array, "__pow__", [](const Operand& x, std::int64_t exponent) { return pow(x, exponent); },
      "exponent"_a.noconvert(), nb::is_operator());
  const std::initializer_list<std::pair<const char*, Operator>> operators{
      {"add", operator+ },
       {"sub", operator- },
        {"mul", operator* },
         {"truediv", operator/ }, {"mod", mod}, {"floordiv", floor_divide}, {"pow", power}, {"matmul", product},
          {"and", operator& },
           {"or", operator| }, {"xor", operator^ }, {"lshift", operator<< }, {"rshift", operator>> } };
  for (const auto& [name, f] : operators) define_operator(array, name, f);
  const std::initializer_list<std::pair<const char*, Operator>> comparisons{
      {"__lt__", operator<}, {"__le__", operator<= }, {"__gt__", operator> }, {"__ge__", operator>= } };
  for (const auto& [name, f] : comparisons) define(array, name, f, nb::is_operator());
  for (const auto& [name, f] : {std::pair<std::string, Operator>("__eq__", operator==), {"__ne__", operator!=}}) {
    // Left to Python, a list would simply be unequal.
    array.def(
        name.c_str(),
        [f = f](const Operand& self, nb::handle other) -> nb::object {
          if (PyList_Check(other.ptr()) || PyTuple_Check(other.ptr())) {
            throw nb::type_error("an Array cannot be compared with a list; use asarray or tolist");
          }
          const std::optional<Array> x = as_array(other);
          if (!x) return nb::not_implemented();
          return nb::cast([&] {
            const Computing computing;
            return f(self, *x);
          }());
        },
        nb::is_operator(), nb::sig(("def " + name + "(self, other: cotan.typing.ArrayLike, /) -> Array").c_str()));
  }
  array.attr("__hash__") = nb::none();
  define(array, "__neg__", [](const Operand& x) { return -x; });
  define(array, "__pos__", [](const Array& x) { return x; });
  define(array, "__abs__", [](const Operand& x) { return abs(x); });
  define(array, "__invert__", [](const Operand& x) { return ~x; });
}

template <class T>
nb::object nested_lists(const Array& x) {
  const auto values = x.to_vector<T>();
  nb::list level;
  for (const T value : values) level.append(value);
  std::int64_t lists = 1;
  const Shape counts = [&] {
    Shape each;
    for (const std::int64_t extent : x.shape()) each.push_back(std::exchange(lists, lists * extent));
    return each;
  }();
  for (int axis = x.ndim() - 1; axis >= 0; --axis) {
    const std::int64_t extent = x.shape(axis);
    nb::list above;
    for (std::int64_t i = 0; i < counts[axis]; ++i) {
      above.append(nb::steal(PyList_GetSlice(level.ptr(), i * extent, (i + 1) * extent)));
    }
    level = above;
  }
  return level[0];
}

nb::object to_list(const Array& x) {
  const DType dtype = x.dtype();
  if (dtype == boolean) return nested_lists<bool>(x);
  if (dtype == c64 || dtype == c128) return nested_lists<std::complex<double>>(x);
  if (dtype == u64) return nested_lists<std::uint64_t>(x);
  return dtype < u64 ? nested_lists<std::int64_t>(x) : nested_lists<double>(x);
}

nb::object item(const Array& x) {
  x.item<std::complex<double>>();  // It refuses all but one concrete element.
  return to_list(reshape(x, {}));
}

void define_conversions(Class& array) {
  array.def(
           "tolist", [](const Array& x) { return Any(to_list(x)); }, "The elements as nested lists of Python numbers.")
      .def(
          "item", [](const Array& x) { return Any(item(x)); }, "The only element, as a Python number.")
      .def("__bool__", [](const Array& x) { return static_cast<bool>(nb::bool_(item(x))); })
      .def("__int__", [](const Array& x) { return nb::int_(item(x)); })
      .def("__float__", [](const Array& x) { return nb::float_(item(x)); })
      .def("__complex__", [](const Array& x) { return x.item<std::complex<double>>(); })
      .def("__index__", [](const Array& x) {
        if (x.is_symbolic()) {
          throw Error(
              "a traced array cannot be a size, a count or a slice's bound; pass it to jit in static_argnums, or use "
              "dynamic_slice, for_loop or cond");
        }
        if (x.dtype() == boolean || x.dtype() > u64 || x.ndim() != 0) {
          throw nb::type_error("only an integer array without axes can be used as an integer");
        }
        return nb::int_(item(x));
      });
}

/// Methods that are functions of the package, with the array as their first argument.
void define_borrowed(Class& array) {
  struct Method {
    const char *name, *module, *function, *parameters, *result;
  };
  const char* const reduction = "axis: int | collections.abc.Sequence[int] | None = None, keepdims: bool = False";
  const std::initializer_list<Method> methods{
      {"sum", "cotan._protocols", "sum_method", reduction, "Array"},
      {"prod", "cotan._protocols", "prod_method", reduction, "Array"},
      {"mean", "cotan._protocols", "mean_method", reduction, "Array"},
      {"max", "cotan._protocols", "max_method", reduction, "Array"},
      {"min", "cotan._protocols", "min_method", reduction, "Array"},
      {"astype", "cotan", "astype", "dtype: cotan.typing.DTypeLike, /", "Array"},
      {"reshape", "cotan._protocols", "reshape", "*shape: int | collections.abc.Sequence[int]", "Array"},
      {"to_device", "cotan._protocols", "to_device", "device: str, /, *, stream: None = None", "Array"},
      {"__array__", "cotan._protocols", "to_numpy", "dtype: typing.Any = None, copy: bool | None = None", "typing.Any"},
      {"__array_ufunc__", "cotan._foreign", "apply_ufunc",
       "ufunc: typing.Any, method: str, *args: typing.Any, **kwargs: typing.Any", "typing.Any"},
      {"__deepcopy__", "cotan._protocols", "deep_copy", "memo: object, /", "Array"},
      {"__array_namespace__", "cotan._protocols", "namespace", "*, api_version: str | None = None", "typing.Any"},
      {"__dlpack__", "cotan._protocols", "to_dlpack",
       "*, stream: typing.Any = None, max_version: tuple[int, int] | None = None, "
       "dl_device: tuple[int, int] | None = None, copy: bool | None = None",
       "typing.Any"},
      {"__setitem__", "cotan._protocols", "refuse_assignment", "key: typing.Never, value: typing.Never, /", "None"},
      {"__format__", "cotan._protocols", "formatted", "spec: str, /", "str"},
      {"__reduce__", "cotan._protocols", "for_pickle", "/", "tuple[typing.Any, ...]"},
      {"_repr_html_", "cotan._display", "array_html", "/", "str"}};
  for (const Method& method : methods) {
    const std::string signature =
        std::string("def ") + method.name + "(self, " + method.parameters + ") -> " + method.result;
    array.def(
        method.name,
        [module = method.module, function = method.function](nb::handle self, const nb::args& args,
                                                             const nb::kwargs& kwargs) {
          return from_package(module, function)(self, *args, **kwargs);
        },
        nb::sig(signature.c_str()));
  }
}

void require_axes(const Array& x, int count, const char* what) {
  if (x.ndim() < count) throw nb::type_error((to_string(ArrayType{x.dtype(), x.shape()}) + what).c_str());
}

}  // namespace

void bind_array(nb::module_& core) {
  static const std::array<PyType_Slot, 3> kSlots{{{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
                                                  {Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
                                                  {0, nullptr}}};
  Class array(core, "Array", nb::type_slots(kSlots.data()), nb::is_final(), nb::is_weak_referenceable(),
              "An immutable n-dimensional array: concrete outside a transform, and symbolic inside one.");
  array.def_prop_ro("dtype", [](const Array& x) { return x.dtype(); })
      .def_prop_ro("shape", [](const Array& x) { return x.shape(); })
      .def_prop_ro("ndim", [](const Array& x) { return x.ndim(); })
      .def_prop_ro("size", [](const Array& x) { return x.size(); })
      .def_prop_ro("is_symbolic", &Array::is_symbolic, "Whether it is being traced, and so has no elements to read.")
      .def_prop_ro(
          "device", [](const Array& x) { return x.is_symbolic() ? "cpu" : device_of(x); },
          "'cpu', or the backend whose device holds it.")
      .def_prop_ro(
          "T", [](const Array& x) { return transpose(x); }, "With the axes reversed.")
      .def_prop_ro(
          "mT", [](const Array& x) { return swapaxes(x, -1, -2); }, "With the last two axes swapped.")
      .def_prop_ro("real", [](const Array& x) { return real(x); })
      .def_prop_ro("imag", [](const Array& x) { return imag(x); })
      .def("__repr__", [](const Array& x) { return to_string(x); })
      .def("__copy__", [](const Array& x) { return x; })
      .def("__dlpack_device__", [](const Array& /*x*/) { return std::pair(1, 0); })
      .def("__getitem__", get_item, "key"_a.none())
      .def("__len__",
           [](const Array& x) {
             require_axes(x, 1, " has no length");
             return x.shape(0);
           })
      .def("__iter__", [](const Array& x) {
        require_axes(x, 1, " has no axis to go along");
        return nb::typed<nb::iterator, Array>(nb::iter(nb::cast(unstack(x))));
      });
  define_operators(array);
  define_conversions(array);
  define_borrowed(array);

  core.def("strides", [](const Array& x) { return x.strides(); });
  core.def("dlpack_exporter", [](nb::handle x) { return Any(dlpack_exporter(x)); });
  core.def("as_array", [](nb::handle x) { return as_array(x); }, "x"_a.none());
}

}  // namespace cotan::python
