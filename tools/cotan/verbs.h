// One function for each of the command's verbs. They throw Error to refuse.
#pragma once

#include "options.h"

namespace command {

void run(const Options& options);
/// Throws InternalError if a backend disagrees with the interpreter.
void check(const Options& options);
void bench(const Options& options);
void show(const Options& options);
void emit(const Options& options);
void einsum(const Options& options);
void backends();

}  // namespace command
