// The element types, by the names of the array API.
#include "binding.h"

namespace cotan::python {
namespace {

struct DTypeObject {
  DType dtype;
};

/// In the order of DType.
constexpr std::array kNames{"bool",   "int8",    "int16",    "int32",   "int64",   "uint8",     "uint16",    "uint32",
                            "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};
constexpr std::array<std::pair<std::string_view, DType>, 3> kScalarTypes{
    {{"int", i64}, {"float", f64}, {"complex", c128}}};

std::array<nb::handle, kNames.size()> objects;

const char* long_name(const DTypeObject& object) { return kNames.at(static_cast<std::size_t>(object.dtype)); }

}  // namespace

nb::handle object_of(DType dtype) { return objects.at(static_cast<std::size_t>(dtype)); }

std::optional<DType> dtype_named_by(nb::handle object) noexcept {
  if (nb::isinstance<DTypeObject>(object)) return nb::inst_ptr<DTypeObject>(object)->dtype;
  const nb::object text = nb::getattr(object, object.is_type() ? "__name__" : "name", object);
  std::string name;
  if (!nb::try_cast(text, name)) return none;
  if (const auto* const found = std::ranges::find(kNames, name); found != kNames.end()) {
    return static_cast<DType>(found - kNames.begin());
  }
  for (const auto& [python_name, dtype] : kScalarTypes) {
    if (name == python_name) return dtype;
  }
  return none;
}

void bind_dtypes(nb::module_& core) {
  nb::class_<DTypeObject>(core, "DType", "An element type. There is one object for each, such as `cotan.float32`.")
      .def_prop_ro("name", long_name)
      .def_prop_ro(
          "itemsize", [](const DTypeObject& self) { return size_of(self.dtype); }, "Bytes per element.")
      .def("__repr__", [](const DTypeObject& self) { return std::string("cotan.") + long_name(self); })
      .def(
          "__eq__", [](const DTypeObject& self, nb::handle other) { return dtype_named_by(other) == self.dtype; },
          "other"_a.none())
      .def("__hash__", [](const DTypeObject& self) { return static_cast<int>(self.dtype); })
      .def("__reduce__", [](const DTypeObject& self) {
        return std::pair(from_package("cotan", "dtype"), std::tuple(long_name(self)));
      });
  for (std::size_t i = 0; i < objects.size(); ++i)
    objects.at(i) = nb::cast(DTypeObject{static_cast<DType>(i)}).release();
  core.def("dtype", [](DType dtype) { return dtype; });
  core.def("promote_types", promote_types);
}

}  // namespace cotan::python
