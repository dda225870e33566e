// The base of the primitives that only move or add up floats.
#pragma once

#include "graph/op.h"

namespace cotan::ir {

/// A primitive that is linear in its float operands taken together. Its derivative is itself.
class LinearPrimitive : public Primitive {
 public:
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const final;
};

}  // namespace cotan::ir
