// The extension cotan._core.
#include "binding.h"

NB_MODULE(_core, core) {
  using namespace cotan::python;
  // Arrays and compiled functions in globals outlive the module, and that is no leak.
  nb::set_leak_warnings(false);
  watch_main_thread();
  core.attr("version") = COTAN_VERSION;

  nb::module_ functions = core.def_submodule("functions");
  nb::module_ nn = core.def_submodule("nn");
  bind_errors(core);
  bind_dtypes(core);
  bind_array(core);
  bind_elementwise(functions);
  bind_functions(core, functions);
  bind_numerics(core);
  bind_trees(core);
  bind_programs(core);
  bind_transforms(core);
  bind_layers(core, nn);
  bind_training(nn);
}
