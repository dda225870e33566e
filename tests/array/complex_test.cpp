// Complex arrays through the public API.
#include <gmock/gmock.h>

#include <complex>
#include <numbers>

#include "support/arrays.h"

namespace cotan::test {
namespace {

using testing::HasSubstr;
using C = std::complex<double>;
using Cf = std::complex<float>;
using In = const Arrays&;
constexpr double kPi = std::numbers::pi;

Array random_complex(const Shape& shape, unsigned seed) {
  return complex(random_array(shape, seed), random_array(shape, seed + 100));
}

TEST(Complex, ArraysAreMadeFromAndReadAsStdComplex) {
  const std::vector<C> values{{1, 2}, {-3, -0.0}};
  const Array z = array(values);
  EXPECT_EQ(z.dtype(), c128);
  EXPECT_EQ(z.to_vector<C>(), values);
  EXPECT_EQ(z.data<C>()[1], values[1]);
  EXPECT_EQ(z[0].item<Cf>(), Cf(1, 2));
  EXPECT_EQ(array(2).item<C>(), C(2, 0));
  EXPECT_EQ(to_string(z), "[1+2i, -3-0i] : c128[2]");
  EXPECT_TRUE(identical(eye(2, c64), array({{Cf(1), Cf(0)}, {Cf(0), Cf(1)}})));
  EXPECT_TRUE(identical(arange(2, c128) + full({2}, C(0, 1)), array({C(0, 1), C(1, 1)})));
  EXPECT_TRUE(identical(astype(z, f32), array({1.0F, -3.0F})));
  EXPECT_TRUE(identical(astype(array({C(0, 1), C(0, 0)}), boolean), array({true, false})));
}

TEST(Complex, CompiledCodeReadsAndWritesTheCallersInterleavedMemory) {
  const std::vector<Cf> memory{{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 10}};
  std::vector<Cf> written(3);
  const Arrays inputs{view(&memory.back(), {3}, Strides{-2})};
  const Arrays outputs{view(written.data(), {3})};
  compile(trace([](const Array& z) { return z * C(0, 1); }, inputs[0])).run(inputs, outputs);
  EXPECT_EQ(written, (std::vector<Cf>{{-10, 9}, {-6, 5}, {-2, 1}}));
}

TEST(Complex, TypesPromoteAsInNumPy) {
  EXPECT_EQ(promote_types(c64, f32), c64);
  EXPECT_EQ(promote_types(f64, c64), c128);
  EXPECT_EQ(promote_types(c64, i16), c64);
  EXPECT_EQ(promote_types(c64, i32), c128);
  EXPECT_EQ(promote_types(c128, c64), c128);
  EXPECT_EQ((ones({2}, f32) * C(0, 1)).dtype(), c64);
  EXPECT_EQ((ones({2}, f64) + Cf(0, 1)).dtype(), c128);
  EXPECT_EQ((ones({2}, i32) * C(0, 1)).dtype(), c128);
  EXPECT_EQ((ones({2}, c64) / 3.0 - C(1, 1)).dtype(), c64);
  EXPECT_EQ((ones({2}, c64) * ones({2}, f64)).dtype(), c128);
  EXPECT_EQ(abs(ones({2}, c64)).dtype(), f32);
  EXPECT_EQ(complex(ones({2}, f32), 1).dtype(), c64);
  EXPECT_EQ(jit([](const Array& x, const Array& s) { return x * s; })(ones({2}, f32), C(0, 1)).dtype(), c64);
}

TEST(Complex, ConjugationReachesEveryConsumer) {
  const Array z = array({{Cf(1, 2), Cf(0, 3)}, {Cf(4, 0), Cf(5, -1)}});
  expect_everywhere([](In x) { return matmul(transpose(conj(x[0])), x[0]); }, {z},
                    array({{Cf(21, 0), Cf(26, -1)}, {Cf(26, 1), Cf(35, 0)}}));
  expect_everywhere([](In x) { return imag(conj(x[0])); }, {z}, array({{-2, -3}, {0, 1}}, f32));
}

TEST(Complex, TheGradientIsTheSlopeAlongTheRealAxisPlusITimesThatAlongTheImaginary) {
  const auto real_exp = [](const Array& z) { return sum(real(exp(z))); };
  const auto norm_squared = [](const Array& z) { return sum(real(z * conj(z))); };
  expect_elementwise([&](In x) { return grad(real_exp)(x[0]); }, {array({Cf(0.5, 1)})},
                     array({Cf(0.8908079F, -1.3873511F)}));
  expect_elementwise([&](In x) { return grad(norm_squared)(x[0]); }, {array({Cf(3, 4)})}, array({Cf(6, 8)}));
  expect_everywhere([](In x) { return grad([](const Array& z) { return sum(abs(z) + angle(z)); })(x[0]); },
                    {array({C(3, 4), C(0, 0)})}, array({C(0.6 - 0.16, 0.8 + 0.12), C(0, 0)}));
}

TEST(Complex, AnUntakenBranchLeaksNoNan) {
  const auto f = [](const Array& z) { return sum(real(where(z == 0, 3 * z, log(z) / z))); };
  expect_everywhere([&](In x) { return grad(f)(x[0]); }, {array({C(0), C(1)})}, array({C(3), C(1)}));
}

TEST(Complex, MagnitudesAndQuotientsDoNotOverflowOnTheWay) {
  const Array z = array({Cf(1.8e38F, 2.4e38F), Cf(3e-30F, -4e-30F)});
  expect_elementwise([](In x) { return abs(x[0]); }, {z}, array({3e38F, 5e-30F}));
  expect_everywhere([](In x) { return x[0] / conj(x[0]); }, {z}, array({Cf(-0.28F, 0.96F), Cf(-0.28F, -0.96F)}));
  expect_everywhere([](In x) { return sign(x[0]); }, {array({Cf(3e38F, -3e38F), Cf(0)})},
                    array({Cf(0.70710678F, -0.70710678F), Cf(0)}));
  EXPECT_TRUE(identical(array(C(kInf, 1)) * 2, array(C(kInf, 2))));
  EXPECT_TRUE(identical(array(C(1, -1)) / C(0), array(C(kInf, -kInf))));
}

TEST(Complex, TheSignOfZeroPicksTheSideOfABranchCut) {
  const Array z = array({C(-1, 0.0), C(-1, -0.0)});
  expect_everywhere([](In x) { return sqrt(x[0]); }, {z}, array({C(0, 1), C(0, -1)}));
  expect_everywhere([](In x) { return log(x[0]); }, {z}, array({C(0, kPi), C(0, -kPi)}));
  expect_everywhere([](In x) { return imag(pow(x[0], 0.5)); }, {z}, array({1.0, -1.0}));
}

TEST(Complex, FunctionsHaveTheValuesOfCAtInfinitiesAndNan) {
  using Ours = Array (*)(const Operand&);
  using Theirs = C (*)(const C&);
  const std::initializer_list<std::tuple<const char*, Ours, Theirs>> functions{
      {"sqrt", sqrt, std::sqrt},    {"exp", exp, std::exp},       {"log", log, std::log},
      {"sin", sin, std::sin},       {"cos", cos, std::cos},       {"tan", tan, std::tan},
      {"sinh", sinh, std::sinh},    {"cosh", cosh, std::cosh},    {"tanh", tanh, std::tanh},
      {"asin", asin, std::asin},    {"acos", acos, std::acos},    {"atan", atan, std::atan},
      {"asinh", asinh, std::asinh}, {"acosh", acosh, std::acosh}, {"atanh", atanh, std::atanh}};
  const std::array<double, 7> parts{0.0, -0.0, 0.5, -2.0, kInf, -kInf, kNan};
  for (const auto& [name, ours, theirs] : functions) {
    for (const double re : parts) {
      for (const double im : parts) {
        if (std::isfinite(re) && std::isfinite(im)) continue;
        const C found = ours(array(C(re, im))).item<C>();
        const C wanted = theirs(C(re, im));
        // C leaves a sign open beside a NaN.
        const bool has_nan = std::ranges::any_of(std::array{re, im, wanted.real(), wanted.imag()},
                                                 [](double part) { return std::isnan(part); });
        const auto same = [&](double a, double b) {
          return std::isnan(b) ? std::isnan(a) : a == b || (has_nan && a == -b);
        };
        EXPECT_TRUE(same(found.real(), wanted.real()) && same(found.imag(), wanted.imag()))
            << name << C(re, im) << " is " << found << ", not " << wanted;
      }
    }
  }
}

TEST(Complex, InfinitiesAndZerosGiveTheirLimits) {
  EXPECT_TRUE(identical(sign(array(C(-0.0, -0.0))), array(C(0))));
  EXPECT_TRUE(close(grad([](const Array& z) { return real(sign(z)); })(array(C(0))), array(C(0))));
  EXPECT_TRUE(identical(exp(array({C(-kInf, kNan), C(kInf, 0)})), array({C(0, 0), C(kInf, 0)})));
  EXPECT_TRUE(identical(log(array({C(0), C(kInf, kNan)})), array({C(-kInf, 0), C(kInf, kNan)})));
  EXPECT_TRUE(identical(sqrt(array({C(-kInf, 1), C(kNan, kInf)})), array({C(0, kInf), C(kInf, kInf)})));
  EXPECT_TRUE(identical(tanh(array(C(-kInf, 1))), array(C(-1, 0))));
  EXPECT_TRUE(identical(pow(zeros({2}, c128), array({C(0), C(2, 1)})), array({C(1), C(0)})));
  const Array z = array({C(1, kNan), C(1, kInf), C(1, 1)});
  EXPECT_TRUE(identical(stack({isnan(z), isinf(z), isfinite(z)}), eye(3, boolean)));
}

TEST(Complex, WholePowersAreProducts) {
  EXPECT_EQ(pow(array(C(1, 1)), 10).item<C>(), C(0, 32));
  EXPECT_EQ(pow(array(C(1, 1)), -2).item<C>(), C(0, -0.5));
  EXPECT_NEAR(pow(array(C(0, 1)), C(0, 1)).item<C>().real(), std::exp(-kPi / 2), 1e-15);
}

TEST(Complex, ReductionsAndProductsHaveTheirTextbookValues) {
  const Array z = array({C(1, 2), C(3, -1), C(-1, 2)});
  expect_everywhere([](In x) { return stack({sum(x[0]), mean(x[0]), prod(x[0]), dot(x[0], x[0])}); }, {z},
                    array({C(3, 3), C(1, 1), C(-15, 5), C(2, -6)}));
  expect_everywhere([](In x) { return stack({var(x[0]), norm(x[0])}); }, {z}, array({14.0 / 3, std::sqrt(20.0)}));
  expect_everywhere([](In x) { return stack({dot(x[0], x[1]), dot(x[1], x[0])}); }, {z, array({1, 2, 3})},
                    array({C(4, 6), C(4, 6)}));
  expect_everywhere([](In x) { return scatter_add(x[0], x[1], x[0][x[1]]); }, {z, array({2, 2})},
                    array({C(1, 2), C(3, -1), C(-3, 6)}));
}

TEST(Complex, LoopsAndBranchesCarryThem) {
  const auto spin = [](const Array& w) {
    const auto turn = [&](const Array& z) { return cond(imag(z) < 100, [&] { return z * w; }, [] { return 0.0; }); };
    return while_loop([](const Array& z) { return abs(z) < 3.9; }, turn, C(1));
  };
  expect_everywhere([&](In x) { return vmap(spin)(x[0]); }, {array({C(1, 1), C(0, 2), C(0, 5)})},
                    array({C(-4), C(-4), C(0, 5)}));
  // The slope of w^4 is 4 w^3, and the gradient of its real part is the conjugate of that.
  const auto height = [&](const Array& w) { return real(spin(w)); };
  expect_everywhere([&](In x) { return grad(height)(x[0]); }, {array(C(1, 1))}, array(C(-8, -8)));
  EXPECT_EQ(for_loop(0, 2, [](const Array& /*i*/, const Array& z) { return z * C(0, 1); }, 1.0).item<C>(), C(-1));
}

TEST(Complex, DerivativesOfImplicitAndCustomFunctionsMatchFiniteDifferences) {
  const auto cube = custom_jvp([](const Array& z) { return z * z * z; },
                               [](const Array& z, const Array& /*result*/, const Array& dz) { return 3 * z * z * dz; });
  const auto f = [&](const Array& c, const Array& x) {
    const Array z = fixed_point([&](const Array& u) { return 0.1 * conj(u) * u + c; }, zeros({2}, c128));
    return matmul(x, checkpoint(cube)(z)) / norm(c);
  };
  EXPECT_NO_THROW(check_grad(f, std::tuple(random_complex({2}, 1), random_array({3, 2}, 2))));
  const auto unconjugated =
      custom_vjp([](const Array& z) { return z * z; },
                 [](const Array& z, const Array& /*result*/, const Array& dy) { return 2 * z * dy; });
  EXPECT_THAT(error_of([&] { check_grad(unconjugated, C(1, 1)); }), HasSubstr("finite differences give"));
}

TEST(Complex, NewtonsMethodFindsComplexRoots) {
  const auto root = [](const Array& c) { return find_root([&](const Array& z) { return z * z - c; }, C(1, 1)); };
  const auto [value, slope] = jvp(root, C(3, 4), 1.0);
  EXPECT_TRUE(close(value, array(C(2, 1))));
  EXPECT_TRUE(close(slope, array(C(0.2, -0.1))));
}

TEST(Complex, AJacobianNeedsOneRealSide) {
  const auto wave = [](const Array& t) { return exp(t * C(0, 2)); };
  EXPECT_EQ(jacfwd(wave)(0.0).item<C>(), C(0, 2));
  const auto parts = [](const Array& z) { return stack({real(z * z), imag(z * z)}); };
  EXPECT_TRUE(close(jacrev(parts)(C(1, 2)), array({C(2, -4), C(4, 2)})));
  EXPECT_THAT(error_of([&] { jacrev(wave)(0.0); }), HasSubstr("jacrev: the result c128[] is complex"));
  EXPECT_THAT(error_of([&] { jacfwd(parts)(C(1)); }), HasSubstr("jacfwd: the argument c128[] is complex"));
  EXPECT_THAT(error_of([&] { grad(wave)(0.0); }),
              HasSubstr("grad: the function must return a real scalar, not c128[]"));
}

TEST(Complex, CompiledCodePrintsThem) {
  testing::internal::CaptureStderr();
  jit([](const Array& z) {
    debug_print("{} has {}", z * z, imag(z));
    return z;
  })(array({C(1, 2), C(0, -1)}));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "[-3+4i, -1-0i] has [2, -1]\n");
}

TEST(Complex, WhatNeedsAnOrderOrWouldDropAPartIsRefused) {
  const Array z = ones({2}, c64);
  const std::vector<std::pair<std::string, std::function<void()>>> unordered{{"less", [&] { z < 1; }},
                                                                             {"maximum", [&] { maximum(z, z); }},
                                                                             {"floor", [&] { floor(z); }},
                                                                             {"mod", [&] { mod(z, 2); }},
                                                                             {"max", [&] { max(z); }},
                                                                             {"argmin", [&] { argmin(z); }},
                                                                             {"softmax", [&] { softmax(z); }},
                                                                             {"erf", [&] { erf(z); }},
                                                                             {"complex", [&] { complex(z, 1); }},
                                                                             {"arange", [&] { arange(C(3)); }}};
  for (const auto& [name, action] : unordered) {
    EXPECT_THAT(error_of(action),
                testing::AllOf(HasSubstr("complex_test.cpp:"), HasSubstr(name + ": not defined on complex")));
  }
  EXPECT_THAT(error_of([&] { z.to_vector<float>(); }), HasSubstr("c64[2] would lose its imaginary part as f32"));
  EXPECT_THAT(error_of([&] { pad(ones({2}), {{1, 1}}, C(0, 1)); }), HasSubstr("pad: c128[] would lose"));
  EXPECT_THAT(error_of([&] { bitcast(z, f64); }), HasSubstr("bitcast: cannot turn c64[2] into f64"));
}

}  // namespace
}  // namespace cotan::test
