#include "ops/barrier.h"

#include "ops/support.h"

namespace cotan::ir {

void Barrier::transpose(Transposition& t) const {
  for (int i = 0; i < t.operand_count(); ++i) {
    if (const Tangent cotangent = t.cotangents()[i].tangent; !cotangent.is_zero()) t.add(i, cotangent.value());
  }
}

Batches Barrier::batch(std::span<const Batch> operands, int64_t /*size*/) const {
  return mapped(operands, [](Batch x) { return Batch{barrier(x.value), x.batched}; });
}

Value barrier(Value x) { return emit<Barrier>(std::array{x}); }

}  // namespace cotan::ir
