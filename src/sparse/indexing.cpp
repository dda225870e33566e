// How supports pass through the ops that take indices at run time.
#include "ops/dynamic_slice.h"
#include "ops/gather.h"
#include "ops/scatter.h"
#include "ops/support.h"
#include "sparse/rules.h"

namespace cotan::sparse {
namespace {

using namespace ir;

/// The indices of an op, with zeros in place of those that are not known.
struct Positions {
  Tensors indices;
  Axes unknown;  ///< The axes that those index.

  Positions(std::span<const Fact> facts, int axis) {
    for (const Fact& index : facts) {
      indices.push_back(index.is_known() ? index.tensor : uniform(index.shape(), 0));
      if (!index.is_known()) unknown.push_back(axis);
      ++axis;
    }
  }

  /// For a block, which has no choice along an axis that it fills.
  Positions(std::span<const Fact> starts, const Shape& block, const Shape& whole) : Positions(starts, 0) {
    std::erase_if(unknown, [&](int axis) { return block[axis] == whole[axis]; });
  }
};

Tensor take_supports(Fact& fact) { return owned(fact.is_opaque() ? supports_of(fact) : std::move(fact.tensor)); }

Tensor read(Supports& sets, const Primitive& op, const Tensor& x, const Positions& at) {
  return op.evaluate(prepended(stretched(total(sets, x, at.unknown), x.type.shape), at.indices)).front();
}

/// Adds `updates` to the row-major `x`.
void scatter(Supports& sets, const Tensor& x, const Tensor& updates, const Tensors& indices, int axis) {
  const Shape& shape = x.type.shape;
  const Strides strides = row_major_strides(shape);
  std::vector<int64_t> offsets(indices[0].type.size());
  for (int k = 0; k < std::ssize(indices); ++k) {
    for (int64_t j = 0; j < std::ssize(offsets); ++j) {
      offsets[j] += clamp_index(indices[k].at(j), shape[axis + k] - 1) * strides[axis + k];
    }
  }
  const int64_t outer = element_count(sublist(shape, axis));
  const int64_t inner = element_count(sublist(shape, axis + indices.size()));
  const Tensor terms = updates.row_major();
  const Support* term = terms.elements<Support>();
  const std::span<Support> sums = elements_of(x);
  for (int64_t start = 0; start < std::ssize(sums); start += outer) {
    for (const int64_t offset : offsets) {
      for (Support& sum : sums.subspan(start + offset, inner)) sum = sets.either(sum, *term++);
    }
  }
}

Tensor scattered(Supports& sets, Tensor x, const Tensor& updates, const Positions& at, int axis) {
  if (updates.type.size() == 0) return x;
  if (at.unknown.empty()) {
    scatter(sets, x, updates, at.indices, axis);
    return x;
  }
  Shape shape = x.type.shape;
  for (const int unknown : at.unknown) shape[unknown] = 1;
  const Tensor anywhere = uniform(shape, kZero).copy();
  scatter(sets, anywhere, updates, at.indices, axis);
  return either(sets, x, stretched(anywhere, x.type.shape));
}

Tensor updated(Supports& sets, const Primitive& op, Tensor x, Tensor block, const Positions& at) {
  if (!at.unknown.empty()) {
    Shape reach = block.type.shape;
    for (const int axis : at.unknown) reach[axis] = x.type.shape[axis];
    const Tensor kept = DynamicSlice(reach).evaluate(prepended(x, at.indices)).front();
    block = either(sets, kept, stretched(total(sets, block, at.unknown), reach)).copy();
  }
  op.update(joined(Tensors{x, block}, at.indices));
  return x;
}

}  // namespace

std::optional<Tensor> apply_indexing(Supports& sets, const Primitive& op, Facts& operands) {
  const auto from = [&](std::size_t first) { return std::span(operands).subspan(first); };
  if (const auto* gather = op.as<Gather>()) return read(sets, op, supports_of(operands[0]), {from(1), gather->axis});
  if (const auto* slice = op.as<DynamicSlice>()) {
    // A view would keep a later update from working in place.
    return read(sets, op, supports_of(operands[0]), {from(1), slice->shape, operands[0].shape()}).copy();
  }
  // What is replaced counts as still there, which is conservative.
  if (const auto* add = op.as<Scatter>()) {
    return scattered(sets, take_supports(operands[0]), supports_of(operands[1]), {from(2), add->axis}, add->axis);
  }
  if (op.as<DynamicUpdateSlice>() == nullptr) return std::nullopt;
  const Positions at(from(2), operands[1].shape(), operands[0].shape());
  return updated(sets, op, take_supports(operands[0]), supports_of(operands[1]), at);
}

}  // namespace cotan::sparse
