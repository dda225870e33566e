// What the files of the extension share. Each has one function that fills a module.
#pragma once

#include "casters.h"
#include "computing.h"

namespace cotan::python {

using namespace nb::literals;

/// Adds a function or a method that touches no Python object, and so runs without the GIL.
template <class Scope, class F, class... Extra>
void define(Scope& scope, const char* name, F f, const Extra&... extra) {
  scope.def(name, f, extra..., nb::call_guard<Computing>());
}

/// Any Python object, to the type checker too.
using Any = nb::typed<nb::object, nb::any>;
using AnySequence = nb::typed<nb::sequence, nb::any>;

/// Makes the exception that is being handled Python's, as returning from a bound function would.
void set_python_error() noexcept;

void bind_errors(nb::module_& core);
void bind_dtypes(nb::module_& core);
void bind_array(nb::module_& core);
void bind_elementwise(nb::module_& functions);
/// Those in `core` are given their final form in Python.
void bind_functions(nb::module_& core, nb::module_& functions);
void bind_numerics(nb::module_& core);
void bind_trees(nb::module_& core);
void bind_transforms(nb::module_& core);
void bind_programs(nb::module_& core);
void bind_layers(nb::module_& core, nb::module_& nn);
void bind_training(nb::module_& nn);

}  // namespace cotan::python
