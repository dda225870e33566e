#include "ops/linear.h"

#include "base/complex.h"
#include "ops/tangent.h"

namespace cotan::ir {

Tangents LinearPrimitive::jvp(Primals& p, std::span<const Tangent> tangents) const {
  Values operands = p.operands;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (is_inexact(operands[i].dtype())) operands[i] = instantiate(tangents[i], operands[i]);
  }
  return {Tangent(apply(operands))};
}

}  // namespace cotan::ir
