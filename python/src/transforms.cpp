// The transforms and loops on flat lists of arrays, which the Python half wraps for trees, and the whole of jit.
#include "binding.h"
#include "caches.h"

namespace cotan::python {
namespace {

using detail::FlatFunction;

/// The function is the attribute `_traced`, where the garbage collector sees it. It takes the tree of the arguments.
class Compiled {
 public:
  explicit Compiled(CompileOptions options) : cache_(std::move(options), Where()) {}

  nb::object call(nb::handle self, nb::handle arguments) {
    Arrays inputs;
    const Structure structure(arguments, inputs);
    std::string name = names_.of(structure);
    Prototype traced;
    const auto flat = [&](const Arrays& parameters) {
      const nb::gil_scoped_acquire lock;
      Arrays results;
      traced = shared(nb::cast(Structure(self.attr("_traced")(structure.with_leaves(parameters)), results)));
      return results;
    };
    const auto [outputs, prototype] = [&] {
      const Computing computing;
      return cache_.call(std::move(name), inputs, std::cref(flat), [&] { return traced; });
    }();
    return structure_in(prototype).with_leaves(outputs);
  }

 private:
  detail::JitCache cache_;
  Names names_;
};

/// The slot of `__call__`, since going through a method would take a quarter of a small call's time.
PyObject* call_compiled(PyObject* self, PyObject* args, PyObject* kwargs) noexcept {
  try {
    auto& compiled = nb::cast<Compiled&>(nb::handle(self));
    if (kwargs == nullptr || PyDict_GET_SIZE(kwargs) == 0) return compiled.call(self, args).release().ptr();
    // The Python half tells the two forms apart by their classes.
    nb::list both;
    both.append(nb::handle(args));
    both.append(nb::handle(kwargs));
    return compiled.call(self, both).release().ptr();
  } catch (const std::exception&) {
    set_python_error();
    return nullptr;
  }
}

void bind_jit(nb::module_& core) {
  static const std::array<PyType_Slot, 2> kSlots{{{Py_tp_call, reinterpret_cast<void*>(call_compiled)}, {0, nullptr}}};
  nb::class_<Compiled>(core, "Compiled", nb::type_slots(kSlots.data()), nb::dynamic_attr(), nb::is_weak_referenceable(),
                       "A function under `jit`.")
      .def(nb::init<CompileOptions>())
      // As a plain function does, it pickles by its name.
      .def("__reduce__", [](nb::handle self) { return nb::cast<std::string>(self.attr("__qualname__")); })
      .def(
          "__get__",
          [](nb::handle self, nb::handle instance, nb::handle /*owner*/) {
            return instance.is_none() ? nb::borrow(self) : nb::steal(PyMethod_New(self.ptr(), instance.ptr()));
          },
          "instance"_a.none(), "owner"_a = nb::none());
}

class Sparse {
 public:
  Sparse(bool is_hessian, CompileOptions options)
      : cache_(is_hessian ? Order::hessian : Order::jacobian, std::move(options), Where()) {}

  /// `result` is asked for the structure of the outputs once `f` has been traced.
  std::tuple<Arrays, SparseMatrix, Structure> call(const Structure& structure, const Arrays& variables,
                                                   const Arrays& arguments, const FlatFunction& f, nb::handle result) {
    const std::string name = names_.of(structure);
    const auto traced = [&] {
      const nb::gil_scoped_acquire lock;
      return shared(nb::cast(nb::cast<Structure>(result())));
    };
    const auto [outputs, matrix, prototype] = [&] {
      const Computing computing;
      return cache_.call(name, variables, arguments, f, traced);
    }();
    return {outputs, matrix, structure_in(prototype)};
  }

 private:
  using Order = detail::SparseCache::Order;
  detail::SparseCache cache_;
  Names names_;
};

Array indices_of(const SparseMatrix& matrix, std::span<const std::int32_t> indices) {
  return view(i32, indices.data(), {std::ssize(indices)}, {.owner = std::make_shared<SparseMatrix>(matrix)});
}

void bind_sparse(nb::module_& core) {
  nb::class_<SparseMatrix>(core, "SparseMatrix", "Compressed sparse rows, under SciPy's names.")
      .def_prop_ro("shape", [](const SparseMatrix& self) { return std::pair(self.rows(), self.columns()); })
      .def_prop_ro("nnz", &SparseMatrix::nonzeros, "The number of stored entries.")
      .def_prop_ro("passes", &SparseMatrix::passes, "How many tangents and cotangents it took to compute.")
      .def_prop_ro("data", [](const SparseMatrix& self) { return self.values(); })
      .def_prop_ro("indices", [](const SparseMatrix& self) { return indices_of(self, self.column_indices()); })
      .def_prop_ro("indptr", [](const SparseMatrix& self) { return indices_of(self, self.row_offsets()); })
      .def("to_dense", [](const SparseMatrix& self) { return self.to_dense(); })
      .def(
          "to_scipy", [](nb::handle self) { return Any(from_package("cotan._protocols", "to_scipy")(self)); },
          "A `scipy.sparse.csr_array` on the same memory.")
      .def("__repr__", [](const SparseMatrix& self) { return to_string(self); });
  nb::class_<Sparse>(core, "Sparse").def(nb::init<bool, CompileOptions>()).def("call", &Sparse::call);
}

void bind_derivatives(nb::module_& core) {
  using Axes = std::vector<std::optional<int>>;
  define(core, "jvp",
         [](const FlatFunction& f, const Arrays& x, const Arrays& dx) { return detail::jvp(f, x, dx, {}); });
  define(core, "vjp", [](const FlatFunction& f, const Arrays& x) { return detail::vjp(f, x, {}); });
  define(core, "value_and_grad",
         [](const FlatFunction& f, const Arrays& x) { return detail::value_and_grad(f, x, {}); });
  define(core, "jacobian", [](bool forward, const FlatFunction& f, const Arrays& x) {
    return detail::jacobian(forward ? detail::Mode::forward : detail::Mode::reverse, f, x, {});
  });
  define(core, "vmap", [](const FlatFunction& f, const std::vector<Arrays>& arguments, Axes in_axes, Axes out_axes) {
    return detail::vmap(f, arguments, std::move(in_axes), std::move(out_axes), {});
  });
  define(core, "check_grad", [](const FlatFunction& f, const Arrays& x, int order, double step, double tolerance) {
    detail::check_grad(f, x, {order, step, tolerance}, {});
  });
  define(core, "checkpoint", [](const FlatFunction& f, const Arrays& x) { return detail::checkpoint(f, x, {}); });
  for (const auto& [name, custom] :
       {std::pair("custom_jvp", &detail::custom_jvp), {"custom_vjp", &detail::custom_vjp}}) {
    define(core, name, [custom = custom](const FlatFunction& f, const detail::FlatRule& rule, const Arrays& x) {
      return custom(f, rule, x, {});
    });
  }
}

void bind_control(nb::module_& core) {
  using Steps = std::optional<std::int64_t>;
  define(core, "scan", [](const FlatFunction& body, Arrays carries, const Arrays& xs, bool reverse, Steps length) {
    return detail::scan(body, std::move(carries), xs, {reverse, length}, {});
  });
  define(core, "while_loop", [](const FlatFunction& condition, const FlatFunction& body, Arrays carries) {
    return detail::while_loop(condition, body, std::move(carries), {});
  });
  define(core, "for_loop", detail::for_loop);
  define(core, "cond", detail::cond);
  define(core, "switch", detail::switch_);
  define(core, "debug_print",
         [](const std::string& format, const Arrays& arrays) { detail::debug_print(format, arrays); });
  for (const auto& [name, solver] :
       {std::pair("fixed_point", &detail::fixed_point), {"find_root", &detail::find_root}}) {
    define(
        core, name,
        [solver = solver](const FlatFunction& f, Arrays guess, std::optional<double> rtol, std::optional<double> atol,
                          Steps max_steps) { return solver(f, std::move(guess), {rtol, atol, max_steps}, {}); });
  }
}

}  // namespace

void bind_transforms(nb::module_& core) {
  bind_jit(core);
  bind_sparse(core);
  bind_derivatives(core);
  bind_control(core);
}

}  // namespace cotan::python
