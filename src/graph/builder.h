// Building a graph one op at a time.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace cotan::ir {

class Builder;

/// A value of a graph under construction.
struct Value {
  Builder* builder = nullptr;
  ValueId id = -1;

  /// Stays valid while the builder lives.
  const Type& type() const;
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  int rank() const { return type().rank(); }
  /// Whether both name the same value. The elementwise comparison is `equal`.
  bool operator==(const Value&) const = default;
};
using Values = std::vector<Value>;

std::vector<Type> types_of(std::span<const Value> values);

class Builder {
 public:
  Builder() = default;
  // Values point at their builder, so it stays where it is.
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  /// One new input for each type.
  Values inputs(std::span<const Type> types);
  Value input(Type type);
  /// Appends a node. Throws Error if the op refuses the operands' types.
  Values add(OpPtr op, std::span<const Value> operands);
  /// Appends the nodes of `graph`, applied to `arguments`, and returns its outputs.
  Values inline_graph(const Graph& graph, std::span<const Value> arguments);
  /// The node that defines `value`, or null for an input. Stays valid while the builder lives.
  const Node* producer(Value value) const;
  /// The graph that computes `outputs`, without dead nodes.
  Graph finish(std::span<const Value> outputs) const;

 private:
  friend struct Value;
  struct Definition {
    Type type;
    const Node* producer;
  };

  Value define(Type type, const Node* producer);
  std::vector<ValueId> ids_of(std::span<const Value> values) const;

  std::deque<Definition> values_;
  std::deque<Node> nodes_;
  std::vector<ValueId> inputs_;
};

}  // namespace cotan::ir
