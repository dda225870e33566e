// A graph in Graphviz's language.
#pragma once

#include <string>

#include "graph/graph.h"

namespace cotan::ir {

/// A box for each node and an edge for each use. A region is a cluster, joined to its node by a dashed line.
std::string to_dot(const Graph& graph);

}  // namespace cotan::ir
