#include "ops/complex.h"

#include "ops/half.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

void require_complex(const Op& op, std::span<const Type> operands) {
  require_same_types(op, operands);
  if (!is_complex(operands[0].dtype)) fail("{}: takes complex numbers, not {}", op.name(), to_string(operands));
}

Value take_part(Value z, Part part) {
  const Node* node = z.builder->producer(z);
  if (node == nullptr || node->op->as<MakeComplex>() == nullptr) return emit<TakePart>(std::array{z}, part);
  return {z.builder, node->operands[part == Part::real ? 0 : 1]};
}

}  // namespace

// MakeComplex

Types MakeComplex::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 2);
  require_same_types(*this, operands);
  if (!is_float(operands[0].dtype) || is_half(operands[0].dtype))
    fail("complex: takes f32 or f64, not {}", to_string(operands));
  return {{complex_type(operands[0].dtype), operands[0].shape}};
}

Tensors MakeComplex::evaluate(std::span<const Tensor> operands) const {
  const Tensor result = Tensor::allocate({complex_type(operands[0].type.dtype), operands[0].type.shape});
  copy_elements(operands[0], part_of(result, Part::real));
  copy_elements(operands[1], part_of(result, Part::imag));
  return {result};
}

void MakeComplex::transpose(Transposition& t) const {
  const auto [re, im] = parts_of(t.cotangent());
  t.add(0, re);
  t.add(1, im);
}

Batches MakeComplex::batch(std::span<const Batch> operands, int64_t size) const {
  return {{apply(with_batch_axis(operands, size)), true}};
}

Value make_complex(const Parts& parts) { return emit<MakeComplex>(std::array{widened(parts.re), widened(parts.im)}); }

// TakePart

Types TakePart::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 1);
  require_complex(*this, operands);
  return {{part_type(operands[0].dtype), operands[0].shape}};
}

Tensors TakePart::evaluate(std::span<const Tensor> operands) const { return {part_of(operands[0], part)}; }

void TakePart::transpose(Transposition& t) const {
  const Value zero = full_like(t.cotangent(), 0);
  t.add(0, make_complex(part == Part::real ? Parts{t.cotangent(), zero} : Parts{zero, t.cotangent()}));
}

Batches TakePart::batch(std::span<const Batch> operands, int64_t /*size*/) const {
  return {{take_part(operands[0].value, part), true}};
}

Value real_part(Value z) { return is_complex(z.dtype()) ? take_part(z, Part::real) : z; }
Value imag_part(Value z) { return is_complex(z.dtype()) ? take_part(z, Part::imag) : full_like(z, 0); }
Parts parts_of(Value z) { return {real_part(z), imag_part(z)}; }
Value conjugate(Value z) { return is_complex(z.dtype()) ? make_complex({real_part(z), -imag_part(z)}) : z; }

// ComplexComposite

Types ComplexComposite::infer(std::span<const Type> operands) const {
  require_at_least(*this, operands, 1);
  require_complex(*this, operands);
  return {operands[0]};
}

Batches ComplexComposite::batch(std::span<const Batch> operands, int64_t size) const {
  return {{apply(with_batch_axis(operands, size)), true}};
}

}  // namespace cotan::ir
