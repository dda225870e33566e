// Graphs from and to StableHLO text.
#pragma once

#include <string>
#include <string_view>

#include "graph/graph.h"

namespace cotan::stablehlo {

/// The function `main` of a module, or its only public one. An Error begins with `name`, a line and a column.
ir::Graph import_graph(std::string_view text, std::string_view name);
/// A module whose `main` imports as a graph with the same bits.
std::string export_graph(const ir::Graph& graph);

}  // namespace cotan::stablehlo
