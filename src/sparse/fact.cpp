#include "sparse/fact.h"

#include <cstring>

#include "ops/elementwise.h"
#include "ops/support.h"

namespace cotan::sparse {
namespace {

/// `x` with one slice left along each axis over which it repeats.
Tensor without_repeats(const Tensor& x) {
  Shape shape = x.type.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (x.strides[axis] == 0) shape[axis] = std::min<int64_t>(shape[axis], 1);
  }
  return x.view(std::move(shape), x.strides);
}

/// Whether the layout alone shows that every element is `support`.
bool repeats(const Tensor& x, Support support) {
  for (int axis = 0; axis < x.type.rank(); ++axis) {
    if (x.type.shape[axis] == 0 || (x.type.shape[axis] > 1 && x.strides[axis] != 0)) return false;
  }
  return *x.elements<Support>() == support;
}

bool aliases(const Tensor& a, const Tensor& b) { return a.data == b.data && a.strides == b.strides; }

Tensor converted(const Tensor& x, DType dtype) {
  return ir::Elementwise(ir::Opcode::convert, dtype).evaluate(std::array{x}).front();
}

template <class Combine>
Tensor zip(const Tensor& a, const Tensor& b, Combine combine) {
  const Tensor left = a.row_major();
  const Tensor right = b.row_major();
  Tensor result = Tensor::allocate(a.type);
  std::ranges::transform(elements_of(left), elements_of(right), result.elements<Support>(), combine);
  return result;
}

}  // namespace

bool is_discrete(DType dtype) { return dtype == boolean || is_integer(dtype); }

bool Fact::is_discrete() const { return kind != Kind::supported && sparse::is_discrete(tensor.type.dtype); }

Premises premises_of(std::span<const Fact> facts) {
  Premises premises = 0;
  for (const Fact& fact : facts) premises |= fact.premises;
  return premises;
}

Fact opaque(Type type, Premises premises) {
  const bool seeded = (premises & kSeeded) != 0 && !is_discrete(type.dtype);
  return {Fact::Kind::opaque, {.type = std::move(type)}, seeded ? premises : 0};
}

Fact supported(Tensor supports, Premises premises) {
  if ((premises & kSeeded) == 0) {
    const Tensor distinct = without_repeats(supports).row_major();
    if (!contains(elements_of(distinct), kZero)) return opaque({f64, supports.type.shape});
  }
  return {Fact::Kind::supported, std::move(supports), premises};
}

Fact blurred(Fact fact) {
  if (!fact.is_known()) return fact;
  if (!is_float(fact.tensor.type.dtype)) return opaque(fact.tensor.type, fact.premises);
  static_assert(kZero == 0 && kData == 1);
  return supported(stretched(converted(converted(without_repeats(fact.tensor), boolean), i32), fact.shape()),
                   fact.premises);
}

Tensor supports_of(const Fact& fact) {
  if (fact.is_known()) return supports_of(blurred(fact));
  return fact.is_opaque() ? uniform(fact.shape(), kData) : fact.tensor;
}

Fact join(Supports& sets, const Fact& a, const Fact& b) {
  if (a.is_known() && b.is_known() && same_elements(a.tensor, b.tensor)) {
    return {a.kind, a.tensor, a.premises | b.premises};
  }
  const Fact x = blurred(a);
  const Fact y = blurred(b);
  if (x.is_opaque() && y.is_opaque()) return opaque(x.tensor.type, x.premises | y.premises);
  return supported(either(sets, supports_of(x), supports_of(y)), x.premises | y.premises);
}

bool same(const Fact& a, const Fact& b) {
  return a.kind == b.kind && a.premises == b.premises && (a.is_opaque() || same_elements(a.tensor, b.tensor));
}

Tensor uniform(const Shape& shape, Support support) {
  return Tensor::of(Scalar::from_int(i32, support)).view(shape, Strides(shape.size(), 0));
}

Tensor stretched(const Tensor& x, const Shape& shape) {
  Strides strides = x.strides;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (x.type.shape[axis] != shape[axis]) strides[axis] = 0;
  }
  return x.view(shape, std::move(strides));
}

bool same_elements(const Tensor& a, const Tensor& b) {
  if (aliases(a, b) || a.type.size() == 0) return true;
  return std::memcmp(a.row_major().data, b.row_major().data, a.type.bytes()) == 0;
}

Tensor either(Supports& sets, const Tensor& a, const Tensor& b) {
  if (repeats(b, kZero) || aliases(a, b) || (repeats(a, kData) && repeats(b, kData))) return a;
  if (repeats(a, kZero)) return b;
  return zip(a, b, [&](Support x, Support y) { return sets.either(x, y); });
}

Tensor product(Supports& sets, const Tensor& a, const Tensor& b) {
  if (repeats(b, kData) || repeats(a, kZero)) return a;
  if (repeats(a, kData) || repeats(b, kZero)) return b;
  return zip(a, b, [&](Support x, Support y) { return sets.product(x, y); });
}

Tensor total(Supports& sets, const Tensor& x, const Axes& axes) {
  if (axes.empty()) return x;
  const Tensor rows = x.permuted(joined(ir::other_axes(x.type.rank(), axes), axes)).copy();
  const int64_t length = element_count(picked(x.type.shape, axes));
  Type type = x.type;
  for (const int axis : axes) type.shape[axis] = 1;
  Tensor result = Tensor::allocate(type);
  Support* row = rows.elements<Support>();
  for (Support& sum : elements_of(result)) {
    sum = sets.total({row, row + length});
    row += length;
  }
  return result;
}

Tensor owned(Tensor x) { return x.owner.use_count() == 1 && x.is_row_major() ? std::move(x) : x.copy(); }

std::span<Support> elements_of(const Tensor& row_major) {
  return {row_major.elements<Support>(), static_cast<std::size_t>(row_major.type.size())};
}

}  // namespace cotan::sparse
