// GradBench's protocol: a JSON message on each line of input, and its answer on a line of output.
#pragma once

#include <cotan/program.h>

#include <iosfwd>

namespace gradbench {

/// Answers until the input ends. A message that fails gets `success: false` and an `error`, and the next is read.
void serve(std::istream& messages, std::ostream& answers, const cotan::CompileOptions& options);

}  // namespace gradbench
