// Looking inside: a drawing of a program, where its time goes, and what each backend serves.
#pragma once

#include <cotan/program.h>

namespace cotan {

/// The program's graph in Graphviz's language, with each region as a cluster.
std::string to_dot(const Program& program);

/// One kernel of `Executable::plan`.
struct KernelInfo {
  std::string summary;  ///< What it fuses, such as "1 contraction, 2 maps".
  std::int64_t bytes_read = 0;
  std::int64_t bytes_written = 0;
  /// Of the arena: what it uses, and what earlier kernels have left there for later ones. Its own parts may take turns.
  std::int64_t live_bytes = 0;
};

/// In order. It is empty for the interpreter.
std::vector<KernelInfo> kernels(const Executable& executable);

struct KernelTime {
  std::string summary;  ///< What it fuses, such as "1 contraction, 2 maps".
  std::int64_t bytes_moved = 0;
  double seconds = 0;  ///< The mean for one call of the program.
};

/// The kernels of `Executable::plan`, in order. It compiles the program with a clock between them, and calls that once
/// to warm up and then `runs` times.
std::vector<KernelTime> time_kernels(const Program& program, const Arrays& inputs, int runs = 10,
                                     const CompileOptions& options = {}, Where where = Where::current());

enum class Fidelity : std::uint8_t {
  absent,
  envelope,       ///< Within a stated error of the interpreter.
  bit_identical,  ///< The interpreter's bits.
};

/// How a backend serves one kind of computation, such as "contraction", at one precision, such as "bf16".
struct Coverage {
  std::string formula;
  std::string precision;
  Fidelity fidelity = Fidelity::absent;
};

struct BackendInfo {
  std::string name;
  std::string kind;                ///< "reference", "compiled", "offered" or "translated".
  std::string status;              ///< "ready", or why it cannot run here.
  std::vector<Coverage> coverage;  ///< Each precision of each formula, less what its device cannot do.
  std::string device = {};         ///< For a GPU that is ready: its name, its versions, and what it lacks for Exact.
};

/// The table by which `compile` routes.
std::vector<BackendInfo> backends();

/// Who serves one part of a compiled program.
struct Route {
  std::string formula;
  std::string precision;
  std::string backend;
  Fidelity fidelity = Fidelity::absent;  ///< What is promised of this part, under the numerics that were chosen.
  std::string what;                      ///< "3 ops", or for a product that was offered, "f32[8,4] x f32[4,2]".
  std::string fallback;                  ///< Why the backend that it was offered to declined, if one did.
};

/// A route for each product that was offered to another backend, then one for each formula and precision of the rest.
/// Like `Executable::plan`, it describes a call on inputs like those traced and row-major outputs.
std::vector<Route> routes(const Executable& executable);

/// For each output, an f64 array of how far each element, or each part of a complex one, may lie under Fast from its
/// Exact value. It is an estimate: the interpreter runs several times, with each op's result moved within that op's
/// envelope. It is infinite where such a run makes a finite element infinite or NaN, or the reverse.
Arrays estimate_envelope(const Program& program, const Arrays& inputs, Where where = Where::current());

}  // namespace cotan
