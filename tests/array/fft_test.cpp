// The Fourier transforms against their definition, summed in long double.
#include <gmock/gmock.h>

#include <cmath>
#include <complex>
#include <numbers>

#include "support/arrays.h"

namespace cotan::test {
namespace {

using testing::HasSubstr;
using C = std::complex<double>;
using Wide = std::complex<long double>;

Array noise(const Shape& shape, unsigned seed = 1) {
  return complex(random_array(shape, seed), random_array(shape, seed + 100));
}

/// The first `count` of the terms 0, step, 2 step, ... of the transform of a vector.
Array by_definition(const Array& vector, std::int64_t count, std::int64_t step = 1) {
  const std::vector<C> x = vector.to_vector<C>();
  const std::int64_t n = std::ssize(x);
  std::vector<Wide> roots(n);
  for (std::int64_t j = 0; j < n; ++j) roots[j] = std::polar(1.0L, -2 * std::numbers::pi_v<long double> * j / n);
  std::vector<C> terms;
  for (std::int64_t k = 0; k < count * step; k += step) {
    Wide total = 0;
    for (std::int64_t j = 0; j < n; ++j) total += Wide(x[j]) * roots[j * k % n];
    terms.emplace_back(total);
  }
  return array(terms);
}

/// The relative error in the 2-norm, in epsilons of the type of `found`.
double error_of_norm(const Array& found, const Array& exact) {
  EXPECT_EQ(found.shape(), exact.shape());
  return (norm(found - exact) / norm(exact)).item() / (real(found).dtype() == f32 ? 0x1p-23 : 0x1p-52);
}

double bound_for(std::int64_t n) { return 1 + std::log2(n) / 4; }

TEST(Fft, MatchesItsDefinitionAtEveryShortLength) {
  for (std::int64_t n = 1; n <= 70; ++n) {
    for (const DType dtype : {c64, c128}) {
      SCOPED_TRACE(n);
      const Array z = astype(noise({n}), dtype);
      const Array spectrum = by_definition(z, n);
      const Array half = by_definition(real(z), n / 2 + 1);
      EXPECT_EQ(fft(z).dtype(), dtype);
      EXPECT_LE(error_of_norm(fft(z), spectrum), bound_for(n));
      EXPECT_LE(error_of_norm(ifft(astype(spectrum, dtype)), z), bound_for(n));
      EXPECT_LE(error_of_norm(rfft(real(z)), half), bound_for(n));
      EXPECT_LE(error_of_norm(irfft(astype(half, dtype), n), real(z)), bound_for(n));
    }
  }
}

TEST(Fft, IsAccurateAtLongLengthsAndCompilesToTheSameBits) {
  for (const std::int64_t n : {1000, 1009, 1024, 15015, 65536}) {
    SCOPED_TRACE(n);
    const Array z = noise({n});
    const Array spectrum = fft(z);
    const std::int64_t step = n / 50 + 1;
    const Array some = spectrum[slice(0, none, step)];
    EXPECT_LE(error_of_norm(some, by_definition(z, some.size(), step)), bound_for(n));
    EXPECT_TRUE(identical(jit([](const Array& x) { return fft(x); })(z), spectrum));
  }
}

TEST(Fft, GivesARowTheSameBitsAloneAsInABatchAlongAnyAxis) {
  for (const std::int64_t n : {6, 17, 96}) {
    const Array x = astype(random_array({3, n, 9}, 1), f32);
    const auto there_and_back = [&](const Array& rows, int axis) {
      return irfft(square(rfft(rows, none, axis)), n, axis);
    };
    const Array all = jit([&](const Array& rows) { return there_and_back(rows, 1); })(x);
    EXPECT_TRUE(identical(all[{2, slice(), 4}], there_and_back(x[{2, slice(), 4}], 0)));
  }
}

TEST(Fft, CompilesToTheSameBitsAlongEitherAxisOfAMatrix) {
  const auto both = [](const Array& z) { return ifft2(z); };
  for (const Shape& shape : {Shape{256, 128}, Shape{19, 240}}) {
    const Array z = noise(shape);
    EXPECT_TRUE(identical(jit(both, {.threads = 2})(z), transpose(ifft(transpose(ifft(z))))));
  }
}

TEST(Fft, CompilesToCodeThatGrowsOnlyWithTheNumberOfSteps) {
  const auto code_size = [](std::int64_t n) {
    return compile(trace([](const Array& z) { return fft(z); }, zeros({32, n}, c128)), {.threads = 1}).llvm().size();
  };
  // At 256 the axes of the middle step are short enough to unroll, which would take many times the code.
  EXPECT_LT(code_size(256), code_size(32768));
  EXPECT_LT(code_size(262144), 1.5 * code_size(4096));  // Six steps against four.
}

TEST(Fft, FollowsNumPyInLengthsAndNormalisation) {
  const Array x = array({1, 2, 3, 4});
  const Array spectrum = array({C(10), C(-2, 2), C(-2), C(-2, -2)});
  EXPECT_TRUE(close(fft(x), spectrum));
  EXPECT_TRUE(close(fft(x, 2), array({C(3), C(-1)})));
  EXPECT_TRUE(close(fft(array({1, 2}), 4), array({C(3), C(1, -2), C(-1), C(1, 2)})));
  EXPECT_TRUE(close(fft(x, none, -1, FftNorm::ortho), spectrum / 2));
  EXPECT_TRUE(close(fft(x, none, -1, FftNorm::forward), spectrum / 4));
  EXPECT_TRUE(close(ifft(spectrum, none, -1, FftNorm::forward), astype(4 * x, c128)));
  EXPECT_TRUE(close(irfft(array({C(10, 7), C(-2, 2), C(-2, 9)})), astype(x, f64)));
  EXPECT_EQ(jit([](const Array& z) { return rfft(z); })(zeros({0, 8}, f32)).shape(), Shape({0, 5}));
  EXPECT_TRUE(close(fft(zeros({0}), 2), zeros({2}, c128)));
}

TEST(Fft, TransformsSeveralAxes) {
  const Array z = noise({2, 5, 6});
  const auto matrix = [](std::int64_t n) {
    return exp(outer(arange(n), arange(n)) % n * C(0, -2 * std::numbers::pi / n));
  };
  const Array planes = matmul(matmul(matrix(5), z), matrix(6));
  EXPECT_LE(error_of_norm(fft2(z), planes), 8);
  EXPECT_LE(error_of_norm(fftn(z), tensordot(matrix(2), planes, 1)), 8);
  EXPECT_LE(error_of_norm(ifft2(planes), z), 8);
  EXPECT_LE(error_of_norm(ifftn(fftn(z, none, {2, 0}), none, {0, 2}), z), 8);
  EXPECT_LE(error_of_norm(rfft2(real(z)), fft2(real(z))[{ellipsis, slice(0, 4)}]), 8);
  EXPECT_LE(error_of_norm(irfftn(rfftn(real(z), none, {2, 1}), Shape{6, 5}, {2, 1}), real(z)), 8);
  EXPECT_EQ(fftn(z, Shape{3, 8}).shape(), Shape({2, 3, 8}));
  EXPECT_EQ(irfft2(z).shape(), Shape({2, 5, 10}));
}

TEST(Fft, HasNumPysFrequenciesAndShifts) {
  EXPECT_TRUE(close(fftfreq(4, 0.5), array({0.0, 0.5, -1.0, -0.5})));
  EXPECT_TRUE(close(fftfreq(5), array({0.0, 0.2, 0.4, -0.4, -0.2})));
  EXPECT_TRUE(close(rfftfreq(4), array({0.0, 0.25, 0.5})));
  EXPECT_TRUE(identical(fftshift(counting({2, 3})), array({{5, 3, 4}, {2, 0, 1}})));
  EXPECT_TRUE(identical(ifftshift(counting({2, 3}), 1), array({{1, 2, 0}, {4, 5, 3}})));
}

TEST(Fft, HasDerivativesThatMatchFiniteDifferences) {
  for (const std::int64_t n : {8, 17}) {
    const auto filter = [&](const Array& x, const Array& z) { return irfft(rfft(x) * ifft(z, n / 2 + 1), n); };
    EXPECT_NO_THROW(check_grad(filter, std::tuple(random_array({n}, 1), noise({6}))));
  }
}

TEST(Fft, HasAGradientThatIsOneMoreTransform) {
  const auto loss = [](const Array& z) { return square(norm(fft(z))); };
  const Array z = noise({64});
  const std::string program = to_string(trace(grad(loss), z));
  int transforms = 0;
  for (auto at = program.find("= fft("); at != std::string::npos; at = program.find("= fft(", at + 1)) ++transforms;
  EXPECT_EQ(transforms, 2);
  // By Parseval's theorem the loss is n |z|^2.
  EXPECT_LE(error_of_norm(jit(grad(loss))(z), 128 * z), 8);
}

TEST(Fft, RefusesWhatHasNoTransform) {
  EXPECT_THAT(error_of([] { fft(zeros({2, 0})); }),
              HasSubstr("fft: cannot transform 0 points along axis -1 of f64[2,0]"));
  EXPECT_THAT(error_of([] { irfft(zeros({1})); }), HasSubstr("irfft: cannot transform 0 points"));
  EXPECT_THAT(error_of([] { ifft(zeros({3}), -2); }), HasSubstr("ifft: cannot transform -2 points"));
  EXPECT_THAT(error_of([] { rfft(zeros({4}, c64)); }), HasSubstr("rfft: not defined on complex numbers"));
  EXPECT_THAT(error_of([] { fft(1.0); }), HasSubstr("fft_test.cpp:"));
  EXPECT_THAT(error_of([] { fft2(zeros({4})); }), HasSubstr("fft2: "));
  EXPECT_THAT(error_of([] { fftn(zeros({4}), Shape{2, 2}); }), HasSubstr("lengths [2,2] do not match"));
  EXPECT_THAT(error_of([] { fftfreq(0); }), HasSubstr("fftfreq: the number of samples is 0"));
}

}  // namespace
}  // namespace cotan::test
