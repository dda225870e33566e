#include "ops/source.h"

#include "base/complex.h"
#include "base/element.h"
#include "ops/support.h"
#include "ops/view.h"

namespace cotan::ir {
namespace {

/// The rank-0 tensor of `dtype` whose value, or real part, is `value`.
Tensor element_tensor(DType dtype, Scalar value) {
  if (!is_complex(dtype)) return Tensor::of(value);
  Tensor z = Tensor::allocate({dtype, {}});
  copy_elements(Tensor::of(value), part_of(z, Part::real));
  copy_elements(Tensor::of({value.dtype}), part_of(z, Part::imag));
  return z;
}

}  // namespace

Tangents Source::jvp(Primals& /*p*/, std::span<const Tangent> /*tangents*/) const {
  bug("a source has no operand with a tangent");
}

Batches Source::batch(std::span<const Batch> /*operands*/, int64_t /*size*/) const {
  bug("a source has no batched operand");
}

std::string Constant::attributes() const {
  constexpr int64_t kShown = 8;
  const int64_t size = value.type.size();
  if (value.type.rank() == 0) return element_text(value, 0);
  const auto element = [this](int position) { return element_text(value, position); };
  return fmt::format("[{}{}]", listed(range(0, std::min(size, kShown)), ", ", element), size > kShown ? ", ..." : "");
}

bool Constant::equals(const Op& other) const {
  const auto* that = other.as<Constant>();
  return that != nullptr && that->value.type == value.type &&
         std::equal(value.data, value.data + value.type.bytes(), that->value.data);
}

Types Constant::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 0);
  return {value.type};
}

Tensors Constant::evaluate(std::span<const Tensor> /*operands*/) const { return {value}; }

std::string Iota::attributes() const { return fmt::format("type={} axis={}", to_string(type), axis); }

Types Iota::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 0);
  require_axes(*this, {axis}, type);
  if (type.dtype == boolean || is_complex(type.dtype)) fail("iota: is not defined for {}", to_string(type));
  return {type};
}

Tensors Iota::evaluate(std::span<const Tensor> /*operands*/) const {
  const Tensor line = Tensor::allocate({type.dtype, {type.shape[axis]}});
  dispatch(type.dtype, [&]<class T>(T) {
    for (int64_t i = 0; i < type.shape[axis]; ++i) line.elements<T>()[i] = convert_element<T>(i);
  });
  return Broadcast(type.shape, {axis}).evaluate(std::array{line});
}

Types Uninitialized::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 0);
  return {type};
}

Tensors Uninitialized::evaluate(std::span<const Tensor> /*operands*/) const {
  return Broadcast(type.shape, {}).evaluate(std::array{element_tensor(type.dtype, {part_type(type.dtype)})});
}

Value uninitialized(Builder& builder, Type type) {
  return builder.add(std::make_shared<Uninitialized>(std::move(type)), {}).front();
}

Value constant(Builder& builder, Tensor value) {
  if (value.owner == nullptr || !value.is_row_major()) value = value.copy();
  value.strides = row_major_strides(value.type.shape);
  return builder.add(std::make_shared<Constant>(std::move(value)), {}).front();
}

Value full(Builder& builder, Type type, Scalar value) {
  if (value.dtype != part_type(type.dtype))
    fail("full: cannot fill {} with a {}", to_string(type), name_of(value.dtype));
  const Value element = constant(builder, element_tensor(type.dtype, value));
  return broadcast(element, std::move(type.shape), {});
}

Value full_like(Value like, double value) {
  return full(*like.builder, like.type(), Scalar::from_double(like.dtype(), value));
}

Value zeros(Builder& builder, Type type) {
  const Scalar zero{part_type(type.dtype)};
  return full(builder, std::move(type), zero);
}

Value iota(Builder& builder, Type type, int axis) {
  if (is_complex(type.dtype)) return convert(iota(builder, {part_type(type.dtype), type.shape}, axis), type.dtype);
  return builder.add(std::make_shared<Iota>(std::move(type), axis), {}).front();
}

std::optional<Scalar> splat_of(Value x) {
  const Node* node = x.builder->producer(x);
  while (node != nullptr && node->op->as<Broadcast>() != nullptr) {
    node = x.builder->producer({x.builder, node->operands[0]});
  }
  const auto* source = node != nullptr ? node->op->as<Constant>() : nullptr;
  if (source == nullptr || source->value.type.size() != 1 || is_complex(x.dtype())) return std::nullopt;
  return source->value.at(0);
}

}  // namespace cotan::ir
