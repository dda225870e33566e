// Loops, branches and printing through the public API, eagerly and compiled.
#include <gmock/gmock.h>

#include <cmath>

#include "support/arrays.h"

namespace cotan::test {
namespace {

/// x to the power n, by a loop of unknown length.
Array power(const Array& x, const Array& n) {
  return for_loop(0, n, [&](const Array& /*i*/, const Array& product) { return product * x; }, ones_like(x));
}

/// Never ends unless n > 0.
Array collatz_steps(const Array& n) {
  using State = std::pair<Array, Array>;
  const auto step = [](const State& s) {
    return State(cond(s.first % 2 == 0, [&] { return s.first >> 1; }, [&] { return 3 * s.first + 1; }), s.second + 1);
  };
  return while_loop([](const State& s) { return s.first != 1; }, step, State(n, 0)).second;
}

TEST(WhileLoop, CarriesATreeUntilItsConditionFails) {
  expect_everywhere([](const Arrays& in) { return collatz_steps(in[0]); }, {array(27)}, array(111));
  expect_everywhere([](const Arrays& in) { return collatz_steps(in[0]); }, {array(1)}, array(0));
}

TEST(WhileLoop, GivesAScalarCarryTheTypeThatItsBodyDoes) {
  const auto f = [](const Arrays& in) {
    return while_loop([&](const Array& x) { return x < in[1]; }, [&](const Array& x) { return x + in[0]; }, 0);
  };
  expect_everywhere(f, {array(0.75F), array(2)}, array(2.25F));
}

TEST(WhileLoop, HasDerivativesOfEveryOrderInEveryMode) {
  const Arrays inputs{array(2.0), array(5)};
  const auto check = [&](const auto& f, double expected) {
    expect_everywhere([&](const Arrays& in) { return f(in[0], in[1]); }, inputs, array(expected));
  };
  check(grad(power), 80);
  check(jacfwd(power), 80);
  check(grad(grad(power)), 160);
  check(jacfwd(grad(power)), 160);
  check(grad(jacfwd(power)), 160);
  check(grad(jacfwd(grad(power))), 240);
  EXPECT_TRUE(close(grad(grad(grad(power)))(inputs[0], inputs[1]), array(240.0)));
}

TEST(WhileLoop, FreezesTheLanesThatHaveFinished) {
  const Arrays inputs{floats({2, 2, 2}), array({0, 1, 3})};
  expect_everywhere([](const Arrays& in) { return vmap(power)(in[0], in[1]); }, inputs, floats({1, 2, 8}));
  expect_everywhere([](const Arrays& in) { return vmap(grad(power))(in[0], in[1]); }, inputs, floats({0, 1, 12}));
  const auto total = [](const Array& x, const Array& n) { return sum(vmap(power)(x, n)); };
  expect_everywhere([&](const Arrays& in) { return grad(total)(in[0], in[1]); }, inputs, floats({0, 1, 12}));
  expect_everywhere([](const Arrays& in) { return vmap(grad(power))(in[0], in[1]); }, {zeros({0}), zeros({0}, i32)},
                    zeros({0}));
}

TEST(WhileLoop, KeepsAFinishedLanesNanOutOfTheGradient) {
  // One more step in the first lane would take the root of a negative number.
  const auto descend = [](const Array& x) {
    return while_loop([](const Array& y) { return y > 0; }, [](const Array& y) { return sqrt(y) - 2; }, x);
  };
  const Arrays inputs{floats({1, 9})};
  expect_everywhere([&](const Arrays& in) { return vmap(grad(descend))(in[0]); }, inputs, floats({0.5, 1.0 / 12}));
  expect_everywhere(
      [&](const Arrays& in) { return grad([&](const Array& x) { return sum(vmap(descend)(x)); })(in[0]); }, inputs,
      floats({0.5, 1.0 / 12}));
}

TEST(WhileLoop, ReversesThirtyMillionStepsInUnderAHundredMegabytes) {
  // Euler's method for y' = -y^2, whose solution from y0 is y0 / (1 + y0 t).
  const auto decay = [](const Array& start, const Array& steps) {
    return for_loop(0, steps, [&](const Array& /*i*/, const Array& y) { return y - y * y * (1.0 / steps); }, start);
  };
  const Array steps = array(30'000'000);
  const Executable slope = compile(trace(grad(decay), 1.0, steps), {.threads = 1});
  EXPECT_LT(slope.arena_bytes(), 100'000'000);
  EXPECT_NEAR(slope(1.0, steps)[0].item(), 0.25, 1e-7);

  // Forward mode needs no memory, and differs only in rounding.
  EXPECT_TRUE(close(slope(1.0, steps)[0], jit(jacfwd(decay))(1.0, steps), 1e-10));
}

TEST(ForLoop, CountsFromBeginToEndWhetherOrNotTheyAreKnown) {
  const auto digits = [](const Array& i, const Array& number) { return 10 * number + i; };
  expect_everywhere([&](const Arrays& in) { return for_loop(2, 5, digits, in[0]); }, {array(1.0F)}, array(1234.0F));
  expect_everywhere([&](const Arrays& in) { return for_loop(in[0], in[1], digits, array(1.0F)); },
                    {array(2, u8), array(5)}, array(1234.0F));
  expect_everywhere([&](const Arrays& in) { return for_loop(5, 2, digits, in[0]); }, {array(1.0F)}, array(1.0F));
}

Array sum_of_squares(const Array& x, const Array& n) {
  const auto add = [&](const Array& i, const Array& total) {
    return cond(x[i] > 0, [&] { return total + square(x[i]); }, [&] { return total; });
  };
  return for_loop(0, n, add, 0.0);
}

TEST(ForLoop, HasAGraphThatDoesNotGrowWithItsLength) {
  const auto lines = [](int n) {
    const auto f = [n](const Array& x) { return sum_of_squares(x, n); };
    return std::ranges::count(to_string(trace(hessian(f), zeros({n}))), '\n');
  };
  EXPECT_EQ(lines(10), lines(1000));
}

// Were each step to touch the whole gradient, this would move 8 TB.
TEST(ForLoop, HasALinearGradientWhenItReadsOneElementAStep) {
  constexpr int kSize = 1'000'000;
  const Array x = random_array({kSize}, 1);
  const Array expected = where(x > 0, 2 * x, 0);
  EXPECT_TRUE(close(jit(grad([](const Array& v) { return sum_of_squares(v, kSize); }))(x), expected, 0));
  EXPECT_TRUE(close(jit(grad(sum_of_squares))(x, kSize), expected, 0));
}

TEST(ForLoop, KeepsOnlyWhatABranchOrAnInnerLoopReadsOfItsCarry) {
  using In = const Array&;
  const auto set = [](In y, In i, In value) { return dynamic_update_slice(y, reshape(value, {1}), {i}); };
  const auto plain = [&](In x, In i, In y) { return set(y, i, where(x[i] > 0, y[i - 1] * y[i - 2], y[i])); };
  const auto product = [](In i, In y) { return for_loop(i - 2, i, [&](In j, In p) { return p * y[j]; }, 1.0); };
  const std::vector<std::function<Array(In, In, In)>> steps{
      [&](In x, In i, In y) {
        return set(y, i, cond(x[i] > 0, [&] { return y[i - 1] * y[i - 2]; }, [&] { return y[i]; }));
      },
      [&](In x, In i, In y) {
        return cond(x[i] > 0, [&] { return set(y, i, y[i - 1] * y[i - 2]); }, [&] { return y; });
      },
      [&](In x, In i, In y) { return set(y, i, where(x[i] > 0, product(i, y), y[i])); },
      [&](In x, In i, In y) { return cond(x[i] > 0, [&] { return set(y, i, product(i, y)); }, [&] { return y; }); }};
  const auto loss = [](const auto& step) {
    return [&](In x) { return sum(for_loop(2, x.size(), [&](In i, In y) { return step(x, i, y); }, x)); };
  };
  const Array large = random_array({4000}, 1);
  const Array small = random_array({12}, 2);
  for (const auto& step : steps) {
    const Executable slope = compile(trace(grad(loss(step)), large), {.threads = 1});
    EXPECT_LT(slope.arena_bytes(), 200 * large.size());
    EXPECT_TRUE(close(slope(large)[0], jit(grad(loss(plain)))(large), 1e-9));
    expect_everywhere([&](const Arrays& in) { return hessian(loss(step))(in[0]); }, {small},
                      hessian(loss(plain))(small));
  }
}

// Were each step to copy its carry, this would move 8 TB.
TEST(ForLoop, HasALinearGradientWhenABranchReadsItsCarry) {
  const auto relay = [](const Array& x) {
    const auto step = [&](const Array& i, const Array& y) {
      const Array value = cond(
          i % 2 == 1, [&] { return square(y[i - 1]); },
          [&] { return for_loop(i, i + 1, [&](const Array& j, const Array& total) { return total + y[j]; }, 0.0); });
      return dynamic_update_slice(y, reshape(value, {1}), {i});
    };
    return sum(for_loop(0, x.size(), step, x));
  };
  const Array x = random_array({1'000'000}, 1, 0, 1);
  EXPECT_TRUE(close(jit(grad(relay))(x), where(arange(x.size()) % 2 == 0, 1 + 2 * x, 0)));
}

TEST(Cond, ReadsTheOldElementsOfWhatItUpdates) {
  const auto f = [](const Arrays& in) {
    Array y = cumsum(in[0]) * 2;
    const Array before = flip(y);
    const auto bump = [&](const Array& v) { return scatter_add(v, in[1], before[0]); };
    const auto inner = [&] { return cond(y[0] > 0, [&] { return bump(bump(y)); }, [&] { return y; }); };
    return cond(y[1] > 0, inner, [&] { return y; }) + 100 * before;
  };
  expect_everywhere(f, {array({1., 1., 1.}), array(2)}, array({602., 404., 218.}));
}

TEST(Scan, DoesNotStackWhatABranchReadsOfAConstant) {
  const auto loss = [](const Array& w) {
    const auto step = [&](const Array& /*i*/, const Array& h) {
      return cond(h[0] > 0, [&] { return tanh(matmul(w[slice(0, 64)], h)); }, [&] { return -h; });
    };
    return sum(for_loop(0, 1000, step, w[0]));
  };
  EXPECT_LT(compile(trace(grad(loss), zeros({128, 64}))).arena_bytes(), 4 * 1000 * 64 * 8);
}

TEST(ForLoop, IsAScanIfItsBoundsDifferByAConstant) {
  const auto digits = [](const Array& i, const Array& number) { return 10 * number + i; };
  const auto block = [&](const Arrays& k) { return for_loop(2 * k[0], (k[0] + 1) * 2, digits, array(1)); };
  expect_everywhere(block, {array(2, i64)}, array(145));
  EXPECT_THAT(to_string(trace(block, Arrays{array(2, i64)})), testing::HasSubstr("length=2"));
  expect_everywhere([&](const Arrays& k) { return for_loop(k[0], k[0] - 1, digits, array(1)); }, {array(2, i64)},
                    array(1));
  expect_everywhere([&](const Arrays& k) { return for_loop(k[0], 2 * k[0], digits, array(1)); }, {array(3, i64)},
                    array(1345));
}

TEST(Scan, OverNothingKeepsItsCarry) {
  const auto step = [](const Array& c, const Array& v) { return std::pair(c * v, c); };
  const auto last = [&](const Array& c, const Array& xs) { return scan(step, c, xs).first; };
  const Arrays inputs{array(3.0F), zeros({0}, f32)};
  expect_everywhere([&](const Arrays& in) { return last(in[0], in[1]); }, inputs, array(3.0F));
  expect_everywhere([&](const Arrays& in) { return grad(last)(in[0], in[1]); }, inputs, array(1.0F));
  expect_everywhere([&](const Arrays& in) { return scan(step, in[0], in[1]).second; }, inputs, zeros({0}, f32));
  EXPECT_THAT(error_of([] { sum_of_squares(zeros({0}), 0); }), testing::HasSubstr("f64[0]"));
}

TEST(Scan, InReverseLinesItsOutputsUpWithItsInputs) {
  const auto digits = [](const Array& v) {
    const auto step = [](const Array& c, const Array& x) { return std::pair(10 * c + x, 10 * c + x); };
    return scan(step, 0, v, {.reverse = true}).second;
  };
  expect_everywhere([&](const Arrays& in) { return digits(in[0]); }, {floats({1, 2, 3})}, floats({321, 32, 3}));
  expect_everywhere([&](const Arrays& in) { return grad([&](const Array& v) { return sum(digits(v)); })(in[0]); },
                    {floats({1, 2, 3})}, floats({1, 11, 111}));
}

TEST(Cond, UnderVmapKeepsTheUntakenBranchOutOfTheGradient) {
  const auto own = [](const Array& v) { return cond(v > 0, [&] { return log(v); }, [&] { return 2 * v; }); };
  expect_everywhere([&](const Arrays& in) { return grad([&](const Array& v) { return sum(vmap(own)(v)); })(in[0]); },
                    {floats({0, 4})}, floats({2, 0.25}));
  const auto shared = [](const Array& w, const Array& vs) {
    return sum(vmap([&](const Array& v) { return cond(v > 0, [&] { return w * log(v); }, [&] { return w; }); })(vs));
  };
  expect_everywhere([&](const Arrays& in) { return grad(shared)(in[0], in[1]); }, {array(3.0F), floats({0, 4})},
                    array(1 + std::log(4), f32));
}

TEST(Cond, KeepsWhatOnlyTheUntakenBranchReadsOutOfTheGradient) {
  const auto f = [](const Array& x) {
    Array root = sqrt(x);
    return cond(x > 0, [&] { return root; }, [&] { return 3 * x; });
  };
  expect_everywhere([&](const Arrays& in) { return grad(f)(in[0]); }, {array(0.0F)}, array(3.0F));
}

TEST(Cond, UnderVmapNeverRunsALoopOnALaneThatWouldNotEnd) {
  const auto guarded = [](const Array& n) { return cond(n > 0, [&] { return collatz_steps(n); }, [] { return -1; }); };
  expect_everywhere([&](const Arrays& in) { return vmap(guarded)(in[0]); }, {array({0, 6, -1})}, array({-1, 8, -1}));
  expect_everywhere([&](const Arrays& in) { return vmap(vmap(guarded))(in[0]); }, {array({{0, 0}, {0, 2}})},
                    array({{-1, -1}, {-1, 1}}));
}

TEST(Switch, ClampsItsIndexAndGivesScalarsTheTypeOfTheOtherBranches) {
  const auto pick = [](const Array& i, const Array& x) {
    return switch_(i, [] { return 7; }, [&] { return x; }, [&] { return -x; });
  };
  const Array indices = array<std::int64_t>({-(1LL << 32) + 1, 0, 1, 2, 1LL << 32});
  const Array expected = floats({7, 7, 3, -3, -3});
  expect_everywhere([&](const Arrays& in) { return vmap(pick, {0, none})(in[0], in[1]); }, {indices, array(3.0F)},
                    expected);
  for (int i = 0; i < indices.size(); ++i) {
    expect_everywhere([&](const Arrays& in) { return pick(in[0], in[1]); }, {indices[i], array(3.0F)}, expected[i]);
  }
}

/// Expects `f(input)` to print `lines` eagerly and on each backend.
template <class F>
void expect_printed(const F& f, const Array& input, const std::string& lines) {
  const auto printed = [&](const auto& function) {
    testing::internal::CaptureStderr();
    function(input);
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(printed(f), lines);
  for (const char* backend : {"interpreter", "cpu"}) EXPECT_EQ(printed(jit(f, {.backend = backend})), lines) << backend;
}

Array halve_below_one(const Array& start) {
  const auto step = [](const Array& x) {
    debug_print("x={}", x);
    return x / 2;
  };
  return while_loop([](const Array& x) { return x >= 1; }, step, start);
}

TEST(DebugPrint, IsNeitherDroppedSharedNorHoisted) {
  const auto f = [](const Array& x) {
    debug_print("{} and {}", x, flip(x) * 2);
    for_loop(0, 2, [](const Array& /*i*/, const Array& unused) { return debug_print("same"), unused; }, x);
    for (int i = 0; i < 2; ++i) cond(x[0] > 0, [&] { debug_print("{}", x[0]); }, [] { debug_print("never"); });
    return x;
  };
  expect_printed(f, array({1, 2}), "[1, 2] and [4, 2]\nsame\nsame\n1\n1\n");
}

TEST(DebugPrint, WorksInAScanThatStacksResults) {
  const auto step = [](const Array& c, const Array& x) { return debug_print("{{{}}}", c), std::pair(c + x, c * x); };
  expect_printed([&](const Array& xs) { return scan(step, 0.0, xs).second; }, array({1., 2., 3.}), "{0}\n{1}\n{3}\n");
}

TEST(DebugPrint, RefusesFormatSpecs) {
  EXPECT_THAT(error_of([] { debug_print("{:.3f}", array(1.0)); }), testing::HasSubstr("{:.3f} are not supported"));
}

TEST(DebugPrint, IsNotRepeatedByDerivatives) {
  const std::string lines = "x=3\nx=1.5\n";
  const auto squared = [](const Array& x) { return square(halve_below_one(x)); };
  const auto nested = [&](const Array& x) {
    const auto branch = [&](const Array& y) { return cond(y > 0, [&] { return squared(y); }, [&] { return y; }); };
    return for_loop(0, 1, [&](const Array& /*i*/, const Array& y) { return checkpoint(branch)(y); }, x);
  };
  expect_printed(jacfwd(squared), array(3.0), lines);
  expect_printed(grad(squared), array(3.0), lines);
  expect_printed(grad(grad(nested)), array(3.0), lines);
}

TEST(DebugPrint, UnderVmapPrintsWhatALoopOverTheLanesWould) {
  expect_printed(vmap(halve_below_one), array({2.5, 0.5, 1.5}), "x=2.5\nx=1.25\nx=1.5\n");
}

}  // namespace
}  // namespace cotan::test
