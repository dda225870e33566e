// Fast numerics: fused multiply-adds, BLAS, and the envelope.
#include <gmock/gmock.h>

#include <complex>

#include "backend/blas/cblas.h"
#include "support/arrays.h"

namespace cotan::test {
namespace {

using testing::HasSubstr;
using testing::Not;

CompileOptions fast() { return {.numerics = Numerics::Fast}; }
CompileOptions on_blas() { return {.backend = "blas", .numerics = Numerics::Fast}; }

TEST(Fast, FusesAProductIntoItsOneSumInALoopToo) {
  // The double nearest to 0.1 is 2^-54 / 10 above it.
  const auto f = [](const Array& x, const Array& y, const Array& z) {
    return Arrays{x * 10 + z, 1 - y * 10, x * 20 - 2};
  };
  EXPECT_TRUE(identical(stack(jit(f, fast())(0.1, 0.1, -1.0)), array({0x1p-54, -0x1p-54, 0x1p-53})));
  const auto step = [](const Array& h, const Array& x) { return std::pair(h * 10 + x, none); };
  EXPECT_EQ(
      jit([&](const Array& h, const Array& x) { return scan(step, h, x).first; }, fast())(0.1, array({-1.0})).item(),
      0x1p-54);
}

TEST(Fast, LetsEveryUseOfAProductSeeOneValue) {
  const Array x = reshape(array({3e10F, 1e10F, -2e10F, 1.1e11F, 7e11F, 5e11F}), {2, 3});
  const Array expected = reshape(array({1.F, 0.F, 0.F, 0.F, 1.F, 0.F}), {2, 3});
  const auto once = [](const Array& y, const Array& s) { return softmax(y * s, -1); };
  const auto twice = [](const Array& y, const Array& s) { return exp(y * s - max(s * y, 1)[{slice(), newaxis}]); };
  const auto apart = [](const Array& y, const Array& s) {
    const Array top = max(y * s, 1)[{slice(), newaxis}];
    return cond(s > 0, [&] { return exp(y * s - top); }, [&] { return y; });
  };
  EXPECT_TRUE(identical(jit(once, fast())(x, array(0.3F)), expected));
  EXPECT_TRUE(identical(jit(twice, fast())(x, array(0.3F)), expected));
  EXPECT_TRUE(identical(jit(apart, fast())(x, array(0.3F)), expected));
}

TEST(Fast, HonoursNanAndInfinityAndLeavesTheFunctionsTheirBits) {
  const auto f = [](const Array& a, const Array& b, const Array& c) { return a * b + c; };
  EXPECT_TRUE(identical(
      jit(f, fast())(array({kInf, kInf, kNan, 2.F}), array({0.F, 1.F, 0.F, kInf}), array({1.F, -kInf, 1.F, 1.F})),
      array({kNan, kNan, kNan, kInf})));
  const Array x = random_array({500}, 1, 0.1, 30);
  const auto functions = [](const Array& y) {
    return Arrays{exp(y), log(y), sin(y), real(sqrt(y + std::complex(0.0, 2.0)))};
  };
  EXPECT_TRUE(identical(stack(jit(functions, fast())(x)), stack(functions(x))));
}

/// Signed, and over many orders of magnitude.
Array wild(const Shape& shape, DType dtype, unsigned seed) {
  const auto part = [&](unsigned s) { return random_array(shape, s) * exp(random_array(shape, s + 1, -8, 8)); };
  return astype(dtype == c64 || dtype == c128 ? part(seed) + part(seed + 2) * std::complex(0.0, 1.0) : part(seed),
                dtype);
}

/// Against sums in long double, by the formula of docs/numerics.md.
void expect_within_envelope(const Array& a, const Array& b, const Array& c) {
  using Wide = std::complex<long double>;
  const auto [x, y, z] = std::array{a.to_vector<std::complex<double>>(), b.to_vector<std::complex<double>>(),
                                    c.to_vector<std::complex<double>>()};
  const std::int64_t depth = b.shape()[0];
  const std::int64_t columns = b.shape()[1];
  const double u = c.dtype() == f32 || c.dtype() == c64 ? 0x1p-24 : 0x1p-53;
  const double terms = static_cast<double>(depth) * (c.dtype() == c64 || c.dtype() == c128 ? 2 : 1);
  for (std::int64_t i = 0; i < std::ssize(z); ++i) {
    Wide sum = 0;
    double size = 0;
    for (std::int64_t k = 0; k < depth; ++k) {
      sum += Wide(x[i / columns * depth + k]) * Wide(y[k * columns + i % columns]);
      size += std::abs(x[i / columns * depth + k] * y[k * columns + i % columns]);
    }
    const Wide error = Wide(z[i]) - sum;
    ASSERT_LE(std::max(std::abs(error.real()), std::abs(error.imag())), std::expm1(terms * u) * size);
  }
}

const auto kProduct = [](const Array& a, const Array& b) { return matmul(a, b); };
Array column_major(const Array& x) { return transpose(copy(transpose(x))); }

TEST(Blas, StaysWithinTheEnvelopeOnSumsThatCancelInEveryLayout) {
  for (const DType dtype : {f32, f64, c64, c128}) {
    const Array left = wild({13, 75}, dtype, 1);
    const Array right = wild({75, 11}, dtype, 5);
    const Array a = concatenate({left, -left * 1.0000003}, 1);
    const Array b = concatenate({right, right});
    const Arrays as{a, column_major(a), flip(copy(flip(a, 1)), 1), concatenate({a, a}, 1)[{slice(), slice(150, 300)}]};
    for (std::size_t i = 0; i < as.size(); ++i) {
      const Arrays inputs{as[i], i % 2 == 0 ? b : column_major(b)};
      const Executable executable = compile(trace(kProduct, inputs[0], inputs[1]), on_blas());
      EXPECT_THAT(executable.plan(), HasSubstr("blas product"));
      const Array nans = astype(full({13, 11}, kNan), dtype);
      const Arrays outputs{i < 2 ? copy(nans) : column_major(nans)};
      executable.run(inputs, outputs);
      expect_within_envelope(a, b, outputs[0]);
    }
  }
}

TEST(Blas, ServesBatchesConstantsLoopsAndGradients) {
  // Small whole numbers sum exactly in any order.
  const auto whole = [](const Shape& shape, unsigned seed) { return floor(random_array(shape, seed, -2, 3)); };
  const Array fixed = whole({5, 5}, 1);
  const auto f = [&](const Array& h, const Array& xs, const Array& t) {
    const auto step = [&](const Array& carry, const Array& x) {
      return std::pair(matmul(carry, fixed) + x, matmul(x, transpose(carry)));
    };
    const auto [last, ys] = scan(step, h, xs);
    return sum(last) + sum(matmul(ys, xs)) + sum(square(einsum("abc,dcb->da", {t, xs})));
  };
  const Arrays in{whole({4, 5}, 2), whole({3, 4, 5}, 3), whole({6, 5, 4}, 4)};
  const Program program = with_gradients(trace(f, in[0], in[1], in[2]), {0, 1, 2});
  const Executable executable = compile(program, on_blas());
  for (const Route& route : routes(executable))
    EXPECT_EQ(route.backend, route.formula == "contraction" ? "blas" : "cpu");
  const Arrays actual = executable(in);
  const Arrays expected = program(in);
  for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_TRUE(close(actual[i], expected[i], 0));
}

TEST(Blas, HonoursNanAndInfinity) {
  const Array a = reshape(array({kInf, 1.F, 0.F, 0.F}), {2, 2});
  const Array b = reshape(array({0.F, 1.F, 1.F, 1.F, 1.F, kNan}), {2, 3});
  EXPECT_TRUE(close(jit(kProduct, on_blas())(a, b), reshape(array({kNan, kInf, kNan, 0.F, 0.F, kNan}), {2, 3})));
}

TEST(Blas, IsOfferedOnlyUnderFastAndSaysWhyItDeclines) {
  const Array large = zeros({1024, 1024}, f32);
  const Program program = trace(kProduct, large, large);
  EXPECT_THAT(error_of([&] { compile(program, {.backend = "blas"}); }), HasSubstr("choose Fast numerics"));
  EXPECT_THAT(compile(program).plan(), Not(HasSubstr("blas")));
  EXPECT_THAT(compile(program, {.numerics = Numerics::Fast, .use_blas = false}).plan(), Not(HasSubstr("blas")));

  // No library has narrower vectors than this.
  const CompileOptions narrow{.cpu = "x86-64", .numerics = Numerics::Fast};
  const auto fallback = [&](const Array& x, const CompileOptions& options) {
    return routes(compile(trace(kProduct, x, transpose(x)), options))[0].fallback;
  };
  EXPECT_EQ(fallback(large, narrow), "");
  EXPECT_EQ(fallback(flip(large, 1), narrow), "blas declined: an operand would need a copy");
  EXPECT_THAT(fallback(zeros({8, 8}), fast()), HasSubstr("a side is shorter than"));
  EXPECT_THAT(fallback(zeros({8, 0}), on_blas()), HasSubstr("it is empty"));
  EXPECT_THAT(fallback(broadcast_to(array(1.F), {1, std::int64_t{1} << 31}), on_blas()), HasSubstr("32 bits"));
  EXPECT_THAT(compile(trace(kProduct, counting({2, 2}), counting({2, 2})), on_blas()).plan(),
              HasSubstr("fallback: cpu serves i32[2,2] x i32[2,2]; blas declined: it has no integer contraction"));
}

TEST(Blas, IsGivenNoBufferUnlessItIsAskedForByName) {
  const Array large = zeros({1024, 1024}, f32);
  const auto fallback = [&](const auto& f) {
    return routes(compile(trace(f, large), {.cpu = "x86-64", .numerics = Numerics::Fast}))[0].fallback;
  };
  EXPECT_EQ(fallback([](const Array& x) { return matmul(astype(x, f64), astype(x, f64)); }),
            "blas declined: an operand would need a copy");
  EXPECT_EQ(fallback([](const Array& x) { return matmul(x, x) + x; }), "blas declined: its result would need a copy");
}

TEST(Blas, SaysWhyNoneWasFound) {
  const std::string reason = error_of([] { blas::Cblas(std::array{"libcotan_absent.so", "libm.so.6"}); });
  EXPECT_THAT(reason, HasSubstr("libcotan_absent.so: cannot open"));
  EXPECT_THAT(reason, HasSubstr("libm.so.6 has no cblas_sgemm"));
}

TEST(Envelope, OfOneProductIsASmallMultipleOfTheFormula) {
  const Arrays in{wild({6, 300}, f32, 1), wild({300, 5}, f32, 5)};
  const Array formula = astype(matmul(abs(in[0]), abs(in[1])), f64) * (300 * 0x1p-24);
  const Array ratio = estimate_envelope(trace(kProduct, in[0], in[1]), in)[0] / formula;
  EXPECT_GT(min(ratio).item(), 1.9);
  EXPECT_LT(max(ratio).item(), 4.3);
}

TEST(Envelope, EndsALoopThatNoiseKeepsFromConverging) {
  const auto root = [](const Array& a) {
    const auto next = [&](const Array& x) { return (x + a / x) / 2; };
    return while_loop([&](const Array& x) { return next(x) < x; }, next, a);
  };
  EXPECT_THAT(estimate_envelope(trace(root, 2.5), {2.5})[0].item(), testing::AllOf(testing::Gt(0), testing::Lt(1e-13)));
}

}  // namespace
}  // namespace cotan::test
