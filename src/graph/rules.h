// What an op's derivative and batching rules receive and return.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "graph/builder.h"

namespace cotan::ir {

/// A tangent or cotangent: a value, or a zero that takes no node. Its arithmetic is in ops/tangent.h.
class Tangent {
 public:
  Tangent() = default;
  explicit Tangent(Value value) : value_(value) {}

  bool is_zero() const { return value_.builder == nullptr; }
  /// Only for a tangent that is not zero.
  Value value() const { return value_; }

 private:
  Value value_;
};
using Tangents = std::vector<Tangent>;

/// The point at which a jvp rule differentiates its op.
struct Primals {
  Values operands;
  Values results;

  Value operator[](int operand) const { return operands[operand]; }
  Value result() const { return results.front(); }
};

struct Cotangent {
  Tangent tangent;
  /// Whether a select may have zeroed some elements. Those must stay zero when they meet an infinity or a NaN.
  bool masked = false;
};

/// One node of a linear graph, as its transpose rule sees it. Each operand is either linear or known.
class Transposition {
 public:
  virtual ~Transposition() = default;

  virtual int operand_count() const = 0;
  virtual const Type& type(int operand) const = 0;
  virtual bool is_linear(int operand) const = 0;
  virtual Value known(int operand) const = 0;
  /// Of each result. At least one is not zero.
  virtual std::span<const Cotangent> cotangents() const = 0;
  /// Of the only result.
  Value cotangent() const { return cotangents().front().tangent.value(); }

  /// Adds to an operand's running cotangent. What a known operand is given is dropped, here and below.
  virtual void add(int operand, Value contribution) = 0;
  /// The same for a contribution to a few elements: `update` maps the running cotangent to the new one.
  virtual void add_in_place(int operand, std::function<Value(Value running)> update) = 0;
  /// Removes and returns an operand's running cotangent, for a loop that goes on adding to it.
  virtual Cotangent take(int operand) = 0;

  /// Whether contributions count as masked. It starts as true if any of the cotangents is.
  bool masked = false;
};

/// A value under vmap. If it differs between lanes, it has a new leading axis.
struct Batch {
  Value value;
  bool batched = false;
};
using Batches = std::vector<Batch>;

/// A value under partial evaluation.
struct Staged {
  Value value;
  bool unknown = false;
};
using Stages = std::vector<Staged>;

/// A smaller op that stands in for one whose results are not all used.
struct Pruned {
  OpPtr op;
  Mask operands;  ///< Those that it still takes.
  Mask results;   ///< Those that it still gives.
};

}  // namespace cotan::ir
