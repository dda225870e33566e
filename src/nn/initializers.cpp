#include <cotan/creation.h>
#include <cotan/linalg.h>
#include <cotan/manipulation.h>
#include <cotan/products.h>
#include <cotan/random.h>
#include <cotan/special.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "nn/support.h"

namespace cotan::nn::initializers {

using namespace nn::detail;

namespace {

struct Fans {
  std::int64_t in, out;
};

Fans fans_of(const Shape& shape) {
  if (shape.size() < 2) refuse("this initialiser needs [window..., inputs, outputs], not shape {}", describe(shape));
  const std::int64_t window = std::accumulate(shape.begin(), shape.end() - 2, std::int64_t{1}, std::multiplies());
  return {window * shape[shape.size() - 2], window * shape.back()};
}

Initializer uniform_with_deviation(double stddev) {
  return uniform(-std::numbers::sqrt3 * stddev, std::numbers::sqrt3 * stddev);
}

/// The variance is 1 / (by_in * fan in + by_out * fan out).
Initializer scaled(Initializer (*distribution)(double stddev), double by_in, double by_out) {
  return [=](const Array& key, const Shape& shape, DType dtype) {
    const Fans fans = fans_of(shape);
    return distribution(1 / std::sqrt(by_in * fans.in + by_out * fans.out))(key, shape, dtype);
  };
}

/// Q of the QR factorisation of a wide matrix's transpose, transposed. Its error goes with the squared condition
/// number, so a second application leaves only rounding.
Array with_orthonormal_rows(const Array& x) {
  return solve_triangular(cholesky(matmul(x, transpose(x))), x, {.lower = true});
}

}  // namespace

Initializer constant(double value) {
  return [=](const Array& /*key*/, const Shape& shape, DType dtype) { return full(shape, value, dtype); };
}

Initializer uniform(double low, double high) {
  return [=](const Array& key, const Shape& shape, DType dtype) {
    return astype(random::uniform(key, shape, widened(dtype), low, high), dtype);
  };
}

Initializer normal(double stddev) {
  return [=](const Array& key, const Shape& shape, DType dtype) {
    return astype(random::normal(key, shape, widened(dtype)) * stddev, dtype);
  };
}

Initializer truncated_normal(double stddev) {
  return [=](const Array& key, const Shape& shape, DType dtype) {
    constexpr double kMassWithinTwo = 0.9544997361036416;
    const Array level = random::uniform(key, shape, widened(dtype), -kMassWithinTwo, kMassWithinTwo);
    return astype(clip(erfinv(level) * std::numbers::sqrt2, -2, 2) * stddev, dtype);
  };
}

Initializer glorot_uniform() { return scaled(uniform_with_deviation, 0.5, 0.5); }
Initializer glorot_normal() { return scaled(normal, 0.5, 0.5); }
Initializer he_uniform() { return scaled(uniform_with_deviation, 0.5, 0); }
Initializer he_normal() { return scaled(normal, 0.5, 0); }
Initializer lecun_uniform() { return scaled(uniform_with_deviation, 1, 0); }
Initializer lecun_normal() { return scaled(normal, 1, 0); }

Initializer orthogonal(double gain) {
  return [=](const Array& key, const Shape& shape, DType dtype) {
    const std::int64_t rows = fans_of(shape).in;
    const std::int64_t columns = shape.back();
    const Array noise = random::normal(key, {std::min(rows, columns), std::max(rows, columns)});
    const Array wide = with_orthonormal_rows(with_orthonormal_rows(noise));
    return astype(reshape(rows > columns ? transpose(wide) : wide, shape) * gain, dtype);
  };
}

}  // namespace cotan::nn::initializers
