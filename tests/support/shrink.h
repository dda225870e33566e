// Making a failing program small enough to read.
#pragma once

#include "support/random_program.h"

namespace cotan::test {

/// A part of `program` that still `fails`, and from which no output or top-level node can be taken. What a node
/// computed becomes an input, so the rest meets the same values.
RandomProgram shrink(RandomProgram program, const std::function<bool(const RandomProgram&)>& fails);

}  // namespace cotan::test
