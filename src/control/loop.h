// Building a scan while its body is built, so that no rule has to count operands.
#pragma once

#include "graph/builder.h"

namespace cotan::ir {

class Loop {
 public:
  Loop(Builder& outer, int64_t length, bool reverse) : outer_(outer), length_(length), reverse_(reverse) {}

  Builder& body() { return body_; }

  // Each takes a value outside the loop and returns what the body sees of it. They may be called in any order.
  Value constant(Value value);
  Value carry(Value initial);
  Value slice(Value xs);

  struct Results {
    Values carries;
    Values ys;
  };

  /// Appends the loop, given the body's next value for each carry, in the order they were made, and the values to
  /// stack. The scan is lean: invariant work goes before it, a carry that never changes becomes a constant, and a y
  /// that is invariant, a slice of an x or a repeat of another y is not stored.
  Results finish(std::span<const Value> next, std::span<const Value> ys);

 private:
  /// The operands of one kind: each outside the loop, and as the body's input.
  struct Group {
    Values outer;
    Values inner;

    Value add(Value outside, Value inside);
  };

  Values emit(const Group& carries, const Values& next, const Values& ys);

  Builder& outer_;
  int64_t length_;
  bool reverse_;
  Builder body_;
  Group constants_;
  Group carries_;
  Group slices_;
};

}  // namespace cotan::ir
