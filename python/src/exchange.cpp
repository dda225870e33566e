#include <fmt/format.h>
#include <nanobind/ndarray.h>

#include <complex>

#include "binding.h"

namespace cotan::python {
namespace {

using Code = nb::dlpack::dtype_code;

struct Format {
  DType dtype;
  Code code;
  std::string_view letters;  ///< Of the struct module. The buffer protocol has no bf16.
};
constexpr std::array<Format, 15> kFormats{{{boolean, Code::Bool, "?"},
                                           {i8, Code::Int, "b"},
                                           {i16, Code::Int, "h"},
                                           {i32, Code::Int, "i"},
                                           {i64, Code::Int, "l"},
                                           {u8, Code::UInt, "B"},
                                           {u16, Code::UInt, "H"},
                                           {u32, Code::UInt, "I"},
                                           {u64, Code::UInt, "L"},
                                           {f16, Code::Float, "e"},
                                           {bf16, Code::Bfloat, ""},
                                           {f32, Code::Float, "f"},
                                           {f64, Code::Float, "d"},
                                           {c64, Code::Complex, "Zf"},
                                           {c128, Code::Complex, "Zd"}}};

const Format& format_of(DType dtype) { return kFormats.at(static_cast<std::size_t>(dtype)); }

std::optional<DType> dtype_with(Code code, std::int64_t bytes) {
  for (const Format& format : kFormats) {
    if (format.code == code && size_of(format.dtype) == bytes) return format.dtype;
  }
  return none;
}

/// The letters give the kind alone, since the size of an integer depends on the prefix.
DType dtype_of_buffer(const Py_buffer& buffer) {
  std::string_view letters = buffer.format == nullptr ? "B" : buffer.format;
  if (letters.starts_with('>') || letters.starts_with('!')) {
    throw Error("the array is big-endian; convert it with x.astype(x.dtype.newbyteorder())");
  }
  if (letters.starts_with('@') || letters.starts_with('=') || letters.starts_with('<')) letters.remove_prefix(1);
  if (letters == "q" || letters == "n") letters = "l";
  if (letters == "Q" || letters == "N") letters = "L";
  const auto* const format = std::ranges::find(kFormats, letters, &Format::letters);
  if (format != kFormats.end()) {
    if (const std::optional<DType> dtype = dtype_with(format->code, buffer.itemsize)) return *dtype;
  }
  throw Error(fmt::format("Cotan has no element type for the buffer format '{}'", letters));
}

/// Another object's memory, which it may not move or free while this lives.
class BorrowedBuffer {
 public:
  BorrowedBuffer(nb::handle object, Use use) {
    if (PyObject_GetBuffer(object.ptr(), &buffer_, use == Use::write ? PyBUF_RECORDS : PyBUF_RECORDS_RO) != 0) {
      throw nb::python_error();
    }
  }
  BorrowedBuffer(const BorrowedBuffer&) = delete;
  BorrowedBuffer& operator=(const BorrowedBuffer&) = delete;
  ~BorrowedBuffer() {
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire lock;
    PyBuffer_Release(&buffer_);
  }

  const Py_buffer& get() const { return buffer_; }

 private:
  Py_buffer buffer_ = {};
};

/// For the fields of packed records, whose elements are not aligned.
Array packed_copy(const Py_buffer& buffer, DType dtype, Shape shape) {
  const auto copy = std::make_shared<std::vector<std::byte>>(buffer.len + 1);
  if (PyBuffer_ToContiguous(copy->data(), &buffer, buffer.len, 'C') != 0) throw nb::python_error();
  return view(dtype, copy->data(), std::move(shape), {.owner = copy});
}

Array from_buffer(nb::handle object, Use use) {
  auto borrowed = std::make_shared<BorrowedBuffer>(object, use);
  const Py_buffer& buffer = borrowed->get();
  const DType dtype = dtype_of_buffer(buffer);
  Shape shape(buffer.shape, buffer.shape + buffer.ndim);
  const int alignment = format_of(dtype).code == Code::Complex ? size_of(dtype) / 2 : size_of(dtype);
  bool is_aligned = reinterpret_cast<std::uintptr_t>(buffer.buf) % alignment == 0;
  std::optional<Strides> strides;
  if (buffer.strides != nullptr) {
    for (std::int64_t& stride : strides.emplace(buffer.strides, buffer.strides + buffer.ndim)) {
      is_aligned &= stride % buffer.itemsize == 0;
      stride /= buffer.itemsize;
    }
  }
  if (is_aligned) {
    return view(dtype, buffer.buf, std::move(shape), {std::move(strides), use == Use::write, std::move(borrowed)});
  }
  if (use == Use::write) throw Error("the array's elements are not aligned, so it cannot be written in place");
  return packed_copy(buffer, dtype, std::move(shape));
}

nb::object capsule_of(nb::handle object) {
  try {
    return object.attr("__dlpack__")("max_version"_a = nb::make_tuple(1, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    return object.attr("__dlpack__")();
  }
}

Array from_dlpack(nb::handle object, Use use) {
  using Tensor = nb::ndarray<nb::ro>;
  const nb::object capsule = capsule_of(object);
  const auto tensor = std::make_shared<Tensor>();
  if (nb::ndarray<> writable; use == Use::write && nb::try_cast(capsule, writable, false)) {
    *tensor = Tensor(writable);
  } else if (use == Use::write || !nb::try_cast(capsule, *tensor, false)) {
    throw Error(use == Use::write ? "the array is read-only" : "the array's __dlpack__ gave no DLPack tensor");
  }
  if (tensor->device_type() != nb::device::cpu::value) {
    throw Error("the array is in another library's memory on a GPU; move it to the CPU first");
  }
  const nb::dlpack::dtype type = tensor->dtype();
  const std::optional<DType> dtype = dtype_with(static_cast<Code>(type.code), type.bits / 8);
  if (!dtype || type.lanes != 1) {
    throw Error(fmt::format("Cotan has no element type for DLPack's code {} with {} bits", type.code, type.bits));
  }
  const std::size_t rank = tensor->ndim();
  return view(*dtype, tensor->data(), Shape(tensor->shape_ptr(), tensor->shape_ptr() + rank),
              {Strides(tensor->stride_ptr(), tensor->stride_ptr() + rank), use == Use::write, tensor});
}

/// NumPy exports ml_dtypes' bfloat16 by neither protocol, so it passes as integers.
Array from_bfloat16(nb::handle object, Use use) {
  const auto bits = std::make_shared<Array>(from_buffer(object.attr("view")("uint16"), use));
  return view(bf16, address_of(*bits), bits->shape(), {bits->strides(), use == Use::write, bits});
}

Array from_other_library(nb::handle given, Use use) {
  const bool is_plain = std::string_view(Py_TYPE(given.ptr())->tp_name) == "numpy.ndarray";
  const nb::object object = is_plain ? nb::borrow(given) : from_package("cotan._foreign", "as_stored")(given);
  if (PyObject_CheckBuffer(object.ptr()) == 0) return from_dlpack(object, use);
  try {
    return from_buffer(object, use);
  } catch (const nb::python_error& error) {
    const bool is_numpys = nb::hasattr(object, "__array_interface__");
    if (is_numpys && dtype_named_by(nb::getattr(object, "dtype", nb::none())) == bf16)
      return from_bfloat16(object, use);
    if (is_numpys || use == Use::write || !nb::hasattr(object, "__dlpack__")) {
      throw Error(fmt::format("the array's memory cannot be {}: {}", use == Use::write ? "written" : "read",
                              nb::str(error.value()).c_str()));
    }
    return from_dlpack(object, use);
  }
}

Array from_integer(nb::handle object) {
  if (std::int64_t value = 0; nb::try_cast(object, value)) return value;
  if (std::uint64_t value = 0; nb::try_cast(object, value)) return value;
  throw Error(fmt::format("the integer {} does not fit in 64 bits", nb::str(object).c_str()));
}

/// Holds what a Py_buffer points to.
struct Layout {
  Strides bytes;
};

void fill_buffer(nb::handle self, Py_buffer& buffer, int flags) {
  const auto& x = nb::cast<const Array&>(self, false);
  if ((flags & PyBUF_WRITABLE) != 0) throw Error("Cotan's arrays are read-only");
  const Format& format = format_of(x.dtype());
  if (format.letters.empty()) throw Error("the buffer protocol has no bfloat16");
  void* const data = const_cast<void*>(address_of(Operand(x, Where())));
  auto layout = std::make_unique<Layout>(Layout{x.strides()});
  for (std::int64_t& stride : layout->bytes) stride *= size_of(x.dtype());
  buffer = {.buf = data,
            .len = x.size() * size_of(x.dtype()),
            .itemsize = size_of(x.dtype()),
            .readonly = 1,
            .ndim = x.ndim(),
            .format = (flags & PyBUF_FORMAT) != 0 ? const_cast<char*>(format.letters.data()) : nullptr,
            .shape = const_cast<Py_ssize_t*>(x.shape().data()),
            .strides = layout->bytes.data()};
  const auto asks = [&](int request) { return (flags & request) == request; };
  const auto lacks = [&](char order) { return PyBuffer_IsContiguous(&buffer, order) == 0; };
  if (((!asks(PyBUF_STRIDES) || asks(PyBUF_C_CONTIGUOUS)) && lacks('C')) || (asks(PyBUF_F_CONTIGUOUS) && lacks('F')) ||
      (asks(PyBUF_ANY_CONTIGUOUS) && lacks('A'))) {
    throw Error("the array is not contiguous; copy it first");
  }
  if (!asks(PyBUF_STRIDES)) buffer.strides = nullptr;
  if (!asks(PyBUF_ND)) buffer.shape = nullptr, buffer.ndim = 1;
  buffer.internal = layout.release();
  buffer.obj = self.inc_ref().ptr();
}

}  // namespace

std::optional<Array> as_array(nb::handle object, Use use) {
  static const nb::handle kArrayType = nb::type<Array>();
  PyObject* const raw = object.ptr();
  if (object.type().is(kArrayType)) {
    if (!nb::inst_ready(object)) throw Error("an Array comes from a function such as asarray, and this one is empty");
    return *nb::inst_ptr<Array>(object);
  }
  if (PyFloat_CheckExact(raw)) return PyFloat_AS_DOUBLE(raw);
  if (PyBool_Check(raw)) return raw == Py_True;
  if (PyLong_CheckExact(raw)) return from_integer(object);
  if (PyComplex_CheckExact(raw)) return std::complex(PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw));
  if (PyBytes_Check(raw) || PyUnicode_Check(raw) || object.is_type()) return none;
  if (PyObject_CheckBuffer(raw) != 0 || nb::hasattr(object, "__dlpack__")) return from_other_library(object, use);
  return none;
}

int get_buffer(PyObject* self, Py_buffer* buffer, int flags) noexcept {
  try {
    fill_buffer(self, *buffer, flags);
    return 0;
  } catch (const std::exception& error) {
    buffer->obj = nullptr;
    PyErr_SetString(PyExc_BufferError, error.what());
    return -1;
  }
}

void release_buffer(PyObject* /*self*/, Py_buffer* buffer) noexcept {
  const std::unique_ptr<Layout> layout(static_cast<Layout*>(buffer->internal));
}

nb::object dlpack_exporter(nb::handle self) {
  const auto& x = nb::cast<const Array&>(self, false);
  if (x.is_symbolic()) {
    throw Error(
        "a symbolic array has no elements to give to NumPy or another library; use Cotan's own functions on it, such "
        "as ct.sin, and where or cond to choose");
  }
  const void* const data = address_of(x);
  const std::vector<std::size_t> shape(x.shape().begin(), x.shape().end());
  const nb::dlpack::dtype type{static_cast<std::uint8_t>(format_of(x.dtype()).code),
                               static_cast<std::uint8_t>(size_of(x.dtype()) * 8), 1};
  return nb::ndarray<nb::ro, nb::array_api>(data, shape.size(), shape.data(), self, x.strides().data(), type,
                                            nb::device::cpu::value)
      .cast();
}

}  // namespace cotan::python
