// Differentiating a program whose arguments are known only at run time, such as one read from a file.
#pragma once

#include <cotan/program.h>

namespace cotan {

/// For a program with one float scalar result: the program that gives that result, and then its gradient by each of the
/// inputs `argnums`.
Program with_gradients(const Program& program, const std::vector<int>& argnums, Where where = Where::current());

}  // namespace cotan
