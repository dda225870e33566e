#include <cotan/elementwise.h>
#include <cotan/manipulation.h>
#include <cotan/products.h>

#include <algorithm>
#include <array>

#include "array/axes.h"
#include "array/promotion.h"
#include "array/sum_types.h"
#include "array/tracing.h"
#include "ops/contract.h"
#include "ops/ops.h"

namespace cotan {

using namespace detail;

namespace {

void require_equal(const Array& a, int a_axis, const Array& b, int b_axis) {
  if (a.shape(a_axis) == b.shape(b_axis)) return;
  refuse("cannot contract {} with {}: {} != {}", describe(a), describe(b), a.shape(a_axis), b.shape(b_axis));
}

AxisPairs checked(const Array& a, const Array& b, const AxisPairs& given) {
  AxisPairs pairs{axes_of(a, given.a), axes_of(b, given.b)};
  if (pairs.a.size() != pairs.b.size()) {
    refuse("cannot pair axes {} of {} with axes {} of {}", to_string(pairs.a), describe(a), to_string(pairs.b),
           describe(b));
  }
  for (std::size_t i = 0; i < pairs.a.size(); ++i) require_equal(a, pairs.a[i], b, pairs.b[i]);
  return pairs;
}

Shape leading_extents(const Array& x) { return {x.shape().begin(), x.shape().end() - 2}; }

Array broadcast_matrices(const Array& x, Shape batch) {
  batch.insert(batch.end(), {x.shape(-2), x.shape(-1)});
  return broadcast_to(x, batch);
}

/// Of operands that have one type.
Array contracted(const Array& a, const Array& b, const AxisPairs& sums, const AxisPairs& lanes, SumTypes types) {
  if (is_complex(a.dtype())) {
    const auto product = [&](ir::Value x, ir::Value y) {
      const ir::Value wide = ir::convert(x, types.accumulator);
      return ir::convert(ir::contract(wide, ir::convert(y, types.accumulator), lanes.a, lanes.b, sums.a, sums.b),
                         types.result);
    };
    return build(product, a, b);
  }
  const auto op =
      std::make_shared<const ir::Contract>(lanes.a, lanes.b, sums.a, sums.b, types.accumulator, types.result);
  return build([&](ir::Value x, ir::Value y) { return op->apply(std::array{x, y}); }, a, b);
}

/// NumPy's `dot` of arrays that are not scalars.
Array dot_of_arrays(const Array& a, const Array& b, const ProductTypes& types) {
  return dot_general(a, b, {{-1}, {std::max(b.ndim() - 2, 0)}}, {}, types);
}

}  // namespace

Array dot_general(const Operand& a, const Array& b, const AxisPairs& summed, const AxisPairs& batch,
                  const ProductTypes& types) {
  const Call call("dot_general", a);
  const AxisPairs sums = checked(a, b, summed);
  const AxisPairs lanes = checked(a, b, batch);
  const Arrays operands{a, b};
  const DType common = common_dtype(operands);
  const SumTypes chosen = sum_types(operands, types);
  if (is_complex(a.dtype()) == is_complex(b.dtype())) {
    const Arrays promoted = coerce_all(operands, common);
    return contracted(promoted[0], promoted[1], sums, lanes, chosen);
  }
  // The parts are one more free axis of a real contraction, which is half the work of promoting the real operand.
  const DType part = part_type(common);
  const auto factor = [&](const Array& x) {
    return is_complex(x.dtype()) ? stack({coerce(real(x), part), coerce(imag(x), part)}, -1) : coerce(x, part);
  };
  const Array first = factor(a);
  const Array both =
      contracted(first, factor(b), sums, lanes, {part_type(chosen.accumulator), part_type(chosen.result)});
  const Arrays parts = unstack(both, is_complex(a.dtype()) ? a.ndim() - static_cast<int>(sums.a.size()) : -1);
  return complex(parts[0], parts[1]);
}

Array dot(const Operand& a, const Array& b) {
  const Call call("dot", a);
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  return dot_of_arrays(a, b, {});
}

Array matmul(const Operand& a, const Array& b, const ProductTypes& types) {
  const Call call("matmul", a);
  if (a.ndim() == 0 || b.ndim() == 0)
    refuse("cannot contract {} with {}: use * for a scalar", describe(a), describe(b));
  if (a.ndim() == 1 || b.ndim() <= 2) return dot_of_arrays(a, b, types);
  // A matrix that the whole batch shares stays one matrix, so that its gradient is one contraction.
  if (a.ndim() == 2) return moveaxis(dot_of_arrays(a, b, types), 0, -2);
  require_equal(a, -1, b, -2);
  const std::optional<Shape> batch = common_shape(leading_extents(a), leading_extents(b));
  if (!batch) refuse("cannot broadcast the leading axes of {} and {}", describe(a), describe(b));
  const Axes lanes = range(0, batch->size());
  return dot_general(broadcast_matrices(a, *batch), broadcast_matrices(b, *batch), {{-1}, {-2}}, {lanes, lanes}, types);
}

Array tensordot(const Operand& a, const Array& b, int count, const ProductTypes& types) {
  const Call call("tensordot", a);
  if (count < 0 || count > std::min(a.ndim(), b.ndim())) {
    refuse("cannot sum over {} axes of {} and {}", count, describe(a), describe(b));
  }
  return tensordot(a, b, range(a.ndim() - count, a.ndim()), range(0, count), types);
}

Array tensordot(const Operand& a, const Array& b, const std::vector<int>& a_axes, const std::vector<int>& b_axes,
                const ProductTypes& types) {
  const Call call("tensordot", a);
  return dot_general(a, b, {a_axes, b_axes}, {}, types);
}

Array outer(const Operand& a, const Array& b) {
  const Call call("outer", a);
  return expand_dims(ravel(a), 1) * ravel(b);
}

Array cross(const Operand& a, const Array& b) {
  const Call call("cross", a);
  if (a.ndim() == 0 || b.ndim() == 0 || a.shape(-1) != 3 || b.shape(-1) != 3) {
    refuse("the last axes of {} and {} must have extent 3", describe(a), describe(b));
  }
  broadcast_shape({a, b});  // So that an error shows the operands, not their components.
  const Arrays u = unstack(a, -1);
  const Arrays v = unstack(b, -1);
  return stack({u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]}, -1);
}

}  // namespace cotan
