// Discrete Fourier transforms of any length, with NumPy's conventions. They take O(n log n) time and are batched over
// the other axes. f32 and c64 are transformed in single precision, and all other types in double.
#pragma once

#include <cotan/array.h>

namespace cotan {

/// Which direction divides by the length n. With `ortho`, both divide by its square root.
enum class FftNorm : std::uint8_t { backward, ortho, forward };

/// result[k] = sum of x[j] exp(-2 pi i j k / n), along `axis`. Given `n`, `x` is first cut or padded with zeros to it.
Array fft(const Operand& x, std::optional<std::int64_t> n = none, int axis = -1, FftNorm norm = {});
/// The inverse of `fft`.
Array ifft(const Operand& x, std::optional<std::int64_t> n = none, int axis = -1, FftNorm norm = {});
/// Terms 0 to n / 2 of the `fft` of a real array. The others are their conjugates.
Array rfft(const Operand& x, std::optional<std::int64_t> n = none, int axis = -1, FftNorm norm = {});
/// The inverse of `rfft`: `n` real numbers, by default 2 (m - 1) for m terms. It ignores the imaginary parts of term 0
/// and, for even n, of term n / 2.
Array irfft(const Operand& x, std::optional<std::int64_t> n = none, int axis = -1, FftNorm norm = {});

// The same along several axes, with one of `lengths` for each. The axes default to the last ones if there are lengths,
// and otherwise to all. The real transforms halve the last axis listed.

Array fftn(const Operand& x, const std::optional<Shape>& lengths = none, const AxisList& axes = {}, FftNorm norm = {});
Array ifftn(const Operand& x, const std::optional<Shape>& lengths = none, const AxisList& axes = {}, FftNorm norm = {});
Array rfftn(const Operand& x, const std::optional<Shape>& lengths = none, const AxisList& axes = {}, FftNorm norm = {});
Array irfftn(const Operand& x, const std::optional<Shape>& lengths = none, const AxisList& axes = {},
             FftNorm norm = {});

// These default to the last two axes.

Array fft2(const Operand& x, const std::optional<Shape>& lengths = none, const AxisList& axes = {-2, -1},
           FftNorm norm = {});
Array ifft2(const Operand& x, const std::optional<Shape>& lengths = none, const AxisList& axes = {-2, -1},
            FftNorm norm = {});
Array rfft2(const Operand& x, const std::optional<Shape>& lengths = none, const AxisList& axes = {-2, -1},
            FftNorm norm = {});
Array irfft2(const Operand& x, const std::optional<Shape>& lengths = none, const AxisList& axes = {-2, -1},
             FftNorm norm = {});

/// The frequency of each term of the `fft` or `rfft` of `n` samples that lie `spacing` apart.
Array fftfreq(std::int64_t n, double spacing = 1, DType dtype = f64, Where where = Where::current());
Array rfftfreq(std::int64_t n, double spacing = 1, DType dtype = f64, Where where = Where::current());
/// Moves frequency 0 to the middle of each of `axes`, and back.
Array fftshift(const Operand& x, const AxisList& axes = {});
Array ifftshift(const Operand& x, const AxisList& axes = {});

}  // namespace cotan
