// The immutable typed graph: nodes in topological order, over values named by index.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/type.h"

namespace cotan::ir {

class Op;
using OpPtr = std::shared_ptr<const Op>;
using ValueId = int;
/// One flag for each input, output, operand, result or value.
using Mask = std::vector<bool>;

struct Node {
  OpPtr op;
  std::vector<ValueId> operands;
  std::vector<ValueId> results;
};

/// A closed function: whatever a region captures is one of its inputs.
struct Graph {
  std::vector<Type> types;  ///< By ValueId.
  std::vector<ValueId> inputs;
  std::vector<Node> nodes;
  std::vector<ValueId> outputs;
};
using GraphPtr = std::shared_ptr<const Graph>;
inline GraphPtr to_region(Graph graph) { return std::make_shared<const Graph>(std::move(graph)); }

std::vector<Type> types_of(const Graph& graph, const std::vector<ValueId>& values);
/// Throws Error unless `given` are the types of the graph's inputs.
void require_inputs(const Graph& graph, std::span<const Type> given);
/// `graph` without the nodes, and the parts of loops, that no output or effect needs. The inputs all stay; values are
/// renumbered.
Graph remove_dead_nodes(Graph graph);
/// By ValueId, whether a node reads the value or the graph returns it.
Mask used_values(const Graph& graph);
/// Throws InternalError unless every value is defined once, before its uses, with the type that its op gives.
void verify(const Graph& graph);
std::string to_string(const Graph& graph);
using cotan::to_string;

}  // namespace cotan::ir
