// Products of vectors, matrices and tensors. None conjugates a complex operand.
#pragma once

#include <cotan/array.h>

namespace cotan {

/// The type in which a product is summed, and the type that it returns: `matmul(a, b, {.result = f32})`. Each is of the
/// operands' kind: integer, float or complex.
struct ProductTypes {
  /// It must hold every value of the operands, and is never f16 or bf16. By default, the narrowest type that holds
  /// the result's values too.
  std::optional<DType> accumulator = none;
  /// By default the operands' type, or for integers the accumulator's.
  std::optional<DType> result = none;
};

/// [..., m, k] with [..., k, n] gives [..., m, n]. Leading axes broadcast, and either operand may be a vector [k].
Array matmul(const Operand& a, const Array& b, const ProductTypes& types = {});
/// Sums the last axis of `a` with the last but one of `b`, or its only one. Scalars multiply.
Array dot(const Operand& a, const Array& b);
/// Sums the last `count` axes of `a` with the first `count` of `b`.
Array tensordot(const Operand& a, const Array& b, int count = 2, const ProductTypes& types = {});
/// Sums axis `a_axes[i]` of `a` with axis `b_axes[i]` of `b`.
Array tensordot(const Operand& a, const Array& b, const std::vector<int>& a_axes, const std::vector<int>& b_axes,
                const ProductTypes& types = {});

/// Axes of two operands, paired in order.
struct AxisPairs {
  std::vector<int> a, b;
};
/// The general contraction. The result has the batch axes, then the other kept axes of `a`, then those of `b`.
Array dot_general(const Operand& a, const Array& b, const AxisPairs& summed, const AxisPairs& batch = {},
                  const ProductTypes& types = {});

/// result[i, j] = a[i] * b[j], on the flattened operands.
Array outer(const Operand& a, const Array& b);
/// The cross product of 3-vectors along the last axis. Leading axes broadcast.
Array cross(const Operand& a, const Array& b);

}  // namespace cotan
