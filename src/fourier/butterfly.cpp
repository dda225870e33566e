#include "fourier/butterfly.h"

#include "base/lists.h"
#include "fourier/roots.h"

namespace cotan::ir::fourier {
namespace {

using List = std::vector<Parts>;

Parts plus(const Parts& a, const Parts& b) { return {a.re + b.re, a.im + b.im}; }
Parts minus(const Parts& a, const Parts& b) { return {a.re - b.re, a.im - b.im}; }
/// a + factor * z
Parts plus_scaled(const Parts& a, double factor, const Parts& z) {
  return {fma(z.re, factor, a.re), fma(z.im, factor, a.im)};
}

/// a - i b and a + i b.
std::array<Parts, 2> with_quarter_turn(const Parts& a, const Parts& b) {
  return {{{a.re + b.im, a.im - b.re}, {a.re - b.im, a.im + b.re}}};
}

/// a + w b and a - w b, where w is root k of order n.
std::array<Parts, 2> with_rotated(const Parts& a, const Parts& b, int64_t k, int64_t n) {
  if (k == 0) return {plus(a, b), minus(a, b)};
  if (4 * k == n) return with_quarter_turn(a, b);
  const Root w = root_of_unity(k, n);
  if (8 * k == n || 8 * k == 3 * n) {
    const Parts diagonal = w.re > 0 ? Parts{b.re + b.im, b.im - b.re} : Parts{b.re - b.im, b.im + b.re};
    return {plus_scaled(a, w.re, diagonal), plus_scaled(a, -w.re, diagonal)};
  }
  const Parts rotated = times(b, {full_like(b.re, w.re), full_like(b.re, w.im)});
  return {plus(a, rotated), minus(a, rotated)};
}

/// Terms j and n - j meet conjugate roots, so their sum takes the cosine and their difference the sine.
List odd_butterfly(const List& x) {
  const auto n = std::ssize(x);
  const std::vector<int> half = range(1, n / 2 + 1);
  const List sums = mapped(half, [&](int j) { return plus(x[j], x[n - j]); });
  const List differences = mapped(half, [&](int j) { return minus(x[j], x[n - j]); });
  List y(n, x[0]);
  for (const int k : half) {
    y[0] = plus(y[0], sums[k - 1]);
    const double first = -root_of_unity(k, n).im;
    Parts even = x[0];
    Parts odd{differences[0].re * first, differences[0].im * first};
    for (const int j : half) {
      const Root w = root_of_unity(int64_t{j} * k, n);
      even = plus_scaled(even, w.re, sums[j - 1]);
      if (j > 1) odd = plus_scaled(odd, -w.im, differences[j - 1]);
    }
    const auto [low, high] = with_quarter_turn(even, odd);
    y[k] = low;
    y[n - k] = high;
  }
  return y;
}

}  // namespace

Parts times(const Parts& z, const Parts& w) { return {fma(z.re, w.re, -(z.im * w.im)), fma(z.re, w.im, z.im * w.re)}; }

List butterfly(const List& x) {
  const auto n = std::ssize(x);
  if (n % 2 == 1) return odd_butterfly(x);
  const auto every_other = [&](int first) {
    return butterfly(mapped(range(0, n / 2), [&](int j) { return x[2 * j + first]; }));
  };
  const List even = every_other(0);
  const List odd = every_other(1);
  List y(n);
  for (int64_t k = 0; k < n / 2; ++k) {
    const auto [sum, difference] = with_rotated(even[k], odd[k], k, n);
    y[k] = sum;
    y[k + n / 2] = difference;
  }
  return y;
}

}  // namespace cotan::ir::fourier
