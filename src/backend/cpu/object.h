// A program compiled ahead of time: an object with one C function, and its header.
#pragma once

#include <string>

#include "backend/cpu/machine.h"
#include "graph/graph.h"

namespace cotan::cpu {

struct ObjectFiles {
  std::string object;
  std::string header;
};

/// For row-major arrays and one thread. Throws Error if `name` is no C identifier, or the program prints.
ObjectFiles compile_object(const ir::Graph& graph, const std::string& name, const Machine& machine, bool fast);

}  // namespace cotan::cpu
