// Users store Exact results and compare later runs with them, so a change to any hash here breaks a promise. Change one
// only to correct a wrong result, and say so in the commit. Other tests check that the values are right.
#include <cotan/nn.h>
#include <fmt/format.h>

#include "support/arrays.h"

namespace cotan::test {
namespace {

/// FNV-1a, over the bytes of row-major arrays.
std::string hash_of(const Arrays& arrays) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const Array& x : arrays) {
    EXPECT_FALSE(any(isnan(x)).item<bool>());
    for (const std::uint8_t byte : view(u8, address_of(x), {x.size() * size_of(x.dtype())}).to_vector<std::uint8_t>()) {
      hash = (hash ^ byte) * 0x100000001b3;
    }
  }
  return fmt::format("{:016x}", hash);
}

using Family = std::function<Arrays(const Array&)>;

/// The family's results on numbers in (0.05, 0.95), and the gradient of the sum of their squares.
void expect_frozen(const Shape& shape, const Family& family, const std::string& in_f32, const std::string& in_f64) {
  const auto with_gradient = [&](const Array& x) {
    const auto loss = [&](const Array& y) {
      const Arrays results = family(y);
      Array total = 0;
      for (const Array& each : results) total += sum(astype(real(each * conj(each)), y.dtype()));
      return std::pair(total, results);
    };
    return leaves(grad(loss, has_aux)(x));
  };
  for (const auto& [dtype, expected] : {std::pair(f32, in_f32), {f64, in_f64}}) {
    const Array x = random::uniform(random::key(1), shape, dtype, 0.05, 0.95);
    for (const char* backend : {"interpreter", "cpu"}) {
      EXPECT_EQ(hash_of(jit(with_gradient, {.backend = backend})(x)), expected) << name_of(dtype) << " on " << backend;
    }
  }
}

TEST(FrozenBits, OfElementaryFunctions) {
  const auto family = [](const Array& x) {
    const Array y = x * 20 - 10;
    return Arrays{exp(y),      expm1(y),  log(x),   log1p(x),    log2(x),   log10(x),        sin(y * 1e6),
                  cos(y),      tan(y),    asin(x),  acos(x),     atan(y),   atan2(y, x),     sinh(y),
                  cosh(y),     tanh(y),   asinh(y), atanh(x),    erf(y),    sigmoid(y),      acosh(1 / x),
                  softplus(y), pow(x, y), cbrt(y),  hypot(x, y), mod(y, x), logaddexp(x, y), pow(x, 3)};
  };
  expect_frozen({200}, family, "4fe7b8f96ed072d8", "fc13c53aa30d1196");
}

TEST(FrozenBits, OfSpecialFunctions) {
  const auto family = [](const Array& x) {
    const Array y = x * 20 - 10;
    return Arrays{erfc(y), erfinv(x), lgamma(y), i0e(y), i1e(y), digamma(stop_gradient(y))};
  };
  expect_frozen({200}, family, "9ba8885873eb8c89", "3cc2314fc0e67f9b");
}

TEST(FrozenBits, OfSums) {
  const auto family = [](const Array& x) {
    const Array bins = astype(x[0] * 10, i32);
    return Arrays{sum(x),          sum(x, 0),        mean(x, 1),   sum(x[{slice(), slice(0, 100)}], 1),
                  var(x, 1),       norm(x, 1),       cumsum(x[1]), prod(x[{slice(), slice(0, 20)}], 1),
                  logsumexp(x, 1), softmax(x[2], 0), max(x, 0),    scatter_add(zeros({10}, x.dtype()), bins, x[1])};
  };
  expect_frozen({3, 17000}, family, "4fda10c11b52aaaa", "996a42ad01fcfdb3");
}

TEST(FrozenBits, OfProducts) {
  const auto family = [](const Array& x) {
    const Array image = reshape(x[0], {1, 10, 10, 3});
    const Array half = astype(x, bf16);
    return Arrays{matmul(x, transpose(x)),
                  matmul(x, x[0]),
                  einsum("ik,jk,jl->il", {x, x, x}),
                  matmul(half, transpose(half)),
                  sum(astype(x, f16), 1),
                  conv(image, reshape(x[{1, slice(0, 54)}], {3, 3, 3, 2})),
                  avg_pool(image, {3, 3}),
                  batch_norm_training(image, x[{2, slice(0, 3)}], x[{3, slice(0, 3)}], {.epsilon = 1e-5F}).result};
  };
  expect_frozen({5, 300}, family, "d38674f7efb7f8a7", "b4f7568b97c6b0e9");
}

TEST(FrozenBits, OfComplexNumbersAndFourierTransforms) {
  const auto family = [](const Array& x) {
    const Array z = complex(x[0], x[1]);
    return Arrays{z * z / conj(z), exp(z),    log(z), sqrt(z),    tanh(z),
                  asin(z),         dot(z, z), fft(z), fft(z, 17), rfft(x[0])};
  };
  expect_frozen({2, 120}, family, "104d2da89d2010e4", "c3f9b024c9ec807d");
}

TEST(FrozenBits, OfLinearAlgebra) {
  const auto family = [](const Array& x) {
    Arrays results;
    for (const std::int64_t n : {4, 20}) {
      const Array a = x[{slice(0, n), slice(0, n)}] + eye(n, n, 0, x.dtype());
      results.insert(results.end(), {solve(a, a[0]), slogdet(a).second, cholesky(matmul(a, transpose(a)))});
    }
    return results;
  };
  expect_frozen({20, 20}, family, "df08355074f3aa44", "7f408604f8a1727a");
}

TEST(FrozenBits, OfLoopsAndTheirSecondDerivatives) {
  const auto family = [](const Array& x) {
    const auto recurrence = [](const Array& y) {
      const Array weight = y[slice(0, 8)] - 0.5;
      const auto step = [&](const Array& h, const Array& row) { return std::pair(tanh(matmul(weight, h) + row), h); };
      return sum(scan(step, y[0], y).second);
    };
    const Array root = while_loop([&](const Array& r) { return abs(r * r - x[{0, 0}]) > 1e-5; },
                                  [&](const Array& r) { return (r + x[{0, 0}] / r) / 2; }, x[{0, 1}]);
    return Arrays{grad(recurrence)(x), root};
  };
  expect_frozen({140, 8}, family, "4edd5de8e2d1c34e", "7c4d111543228840");
}

TEST(FrozenBits, OfRandomNumbers) {
  const auto family = [](const Array& x) {
    const Array keys = random::split(random::fold_in(random::key(7), 3), 3);
    return Arrays{x + random::normal(keys[0], {50}, x.dtype()), random::randint(keys[1], {50}, -5, 1000),
                  random::bernoulli(keys[2], x)};
  };
  expect_frozen({50}, family, "866f4b57ce251203", "7c534555eb7727ee");
}

TEST(FrozenBits, OfLayers) {
  const auto family = [](const Array& x) {
    const nn::Sequential model{nn::Linear{8},
                               nn::gelu,
                               nn::LayerNorm{},
                               nn::Attention{.heads = 2, .causal = true},
                               nn::Recurrent{nn::lstm_cell(), 6},
                               nn::RmsNorm{}};
    const Array y = model(nn::init(random::key(2), x.dtype(), model, x), x);
    return Arrays{y, nn::cross_entropy(y, astype(x[{ellipsis, 0}] * 6, i32))};
  };
  expect_frozen({2, 5, 4}, family, "0cc010e4327e9bcd", "c8310093d9c7bdd7");
}

}  // namespace
}  // namespace cotan::test
