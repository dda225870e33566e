// Programs compiled ahead of time, for C. The object needs no Cotan, LLVM, threads or heap.
#pragma once

#include <cotan/program.h>

namespace cotan {

struct ObjectOptions {
  std::string name = "cotan_program";  ///< Of the C function.
  std::string target = {};             ///< A triple that begins with x86_64, aarch64 or arm64. Empty: this machine's.
  /// For x86-64, a level as in CompileOptions, by default "x86-64-v3". For AArch64, a name such as "cortex-a53", by
  /// default "generic".
  std::string cpu = {};
  Numerics numerics = Numerics::Exact;  ///< Under Fast too, an object calls no BLAS.
};

struct ObjectCode {
  std::string object;  ///< The bytes of a relocatable file.
  std::string header;  ///< Declares the function, and the size of the workspace that its caller provides.
};

/// The function takes a pointer for each input and output, all row-major. Under Exact it gives the interpreter's bits.
ObjectCode to_object(const Program& program, const ObjectOptions& options = {}, Where where = Where::current());

/// Writes the object to `path`, and the header beside it, with the extension .h.
void save_object(const std::string& path, const Program& program, const ObjectOptions& options = {},
                 Where where = Where::current());

}  // namespace cotan
