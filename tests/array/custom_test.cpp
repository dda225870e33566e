// Checkpoints, custom derivatives and implicit functions through the public API.
#include <cmath>

#include "support/arrays.h"

namespace cotan::test {
namespace {

template <class F>
void expect_at(const F& f, const Array& x, const Array& expected, Where where = Where::current()) {
  expect_everywhere([&](const Arrays& in) { return f(in[0]); }, {x}, expected, where);
}

/// Expects the first and second derivatives of a scalar function in every mode, and the first under vmap.
template <class F>
void expect_derivatives(const F& f, double x, double first, double second, Where where = Where::current()) {
  expect_at(grad(f), array(x), array(first), where);
  expect_at(jacfwd(f), array(x), array(first), where);
  expect_at(grad(grad(f)), array(x), array(second), where);
  expect_at(jacfwd(grad(f)), array(x), array(second), where);
  expect_at(grad(jacfwd(f)), array(x), array(second), where);
  expect_at(vmap(grad(f)), full({2}, x), full({2}, first), where);
  expect_at(grad([&](const Array& xs) { return sum(vmap(f)(xs)); }), full({2}, x), full({2}, first), where);
}

TEST(Checkpoint, KeepsTheGradientAndSavesMemory) {
  const auto loss = [](const Array& x, bool saving) {
    const auto inner = [&](const Array& y) {
      return for_loop(0, 64, [&](const Array& /*i*/, const Array& z) { return sin(roll(z, 1)) + x; }, y);
    };
    const auto block = [&](const Array& /*i*/, const Array& y) { return saving ? checkpoint(inner)(y) : inner(y); };
    return sum(for_loop(0, 64, block, x));
  };
  const Array x = random_array({256}, 1);
  const Executable plain = compile(trace(grad(loss), x, Static{false}));
  const Executable saving = compile(trace(grad(loss), x, Static{true}));
  EXPECT_TRUE(close(saving(x)[0], plain(x)[0], 1e-12));
  EXPECT_LT(saving.arena_bytes() * 10, plain.arena_bytes());
}

TEST(Checkpoint, HasTheDerivativesOfItsFunctionAndItsCaptures) {
  const auto cube = [](const Array& x) { return checkpoint([&](const Array& y) { return y * y * x; })(x); };
  expect_derivatives(cube, 2, 12, 12);
}

TEST(CustomJvp, IsUsedInEveryModeAndAtEveryOrder) {
  // Its value is that of exp, but it claims to grow twice as fast.
  const auto f = custom_jvp([](const Array& x) { return exp(x); },
                            [](const Array& /*x*/, const Array& y, const Array& dx) { return 2 * y * dx; });
  expect_at(f, array(0.0), array(1.0));
  expect_derivatives(f, 0, 2, 4);
}

TEST(CustomJvp, TransposesAnFmaInItsRule) {
  const auto f = [](const Array& x) { return x * x / 2 + x; };
  using Rule = Array (*)(const Array& x, const Array& y, const Array& dx);
  const std::array<Rule, 3> rules{
      [](const Array& x, const Array& /*y*/, const Array& dx) { return fma(x, dx, dx); },
      [](const Array& x, const Array& /*y*/, const Array& dx) { return fma(dx, x + 1, 0); },
      [](const Array& x, const Array& /*y*/, const Array& dx) { return fma(x, 0, (x + 1) * dx); }};
  for (const Rule rule : rules) expect_derivatives(custom_jvp(f, rule), 3, 4, 1);
}

TEST(CustomJvp, TakesSeveralArgumentsAndCapturesWhatIsNotDifferentiated) {
  const auto f = [](const Array& x, const Array& n) {
    const auto rule = [&](const auto& /*arguments*/, const Array& /*y*/, const auto& tangents) {
      return std::get<0>(tangents) + n * std::get<1>(tangents);
    };
    return custom_jvp([](const Array& a, const Array& b) { return a * b; }, rule)(x, square(x));
  };
  expect_everywhere([&](const Arrays& in) { return grad(f)(in[0], in[1]); }, {array(3.0), array(10)}, array(61.0));
}

TEST(CustomJvp, RefusesARuleWithATermThatHasNoTangent) {
  using Rule = std::function<Array(const Array& x, const Array& dx)>;
  const auto is_refused = [](const Rule& rule) {
    const auto f = custom_jvp([](const Array& x) { return x * x; },
                              [&](const Array& x, const Array& /*y*/, const Array& dx) { return rule(x, dx); });
    const std::string error = error_of([&] { f(ones({2})); });
    EXPECT_TRUE(error.empty() || error.find("has no tangent as a factor") != std::string::npos) << error;
    return !error.empty();
  };
  const auto summed = [](const Array& start, const Array& term) {
    return for_loop(0, 3, [&](const Array& /*i*/, const Array& total) { return total + term; }, start);
  };
  using In = const Array&;
  EXPECT_TRUE(is_refused([](In x, In /*dx*/) { return 2 * x; }));
  EXPECT_TRUE(is_refused([](In /*x*/, In dx) { return dx + 1; }));
  EXPECT_TRUE(is_refused([](In x, In dx) { return where(x > 0, dx, maximum(x, 0)); }));
  EXPECT_TRUE(is_refused([](In x, In dx) { return stack({dx[0], x[1]}); }));
  EXPECT_TRUE(is_refused([](In x, In dx) { return scatter_add(x, array(0), dx[0]); }));
  EXPECT_TRUE(is_refused([](In x, In dx) { return cond(x[0] > 5, [&] { return x; }, [&] { return dx; }); }));
  EXPECT_TRUE(is_refused([&](In x, In dx) { return summed(dx, x); }));
  EXPECT_FALSE(is_refused([](In x, In /*dx*/) { return zeros_like(x); }));
  EXPECT_FALSE(is_refused([](In x, In dx) { return where(x > 0, dx / x, 0) - matmul(outer(x, x), dx); }));
  EXPECT_FALSE(is_refused([](In x, In dx) { return real(complex(x, x) * dx); }));
  EXPECT_FALSE(is_refused([&](In x, In dx) { return summed(zeros({2}), x * dx); }));
  const auto library = [](In x) { return cumprod(sort(tanh(x))) + solve(diag(x), abs(fft(x))) / max(x) + pow(x, x); };
  EXPECT_FALSE(is_refused([&](In x, In dx) { return jvp(library, x, dx).second; }));
}

TEST(CustomVjp, IsUsedInEveryModeAndAtEveryOrder) {
  const auto f = custom_vjp([](const Array& x) { return exp(x); },
                            [](const Array& /*x*/, const Array& y, const Array& dy) { return 2 * y * dy; });
  expect_derivatives(f, 0, 2, 4);
}

TEST(CustomVjp, CanClipACotangentAtEveryStepOfALoop) {
  const auto clipped = custom_vjp([](const Array& x) { return x; }, [](const Array& /*x*/, const Array& /*y*/,
                                                                       const Array& dy) { return clip(dy, -4, 4); });
  const auto f = [&](const Array& start) {
    return while_loop([](const Array& x) { return x < 100; }, [&](const Array& x) { return clipped(3 * x); }, start);
  };
  expect_at(vmap(grad(f)), array({200.0, 50.0, 20.0, 1.0}), array({1.0, 3.0, 9.0, 12.0}));
}

TEST(FixedPoint, HasImplicitDerivativesEvenWhenItStartsAtTheSolution) {
  const auto root = [](const Array& a) {
    return fixed_point([&](const Array& x) { return x + (a - x * x) / 8; }, 2.0);
  };
  expect_at(root, array(9.0), array(3.0));
  expect_derivatives(root, 4, 0.25, -1.0 / 32);
  expect_at(grad([&](const Array& a) { return 1e-30 * root(a); }), array(4.0), array(0.25e-30));
}

TEST(FixedPoint, SolvesForATree) {
  using Pair = std::pair<Array, Array>;
  const auto solve = [](const Array& a, const Array& b) {
    const auto step = [&](const Pair& x) {
      return Pair(tanh(matmul(a, x.first) + b * x.second), cos(sum(x.first)) / 4);
    };
    return fixed_point(step, Pair(zeros({3}), 0.0), {.rtol = 1e-15, .atol = 1e-15}).first;
  };
  EXPECT_EQ(error_of([&] { check_grad(solve, std::tuple(random_array({3, 3}, 1) / 4, random_array({3}, 2))); }), "");
}

TEST(FixedPoint, IsNanInTheLanesThatDoNotConverge) {
  const auto series = [](const Array& r) { return fixed_point([&](const Array& x) { return 1 + r * x; }, 0.0); };
  expect_at(vmap(series), array({0.5F, -1.0F, 2.0F}), array({2.0F, kNan, kNan}));
}

TEST(FixedPoint, DifferentiatesASlowContraction) {
  const auto f = [](const Array& x) { return fixed_point([&](const Array& y) { return 0.99 * y + x; }, 200.0); };
  expect_at(grad(f), array(2.0), array(100.0));
}

TEST(FixedPoint, FindsASmallElementBesideALargeOne) {
  const auto f = [](const Array& c) {
    return fixed_point([&](const Array& y) { return array({0.1, 0.9}) * y + c; }, zeros({2}));
  };
  expect_at(f, array({9e11, 1e-4}), array({1e12, 1e-3}));
}

TEST(FindRoot, GivesARootOrNan) {
  const auto expect_root = [](const auto& f, const Array& guess, const Array& root, Where where = Where::current()) {
    expect_at([&](const Array& start) { return find_root(f, start); }, guess, root, where);
  };
  expect_root([](const Array& x) { return sqrt(x) - 1; }, array(0.0), full({}, std::nan("")));
  expect_root([](const Array& x) { return log(x) + 1; }, array(1e-15), array(std::exp(-1)));
  expect_root([](const Array& x) { return x * x - array({1e12, 1e-12}); }, ones({2}), array({1e6, 1e-6}));
  expect_root([](const Array& x) { return x * x; }, array(0.0), array(0.0));
  expect_root([](const Array& x) { return 1e-30 * (x * x - 4); }, array(1.0), array(2.0));
  expect_root([](const Array& x) { return 1e30 * (x * x - 2); }, array(1.0), array(std::sqrt(2)));
  EXPECT_LT(std::abs(find_root([](const Array& x) { return exp(x) + 0.1 - 1.1; }, 1.0).item()), 1e-12);
}

TEST(FindRoot, SolvesForATree) {
  using Pair = std::pair<Array, Array>;
  const auto product = [](const Array& a) {
    const auto f = [&](const Pair& x) { return Pair(x.first - x.second * array({1., 2.}), x.second * x.second - a); };
    return prod(find_root(f, Pair(zeros({2}), 1.0)).first);
  };
  expect_at(product, array(9.0), array(18.0));
  expect_at(grad(product), array(9.0), array(2.0));
}

TEST(FindRoot, KeepsAFailureThatIsNotUsedOutOfTheGradient) {
  const auto root = [](const Array& a) {
    return find_root([&](const Array& y) { return y * y - a; }, 1.5, {.max_steps = 20});
  };
  const auto branch = [&](const Array& a) { return cond(a > 0, [&] { return root(a); }, [&] { return a; }); };
  const auto replaced = [&](const Array& a) {
    const Array r = root(a);
    return where(isnan(r), a, r);
  };
  const auto total = [](const auto& f) {
    return [=](const Array& x) { return sum(vmap([&](const Array& a) { return f(a * x); })(array({4., -1., 9.}))); };
  };
  expect_at(grad(total(branch)), array(1.0), array(1.5));
  expect_at(grad(total(replaced)), array(1.0), array(1.5));
  expect_at(vmap(grad(replaced)), array({4., -2.}), array({0.25, 1.}));
  expect_at(grad(root), array(-2.0), array(std::nan("")));
  expect_at(jacfwd(root), array(-2.0), array(std::nan("")));
}

TEST(FindRoot, HasTheDerivativesOfTheInverseFunction) {
  const auto logarithm = [](const Array& y) { return find_root([&](const Array& x) { return exp(x) - y; }, 0.0); };
  expect_at(logarithm, array(2.0), array(std::log(2)));
  expect_derivatives(logarithm, 2, 0.5, -0.25);
}

TEST(FindRoot, PivotsPastAZeroOnTheDiagonal) {
  const auto solve = [](const Array& b) {
    const Array a = array({{0., 2., 0.}, {0., 1., 4.}, {1., 0., 1.}});
    return find_root([&](const Array& x) { return matmul(a, x) - b; }, zeros({3}));
  };
  expect_at(solve, array({4., 14., 4.}), array({1., 2., 3.}));
  expect_at(grad([&](const Array& b) { return solve(b)[0]; }), array({4., 14., 4.}), array({0.125, -0.25, 1.}));
}

}  // namespace
}  // namespace cotan::test
