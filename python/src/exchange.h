// Arrays from and to other libraries, without a copy: by the buffer protocol, or by DLPack.
#pragma once

#include <cotan/array.h>
#include <cotan/error.h>
#include <nanobind/nanobind.h>

namespace cotan::python {

namespace nb = nanobind;

/// An Error that is Python's IndexError too.
class IndexingError : public Error {
 public:
  using Error::Error;
};

enum class Use : bool { read, write };

/// An Array as it is, a Python number as a weakly typed scalar, and another library's array as a view that keeps it
/// alive. Anything else gives nothing. An array that cannot be viewed is an Error.
std::optional<Array> as_array(nb::handle object, Use use = Use::read);

/// The slots of the buffer protocol.
int get_buffer(PyObject* self, Py_buffer* buffer, int flags) noexcept;
void release_buffer(PyObject* self, Py_buffer* buffer) noexcept;
/// An object with `__dlpack__` for the elements of the Array `self`.
nb::object dlpack_exporter(nb::handle self);

}  // namespace cotan::python
