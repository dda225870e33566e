// Programs and executables, and everything that goes to or comes from a file.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string_view.h>

#include "binding.h"
#include "cotan/command.h"
#include "tree.h"

namespace cotan::python {
namespace {

using Path = std::filesystem::path;
using Metadata = std::map<std::string, std::string>;

Arrays leaves_of(nb::handle tree) {
  Arrays arrays;
  const Structure structure(tree, arrays);
  return arrays;
}

nb::typed<nb::object, nb::str> html(const char* function, nb::handle self) {
  return from_package("cotan._display", function)(self);
}

void bind_program(nb::module_& core) {
  nb::class_<ArrayType>(core, "ArrayType", "The element type and the shape of an input or an output.")
      .def_ro("dtype", &ArrayType::dtype)
      .def_ro("shape", &ArrayType::shape)
      .def("__repr__", [](const ArrayType& type) { return to_string(type); });
  nb::class_<Program> program(core, "Program",
                              "A traced function from a flat list of arrays of fixed types to another.");
  program.def_prop_ro("input_types", &Program::input_types)
      .def_prop_ro("output_types", &Program::output_types)
      .def(
          "__call__",
          [](const Program& self, const nb::args& args) {
            const Arrays inputs = leaves_of(args);
            const Computing computing;
            return self(inputs);
          },
          "Runs on the leaves of the arguments: by the interpreter, or as part of an outer transform.")
      .def("__repr__", [](const Program& self) { return to_string(self); })
      .def("_repr_html_", [](nb::handle self) { return html("program_html", self); });
  define(program, "to_dot", to_dot, "The graph in Graphviz's language.");
  define(core, "trace", [](const detail::FlatFunction& f, const Arrays& examples) { return Program(f, examples); });
  define(
      core, "with_gradients",
      [](const Program& self, const std::vector<int>& argnums) { return with_gradients(self, argnums); }, "program"_a,
      "argnums"_a = 0, "The program that gives the one scalar result, and then its gradients by those inputs.");
}

void run_into(const Executable& self, nb::handle inputs, const AnySequence& outputs) {
  const Arrays read = leaves_of(inputs);
  Arrays written;
  for (const nb::handle output : outputs) {
    // Python's Arrays are immutable, and share their elements freely.
    std::optional<Array> x = nb::isinstance<Array>(output) ? none : as_array(output, Use::write);
    if (!x) throw Error("run: an output must be a writable array of another library, such as NumPy's");
    written.push_back(*std::move(x));
  }
  const Computing computing;
  self.run(read, written);
}

void bind_executable(nb::module_& core) {
  nb::class_<CompileOptions>(core, "CompileOptions")
      .def(nb::init<std::string, int, std::string, Numerics, bool, bool, bool, bool>(), nb::kw_only(),
           "backend"_a = "cpu", "threads"_a = 0, "cpu"_a = "", "numerics"_a = "exact", "use_cache"_a = true,
           "use_blas"_a = true, "allow_tf32"_a = false, "fuse_loops"_a = true);
  nb::class_<KernelInfo>(core, "KernelInfo", "One kernel of a plan.")
      .def_ro("summary", &KernelInfo::summary)
      .def_ro("bytes_read", &KernelInfo::bytes_read)
      .def_ro("bytes_written", &KernelInfo::bytes_written)
      .def_ro("live_bytes", &KernelInfo::live_bytes, "Of the arena, while it runs.");
  nb::class_<Executable> executable(core, "Executable",
                                    "A compiled program. Any number of threads may call it at once.");
  executable
      .def(
          "__call__",
          [](const Executable& self, const nb::args& args) {
            const Arrays inputs = leaves_of(args);
            const Computing computing;
            return self(inputs);
          },
          "Runs on the leaves of the arguments, and returns the list of its outputs.")
      .def("run", run_into, "inputs"_a, "outputs"_a,
           "Overwrites `outputs`, which are writable arrays of another library. One may be an input too.")
      .def_prop_ro("arena_bytes", &Executable::arena_bytes, "Of the workspace that one call needs.")
      .def_prop_ro("kernels", kernels, "Those of the plan, in order.")
      .def("graph", &Executable::graph, "The program as text.")
      .def("_repr_html_", [](nb::handle self) { return html("plan_html", self); });
  for (const auto& [name, stage, doc] :
       {std::tuple("plan", &Executable::plan, "The kernels and their memory, as text."),
        {"loops", &Executable::loops, "The loops of each kernel."},
        {"llvm", &Executable::llvm, "The LLVM IR."},
        {"assembly", &Executable::assembly, "The machine code."},
        {"source", &Executable::source, "The source of a GPU's kernels."}}) {
    define(executable, name, [stage = stage](const Executable& self) { return (self.*stage)(Where()); }, doc);
  }
  define(core, "compile",
         [](const Program& program, const CompileOptions& options) { return compile(program, options); });
}

void bind_backends(nb::module_& core) {
  nb::class_<Coverage>(core, "Coverage", "How a backend serves one kind of computation at one precision.")
      .def_ro("formula", &Coverage::formula)
      .def_ro("precision", &Coverage::precision)
      .def_ro("fidelity", &Coverage::fidelity);
  nb::class_<BackendInfo>(core, "BackendInfo", "A row of the table by which programs are routed.")
      .def_ro("name", &BackendInfo::name)
      .def_ro("kind", &BackendInfo::kind)
      .def_ro("status", &BackendInfo::status, "'ready', or why it cannot run here.")
      .def_ro("coverage", &BackendInfo::coverage)
      .def_ro("device", &BackendInfo::device)
      .def("__repr__", [](const BackendInfo& self) { return self.name + ": " + self.status; });
  define(core, "backends", backends, "Each backend, whether it can run here, and what it serves.");
}

void bind_export(nb::module_& core) {
  define(
      core, "from_stablehlo", [](std::string_view text, const std::string& name) { return from_stablehlo(text, name); },
      "text"_a, "name"_a = "<text>", "The function `main` of a module. Errors in it begin with `name`.");
  define(core, "to_stablehlo", to_stablehlo, "program"_a, "A module that, read back, gives the same bits.");
  define(
      core, "load_stablehlo", [](const Path& path) { return load_stablehlo(path); }, "path"_a,
      "`from_stablehlo` on a file.");
  define(
      core, "save_stablehlo", [](const Path& path, const Program& program) { save_stablehlo(path, program); }, "path"_a,
      "program"_a, "`to_stablehlo` into a file.");
  define(
      core, "save_object",
      [](const Path& path, const Program& program, std::string name, std::string target, std::string cpu,
         Numerics numerics) {
        save_object(path, program, {std::move(name), std::move(target), std::move(cpu), numerics});
      },
      "path"_a, "program"_a, nb::kw_only(), "name"_a = ObjectOptions().name, "target"_a = "", "cpu"_a = "",
      "numerics"_a = "exact", "Writes an object file with one C function, and its header beside it.");
  define(
      core, "save_gpu_source",
      [](const Path& path, const Program& program, std::string language, std::string target, std::string name,
         Numerics numerics, bool allow_tf32) {
        save_gpu_source(path, program, {std::move(language), std::move(target), std::move(name), numerics, allow_tf32});
      },
      "path"_a, "program"_a, nb::kw_only(), "language"_a = "cuda", "target"_a = "", "name"_a = GpuSourceOptions().name,
      "numerics"_a = "exact", "allow_tf32"_a = false, "Writes the kernels' source, and their launch plan beside it.");
}

void bind_files(nb::module_& core) {
  define(core, "load_npy", [](const Path& path) { return load_npy(path); }, "path"_a, "NumPy's file of one array.");
  define(
      core, "save_npy", [](const Path& path, const Array& x) { save_npy(path, x); }, "path"_a, "x"_a,
      "Writes NumPy's file of one array.");
  define(
      core, "load_npz", [](const Path& path) { return load_npz(path); }, "path"_a, "NumPy's archive of named arrays.");
  define(
      core, "save_npz",
      [](const Path& path, const NamedArrays& arrays, bool compress) {
        save_npz(path, arrays, compress ? Compression::deflate : Compression::none);
      },
      "path"_a, "arrays"_a, nb::kw_only(), "compress"_a = false, "Writes NumPy's archive of named arrays.");
  define(
      core, "load_safetensors",
      [](const Path& path) {
        auto [arrays, metadata] = load_safetensors(path);
        return std::pair(std::move(arrays), std::move(metadata));
      },
      "path"_a, "The arrays, which map the file, and the metadata.");
  define(
      core, "save_safetensors",
      [](const Path& path, const NamedArrays& arrays, const std::optional<Metadata>& metadata) {
        save_safetensors(path, arrays, metadata.value_or(Metadata()));
      },
      "path"_a, "arrays"_a, "metadata"_a = nb::none(), "Writes a safetensors file.");
}

int run_command(const std::vector<nb::bytes>& arguments) {
  std::vector<const char*> words;
  for (const nb::bytes& word : arguments) words.push_back(word.c_str());
  return command::run_command(static_cast<int>(words.size()), words.data());
}

}  // namespace

void bind_programs(nb::module_& core) {
  bind_program(core);
  bind_executable(core);
  bind_backends(core);
  bind_export(core);
  bind_files(core);
  core.def("run_command", run_command);
}

}  // namespace cotan::python
