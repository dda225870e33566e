#include <cotan/creation.h>
#include <cotan/elementwise.h>
#include <cotan/fft.h>
#include <cotan/manipulation.h>

#include "array/axes.h"
#include "array/promotion.h"
#include "array/tracing.h"
#include "fourier/fourier.h"

namespace cotan {

using namespace detail;
using ir::Direction;
using ir::Value;

namespace {

using Length = std::optional<int64_t>;
using Lengths = std::optional<Shape>;
using Transform = Array (*)(const Operand&, Length, int, FftNorm);

Array to_complex(const Array& x) { return coerce(x, complex_type(part_type(float_dtype(x.dtype())))); }

/// `x`, cut or padded with zeros to `count` elements along `axis`.
Array resized(const Array& x, int axis, int64_t count) {
  const int along = axis_of(x, axis);
  if (count <= x.shape(along)) return split(x, {count}, along).front();
  std::vector<Padding> widths(x.ndim(), {0, 0});
  widths[along].after = count - x.shape(along);
  return pad(x, widths);
}

/// `f`, which acts along the last axis, along `axis`.
template <class F>
Array along_axis(const F& f, const Array& x, int axis) {
  return moveaxis(build(f, moveaxis(x, axis, -1)), -1, axis);
}

int64_t checked_length(const Array& x, int axis, int64_t n) {
  if (n < 1) refuse("cannot transform {} points along axis {} of {}", n, axis, describe(x));
  return n;
}

Array normalised(const Array& x, int64_t n, Direction direction, FftNorm norm) {
  if (norm == FftNorm::ortho) return x * (1 / sqrt(Array(n)));
  if ((norm == FftNorm::forward) != (direction == Direction::forward)) return x;
  // The reciprocal of a power of two is exact, and multiplying by it is quicker.
  return std::has_single_bit(static_cast<uint64_t>(n)) ? x * (1 / static_cast<double>(n)) : x / n;
}

Array complex_transform(const Array& x, Length length, int axis, Direction direction, FftNorm norm) {
  const int64_t n = checked_length(x, axis, length.value_or(x.shape(axis)));
  const auto transform = [&](Value z) { return ir::fft(z, axis_of(x, axis), direction); };
  return normalised(build(transform, resized(to_complex(x), axis, n)), n, direction, norm);
}

struct Pass {
  int axis;
  Length length;
};

std::vector<Pass> passes_of(const Array& x, const Lengths& lengths, const AxisList& axes) {
  const int count = lengths && !axes.axes ? std::min<int>(std::ssize(*lengths), x.ndim()) : x.ndim();
  const Axes along = axes.axes ? axes_of(x, axes) : range(x.ndim() - count, x.ndim());
  if (lengths && lengths->size() != along.size()) {
    refuse("lengths {} do not match axes {} of {}", to_string(*lengths), to_string(along), describe(x));
  }
  std::vector<Pass> passes;
  for (std::size_t i = 0; i < along.size(); ++i) passes.push_back({along[i], lengths ? Length((*lengths)[i]) : none});
  return passes;
}

/// The last first.
Array run_passes(Transform transform, Array x, const std::vector<Pass>& passes, FftNorm norm) {
  for (std::size_t i = passes.size(); i-- > 0;) x = transform(x, passes[i].length, passes[i].axis, norm);
  return x;
}

Pass take_real_pass(const Array& x, std::vector<Pass>& passes) {
  if (passes.empty()) refuse("needs at least one axis of {} to transform", describe(x));
  const Pass last = passes.back();
  passes.pop_back();
  return last;
}

Array frequencies(const Array& cycles, int64_t n, double spacing, DType dtype) {
  if (n < 1) refuse("the number of samples is {}, but must be at least 1", n);
  if (!is_float(dtype)) refuse("frequencies are floats, not {}", name_of(dtype));
  return astype(cycles / (static_cast<double>(n) * spacing), dtype);
}

Array rolled_by_half(Array x, const AxisList& axes, int sign) {
  for (const int axis : axes_of(x, axes)) x = roll(x, sign * (x.shape(axis) / 2), axis);
  return x;
}

}  // namespace

Array fft(const Operand& x, Length n, int axis, FftNorm norm) {
  const Call call("fft", x);
  return complex_transform(x, n, axis, Direction::forward, norm);
}

Array ifft(const Operand& x, Length n, int axis, FftNorm norm) {
  const Call call("ifft", x);
  return complex_transform(x, n, axis, Direction::backward, norm);
}

Array rfft(const Operand& x, Length n, int axis, FftNorm norm) {
  const Call call("rfft", x);
  require_real({x});
  const int64_t length = checked_length(x, axis, n.value_or(x.shape(axis)));
  const Array terms =
      along_axis(ir::real_fft, resized(coerce(x, computed_type(float_dtype(x.dtype()))), axis, length), axis);
  return normalised(terms, length, Direction::forward, norm);
}

Array irfft(const Operand& x, Length n, int axis, FftNorm norm) {
  const Call call("irfft", x);
  const int64_t length = checked_length(x, axis, n.value_or(2 * (x.shape(axis) - 1)));
  const auto transform = [&](Value z) { return ir::hermitian_fft(z, length); };
  const Array signal = along_axis(transform, resized(to_complex(x), axis, length / 2 + 1), axis);
  return normalised(signal, length, Direction::backward, norm);
}

Array fftn(const Operand& x, const Lengths& lengths, const AxisList& axes, FftNorm norm) {
  const Call call("fftn", x);
  return run_passes(fft, to_complex(x), passes_of(x, lengths, axes), norm);
}

Array ifftn(const Operand& x, const Lengths& lengths, const AxisList& axes, FftNorm norm) {
  const Call call("ifftn", x);
  return run_passes(ifft, to_complex(x), passes_of(x, lengths, axes), norm);
}

Array rfftn(const Operand& x, const Lengths& lengths, const AxisList& axes, FftNorm norm) {
  const Call call("rfftn", x);
  std::vector<Pass> passes = passes_of(x, lengths, axes);
  const Pass last = take_real_pass(x, passes);
  return run_passes(fft, rfft(x, last.length, last.axis, norm), passes, norm);
}

Array irfftn(const Operand& x, const Lengths& lengths, const AxisList& axes, FftNorm norm) {
  const Call call("irfftn", x);
  std::vector<Pass> passes = passes_of(x, lengths, axes);
  const Pass last = take_real_pass(x, passes);
  return irfft(run_passes(ifft, x, passes, norm), last.length, last.axis, norm);
}

Array fft2(const Operand& x, const Lengths& lengths, const AxisList& axes, FftNorm norm) {
  const Call call("fft2", x);
  return fftn(x, lengths, axes, norm);
}

Array ifft2(const Operand& x, const Lengths& lengths, const AxisList& axes, FftNorm norm) {
  const Call call("ifft2", x);
  return ifftn(x, lengths, axes, norm);
}

Array rfft2(const Operand& x, const Lengths& lengths, const AxisList& axes, FftNorm norm) {
  const Call call("rfft2", x);
  return rfftn(x, lengths, axes, norm);
}

Array irfft2(const Operand& x, const Lengths& lengths, const AxisList& axes, FftNorm norm) {
  const Call call("irfft2", x);
  return irfftn(x, lengths, axes, norm);
}

Array fftfreq(int64_t n, double spacing, DType dtype, Where where) {
  const Call call("fftfreq", where);
  const Array k = arange(n);
  return frequencies(cotan::where(k < n - n / 2, k, k - n), n, spacing, dtype);
}

Array rfftfreq(int64_t n, double spacing, DType dtype, Where where) {
  const Call call("rfftfreq", where);
  return frequencies(arange(n / 2 + 1), n, spacing, dtype);
}

Array fftshift(const Operand& x, const AxisList& axes) {
  const Call call("fftshift", x);
  return rolled_by_half(x, axes, 1);
}

Array ifftshift(const Operand& x, const AxisList& axes) {
  const Call call("ifftshift", x);
  return rolled_by_half(x, axes, -1);
}

}  // namespace cotan
