// The discrete Fourier transform along one axis, which must not be empty. Nothing here divides by the length.
#pragma once

#include "graph/op.h"

namespace cotan::ir {

/// The sign of the exponent: forward is the sum of x[j] exp(-2 pi i j k / n).
enum class Direction : std::uint8_t { forward, backward };

/// Of a complex value. The other direction is its transpose.
struct Fft final : Composite {
  int axis;
  Direction direction;

  Fft(int axis, Direction direction) : axis(axis), direction(direction) {}
  std::string_view name() const override { return "fft"; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  Values expand(std::span<const Value> operands) const override;
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
};
Value fft(Value z, int axis, Direction direction);

// These two act along the last axis.

/// Terms 0 to n / 2 of the forward transform of floats.
Value real_fft(Value x);
/// The `n` floats that are the backward transform of the Hermitian sequence that starts with these n / 2 + 1 terms.
Value hermitian_fft(Value z, int64_t n);

}  // namespace cotan::ir
