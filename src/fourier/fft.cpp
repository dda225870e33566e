// The complex transform: steps of butterflies if the length has only small prime factors, and otherwise a convolution.
#include "fourier/butterfly.h"
#include "fourier/fourier.h"
#include "fourier/roots.h"
#include "interpret/interpret.h"
#include "ops/support.h"

namespace cotan::ir {
namespace fourier {
namespace {

/// The lengths that get a butterfly of their own.
constexpr std::array kRadices{13, 11, 8, 7, 5, 4, 3, 2};

template <class F>
Parts each(const Parts& z, const F& f) {
  return {f(z.re), f(z.im)};
}

/// `z` with `extents` in place of `count` axes from `axis` on.
Parts with_axes(const Parts& z, int axis, int count, const Shape& extents) {
  const Shape shape = joined(sublist(z.re.shape(), 0, axis), extents, sublist(z.re.shape(), axis + count));
  return each(z, [&](Value x) { return reshape(x, shape); });
}

/// `z` times a vector that lies along `axis`.
Parts times_table(const Parts& z, const Parts& table, int axis) {
  return times(z, each(table, [&](Value x) { return broadcast(x, z.re.shape(), {axis}); }));
}

/// Radices whose product is `n`, or nothing if it has a larger prime factor. The two largest come first and last, so
/// that both sides of the steps between are long enough for vector lanes.
std::optional<Shape> factorise(int64_t n) {
  Shape factors;
  for (const int64_t radix : kRadices) {
    for (; n % radix == 0; n /= radix) factors.push_back(radix);
  }
  if (factors.size() > 2) std::rotate(factors.begin() + 1, factors.begin() + 2, factors.end());
  return n == 1 ? std::optional(factors) : std::nullopt;
}

/// The axis holds `done` sequences, interleaved, whose transforms are still to be taken. One step of Stockham's
/// method turns them into `radix` times as many shorter ones. Sequences of one element are the result, in order.
Parts stockham_step(const Parts& z, int axis, int64_t done, int64_t radix) {
  const int64_t n = z.re.shape()[axis];
  const int64_t rest = n / done / radix;
  const Parts grid = with_axes(z, axis, 1, {radix, rest, done});
  std::vector<Parts> terms = butterfly(mapped(range(0, radix), [&](int q) {
    return with_axes(each(grid, [&](Value x) { return slice_axis(x, axis, q, 1); }), axis, 3, {rest, done});
  }));
  for (int64_t k = 1; k < radix && rest > 1; ++k) {
    const Parts twiddles =
        root_table(*z.re.builder, {z.re.dtype(), {rest}}, radix * rest, [&](int64_t j) { return j * k; });
    terms[k] = times_table(terms[k], twiddles, axis);
  }
  const auto side_by_side = [&](Value Parts::* part) {
    return concatenate(mapped(terms, [&](const Parts& term) { return term.*part; }), axis + 1);
  };
  return with_axes({side_by_side(&Parts::re), side_by_side(&Parts::im)}, axis, 2, {n});
}

Parts mixed_radix(Parts z, int axis, const Shape& factors) {
  int64_t done = 1;
  for (const int64_t radix : factors) {
    z = stockham_step(z, axis, done, radix);
    done *= radix;
  }
  return z;
}

/// Exchanging the parts before and after a forward transform makes it a backward one.
Parts exchanged(const Parts& z) { return {z.im, z.re}; }

/// The least length from `n` up that is a power of two times 1, 3 or 5.
int64_t convenient_length(int64_t n) {
  int64_t best = INT64_MAX;
  for (int64_t length : {1, 3, 5}) {
    while (length < n) length *= 2;
    best = std::min(best, length);
  }
  return best;
}

Parts zero_padded(const Parts& z, int axis, int64_t length) {
  Shape shape = z.re.shape();
  shape[axis] = length;
  const Value zero = zeros(*z.re.builder, {z.re.dtype(), {}});
  return each(z, [&](Value x) { return pad(x, zero, Shape(x.rank(), 0), Shape(x.rank(), 1), shape); });
}

/// exp(-pi i j^2 / n), for j below n.
Parts chirp(Builder& builder, DType dtype, int64_t n) {
  return root_table(builder, {dtype, {n}}, 2 * n,
                    [&](int64_t j) { return static_cast<int64_t>(__int128_t{j} * j % (2 * n)); });
}

/// The transform of the conjugate chirp, wrapped around a circle of `length` and divided by that. It is worked out
/// here and now, in f64.
Parts chirp_spectrum(Builder& builder, DType dtype, int64_t n, int64_t length) {
  Builder scratch;
  const Parts half = chirp(scratch, f64, n);
  const Parts circle = each({half.re, -half.im}, [&](Value x) {
    return concatenate(std::array{x, zeros(scratch, {f64, {length - 2 * n + 1}}), slice_axis(x, 0, n - 1, n - 1, -1)},
                       0);
  });
  const Parts spectrum =
      each(mixed_radix(circle, 0, *factorise(length)), [&](Value x) { return convert(x / length, dtype); });
  const Tensors tables = interpret(scratch.finish(std::array{spectrum.re, spectrum.im}), {});
  return {constant(builder, tables[0]), constant(builder, tables[1])};
}

/// Bluestein's method: since 2 j k = j^2 + k^2 - (k - j)^2, the transform is a convolution with a chirp, and a
/// convolution may be padded to any length.
Parts bluestein(const Parts& z, int axis) {
  Builder& builder = *z.re.builder;
  const int64_t n = z.re.shape()[axis];
  const int64_t length = convenient_length(2 * n - 1);
  const Shape factors = *factorise(length);
  const Parts weights = chirp(builder, z.re.dtype(), n);
  const Parts spectrum = mixed_radix(zero_padded(times_table(z, weights, axis), axis, length), axis, factors);
  const Parts product = times_table(spectrum, chirp_spectrum(builder, z.re.dtype(), n, length), axis);
  const Parts convolution = exchanged(mixed_radix(exchanged(product), axis, factors));
  return times_table(each(convolution, [&](Value x) { return slice_axis(x, axis, 0, n); }), weights, axis);
}

Parts forward_transform(const Parts& z, int axis) {
  const std::optional<Shape> factors = factorise(z.re.shape()[axis]);
  return factors ? mixed_radix(z, axis, *factors) : bluestein(z, axis);
}

}  // namespace
}  // namespace fourier

std::string Fft::attributes() const {
  return fmt::format("axis={} {}", axis, direction == Direction::forward ? "forward" : "backward");
}

Types Fft::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 1);
  const Type& z = operands[0];
  require_axes(*this, {axis}, z);
  if (!is_complex(z.dtype)) fail("fft: takes complex numbers, not {}", to_string(z));
  if (z.shape[axis] == 0) fail("fft: axis {} of {} is empty", axis, to_string(z));
  return {z};
}

Values Fft::expand(std::span<const Value> operands) const {
  using namespace fourier;
  if (operands[0].type().size() == 0) return {operands[0]};
  const Parts z = parts_of(operands[0]);
  if (direction == Direction::forward) return {make_complex(forward_transform(z, axis))};
  return {make_complex(exchanged(forward_transform(exchanged(z), axis)))};
}

Tangents Fft::jvp(Primals& /*p*/, std::span<const Tangent> tangents) const {
  return {Tangent(fft(tangents[0].value(), axis, direction))};
}

void Fft::transpose(Transposition& t) const {
  t.add(0, fft(t.cotangent(), axis, direction == Direction::forward ? Direction::backward : Direction::forward));
}

Batches Fft::batch(std::span<const Batch> operands, int64_t /*size*/) const {
  return {{fft(operands[0].value, axis + 1, direction), true}};
}

Value fft(Value z, int axis, Direction direction) { return emit<Fft>(std::array{z}, axis, direction); }

}  // namespace cotan::ir
