// Transforms of real signals. An even number of floats is transformed as half as many complex numbers.
#include "fourier/butterfly.h"
#include "fourier/fourier.h"
#include "fourier/roots.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

Value terms(Value x, int64_t start, int64_t count, int64_t step = 1) {
  return slice_axis(x, x.rank() - 1, start, count, step);
}

Value end_to_end(const Values& pieces) { return concatenate(pieces, pieces[0].rank() - 1); }

/// (a + conj b) - i w (a - conj b), where w is root k of order n at position k, or (a + conj b) + i conj(w) (...)
/// backward. With a term and its mirror image, this turns the transform of the pairs into that of the floats, and back.
Value untangled(Value a, Value b, int64_t n, Direction direction) {
  const Parts x = parts_of(a);
  const Parts y = parts_of(b);
  const Parts w = fourier::root_table(*a.builder, {x.re.dtype(), {a.shape().back()}}, n,
                                      [&](int64_t k) { return direction == Direction::forward ? k : n + n / 2 - k; });
  const auto spread = [&](Value row) { return broadcast(row, a.shape(), {a.rank() - 1}); };
  const Parts odd = fourier::times({x.re - y.re, x.im + y.im}, {spread(w.re), spread(w.im)});
  return make_complex({x.re + y.re + odd.im, x.im - y.im - odd.re});
}

Value fft_of_rows(Value z, Direction direction) { return fft(z, z.rank() - 1, direction); }

Value without_imag(Value z) { return convert(real_part(z), z.dtype()); }

}  // namespace

Value real_fft(Value x) {
  const int64_t n = x.shape().back();
  const int64_t half = n / 2;
  if (n % 2 == 1) {
    const Value all = fft_of_rows(convert(x, complex_type(x.dtype())), Direction::forward);
    return end_to_end({without_imag(terms(all, 0, 1)), terms(all, 1, half)});
  }
  const Value pairs = fft_of_rows(make_complex({terms(x, 0, half, 2), terms(x, 1, half, 2)}), Direction::forward);
  const Value wrapped = end_to_end({pairs, terms(pairs, 0, 1)});
  const auto [re, im] = parts_of(untangled(wrapped, terms(wrapped, half, half + 1, -1), n, Direction::forward));
  return make_complex({re * 0.5, im * 0.5});
}

Value hermitian_fft(Value z, int64_t n) {
  const int64_t half = n / 2;
  if (n % 2 == 1) {
    const Value all =
        end_to_end({without_imag(terms(z, 0, 1)), terms(z, 1, half), conjugate(terms(z, half, half, -1))});
    return real_part(fft_of_rows(all, Direction::backward));
  }
  const Value first = end_to_end({without_imag(terms(z, 0, 1)), terms(z, 1, half - 1)});
  const Value mirrored = end_to_end({without_imag(terms(z, half, 1)), terms(z, half - 1, half - 1, -1)});
  const auto [even, odd] =
      parts_of(fft_of_rows(untangled(first, mirrored, n, Direction::backward), Direction::backward));
  const Shape column = joined(even.shape(), Shape{1});
  const Value pairs = end_to_end({reshape(even, column), reshape(odd, column)});
  return reshape(pairs, joined(sublist(z.shape(), 0, z.rank() - 1), Shape{n}));
}

}  // namespace cotan::ir
