// The library's exceptions as Python's, with the user's Python line in place of a C++ one.
#include <fmt/format.h>

#include "binding.h"

namespace cotan::python {
namespace {

/// What the library takes for its caller's line is one of the extension's, one of a header's, or none.
std::string_view without_line(std::string_view message) {
  const std::string_view first = message.substr(0, message.find(": "));
  const bool is_line =
      first == ":0" || first.find(".cpp:") != std::string_view::npos || first.find(".h:") != std::string_view::npos;
  return is_line && first.size() < message.size() ? message.substr(first.size() + 2) : message;
}

/// "fit.py:41: ", of the innermost frame outside the package.
std::string users_line() {
  for (nb::object frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame())); frame && !frame.is_none();
       frame = frame.attr("f_back")) {
    const std::string module = nb::str(frame.attr("f_globals").attr("get")("__name__", "")).c_str();
    if (module == "cotan" || module.starts_with("cotan.")) continue;
    const nb::object file = frame.attr("f_code").attr("co_filename").attr("encode")("utf-8", "replace");
    return fmt::format("{}:{}: ", nb::bytes(file).c_str(), nb::cast<int>(frame.attr("f_lineno")));
  }
  return {};
}

void set_error(nb::handle type, const std::string& message) {
  // A message may quote a damaged file.
  const nb::object text = nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "replace"));
  PyErr_SetObject(type.ptr(), text.ptr());
}

nb::handle new_exception(nb::module_& core, const char* name, nb::handle bases, const char* doc) {
  const nb::handle type =
      PyErr_NewExceptionWithDoc(fmt::format("cotan._core.{}", name).c_str(), doc, bases.ptr(), nullptr);
  core.attr(name) = type;
  return type;
}

}  // namespace

void set_python_error() noexcept {
  try {
    nb::cpp_function([thrown = std::current_exception()] { std::rethrow_exception(thrown); })();
  } catch (nb::python_error& error) {
    error.restore();
  }
}

void bind_errors(nb::module_& core) {
  static const nb::handle kError =
      new_exception(core, "Error", PyExc_ValueError, "A mistake in the caller's program or data.");
  static const nb::handle kIndexingError =
      new_exception(core, "IndexingError", nb::make_tuple(kError, nb::handle(PyExc_IndexError)),
                    "An Error in an index, or in the number of an axis.");
  static const nb::handle kInternalError =
      new_exception(core, "InternalError", PyExc_RuntimeError, "A bug in Cotan itself.");

  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const IndexingError& error) {
      set_error(kIndexingError, users_line().append(without_line(error.what())));
    } catch (const Error& error) {
      set_error(kError, users_line().append(without_line(error.what())));
    } catch (const InternalError& error) {
      set_error(kInternalError, error.what());
    } catch (const nb::cast_error&) {
      set_error(PyExc_TypeError,
                users_line() + "a function that was passed to this call returned the wrong kind of value");
    } catch (const Stopped&) {
      if (PyErr_CheckSignals() == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
    }
  });
  core.def(
      "refusal", [](const std::string& problem) { return kError(users_line() + problem); }, "problem"_a,
      nb::sig("def refusal(problem: str) -> Error"), "An Error that begins with the user's line.");
}

}  // namespace cotan::python
