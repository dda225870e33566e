// Programs, which are traced functions, and executables, which are compiled programs.
#pragma once

#include <cotan/tree.h>

#include <memory_resource>

namespace cotan {
namespace detail {
struct ProgramData;
class ExecutableData;
}  // namespace detail

struct ArrayType {
  DType dtype;
  Shape shape;

  bool operator==(const ArrayType&) const = default;
};
/// "f32[2,3]"
std::string to_string(const ArrayType& type);

/// A function from a flat list of arrays of fixed types to another. It is immutable, and copies are cheap.
class Program {
 public:
  /// Records what `f` does to arrays with the types and strides of `examples`.
  Program(const detail::FlatFunction& f, const Arrays& examples, Where where = Where::current());

  std::vector<ArrayType> input_types() const;
  std::vector<ArrayType> output_types() const;
  /// Calls it as any array function: eagerly on the interpreter, or under a transform, which goes through it.
  Arrays operator()(const Arrays& inputs, Where where = Where::current()) const;

 private:
  friend struct detail::Access;
  friend struct detail::ProgramData;
  explicit Program(std::shared_ptr<const detail::ProgramData> data) : data_(std::move(data)) {}

  std::shared_ptr<const detail::ProgramData> data_;
};

std::string to_string(const Program& program);
std::ostream& operator<<(std::ostream& stream, const Program& program);

namespace detail {

/// An argument that makes its line known to a function whose other parameters are a pack.
struct FirstArgument {
  template <class Tree>
  FirstArgument(const Tree& tree, Where where = Where::current()) : arrays(leaves(tree)), where(where) {}
  FirstArgument(std::initializer_list<Array> list, Where where = Where::current()) : arrays(list), where(where) {}

  Arrays arrays;
  Where where;
};

}  // namespace detail

/// The program of `f` on arguments like `args`. Its inputs are their leaves, and its outputs are the result's leaves.
/// Concrete arrays that `f` captures are copied into it.
template <class F, class... Args>
Program trace(const F& f, const Args&... args) {
  const auto arguments = detail::lift(args...);
  detail::Flattened flat(f, arguments);
  return {flat.function(), leaves(arguments), Where()};
}

enum class Numerics : std::uint8_t {
  Exact,  ///< The interpreter's bits, whatever the backend, processor and thread count.
  Fast,   ///< Products may be fused into FMAs and sums reordered, within the envelope of docs/numerics.md.
};

struct CompileOptions {
  /// "cpu", "interpreter", or a GPU's: "cuda", "hip" or "opencl", with ":1" for a second device. Under Fast, "blas",
  /// "cublas" or "hipblas" serves every product that it can, and cpu, cuda or hip the rest.
  std::string backend = "cpu";
  int threads = 0;       ///< 0: COTAN_NUM_THREADS, else OMP_NUM_THREADS, else the process's CPU affinity.
  std::string cpu = {};  ///< A level from "x86-64" to "x86-64-v4"; "x86-64-v3" is AVX2. Empty: the host.
  Numerics numerics = Numerics::Exact;
  bool use_cache = true;  ///< Whether machine code is kept on disk, and looked for there.
  bool use_blas = true;   ///< Whether, under Fast, a backend offers its large products to its BLAS.
  /// Whether, under Fast, a GPU may round the factors of an f32 product to 11 bits, for its matrix unit.
  bool allow_tf32 = false;
  /// Whether a GPU may run a whole loop in one launch. A GPU that drives a display may kill a launch that takes
  /// seconds.
  bool fuse_loops = true;
};

/// A compiled program. Copies share the code, and any number of threads may call it at once.
///
/// Inputs must have the types that were traced. Given other strides, of inputs or of outputs, it compiles and keeps
/// a variant for them.
class Executable {
 public:
  /// Runs on the leaves of the arguments, and returns the outputs in new arrays, which stay on any GPU.
  template <class... Trees>
  Arrays operator()(const detail::FirstArgument& first, const Trees&... rest) const {
    return call(leaves(first.arrays, rest...), first.where);
  }
  Arrays operator()(Where where = Where::current()) const { return call({}, where); }

  /// Overwrites `outputs`, allocating nothing. They must be writable, may have any strides, and share no element with
  /// themselves or another array here, except that an output may be the very array of one input, which is then updated
  /// in place wherever that is safe.
  void run(std::span<const Array> inputs, std::span<const Array> outputs, Where where = Where::current()) const;
  /// The same, with a workspace that comes from `memory` in at most one allocation and returns to it before the call
  /// ends. The interpreter has no workspace, and uses the heap. Under cuda and hip, the GPU must be able to reach it.
  void run(std::span<const Array> inputs, std::span<const Array> outputs, std::pmr::memory_resource& memory,
           Where where = Where::current()) const;
  /// Arrays for `run` to write to, where the program runs, with unspecified contents.
  Arrays allocate_outputs() const;

  /// The stages of compilation, as text. A backend that lacks a stage throws Error.
  std::string graph() const;
  std::string plan(Where where = Where::current()) const;
  std::string loops(Where where = Where::current()) const;
  std::string llvm(Where where = Where::current()) const;
  std::string assembly(Where where = Where::current()) const;
  std::string source(Where where = Where::current()) const;  ///< Of a GPU's kernels.
  /// Bytes of workspace that one call needs, on inputs like those traced and row-major outputs.
  std::int64_t arena_bytes() const;

 private:
  friend struct detail::Access;
  friend Executable compile(const Program& program, const CompileOptions& options, Where where);
  explicit Executable(std::shared_ptr<const detail::ExecutableData> data) : data_(std::move(data)) {}
  Arrays call(const Arrays& inputs, Where where) const;

  std::shared_ptr<const detail::ExecutableData> data_;
};

/// Throws Error, saying why, if the backend is unknown or cannot run here.
Executable compile(const Program& program, const CompileOptions& options = {}, Where where = Where::current());

}  // namespace cotan
