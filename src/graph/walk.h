// Running a graph forwards over things that stand for its values.
#pragma once

#include <span>
#include <vector>

#include "base/check.h"
#include "base/lists.h"
#include "graph/graph.h"

namespace cotan::ir {

/// Stores each item at the position in `table` that `ids` gives it.
template <class Table, class List>
void assign(Table& table, const std::vector<ValueId>& ids, const List& items) {
  ensure(ids.size() == items.size(), "the wrong number of values");
  for (std::size_t i = 0; i < ids.size(); ++i) table[ids[i]] = items[i];
}

/// Calls `step(node, operands)` for the results of each node in turn, and returns what stands for the outputs.
template <class List, class Step>
VectorOf<List> walk(const Graph& graph, const List& inputs, Step step) {
  VectorOf<List> table(graph.types.size());
  assign(table, graph.inputs, inputs);
  for (const Node& node : graph.nodes) assign(table, node.results, step(node, picked(table, node.operands)));
  return picked(table, graph.outputs);
}

}  // namespace cotan::ir
