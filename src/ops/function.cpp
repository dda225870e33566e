#include "ops/function.h"

#include "ops/support.h"

namespace cotan::ir {

Types ElementwiseComposite::infer(std::span<const Type> operands) const {
  require_at_least(*this, operands, 1);
  require_same_types(*this, operands);
  if (!is_float(operands[0].dtype)) fail("{}: takes floats, not {}", name(), to_string(operands));
  return {operands[0]};
}

Batches ElementwiseComposite::batch(std::span<const Batch> operands, int64_t size) const {
  return {{apply(with_batch_axis(operands, size)), true}};
}

}  // namespace cotan::ir
