// jit, programs and executables.
#include <gmock/gmock.h>
#include <pthread.h>

#include <map>
#include <thread>

#include "array/allocations.h"
#include "support/arrays.h"

namespace cotan::test {
namespace {

using testing::HasSubstr;

Array loss(const Array& w, const Array& x, const Array& y) { return mean(square(tanh(matmul(x, w)) - y)); }

Arrays loss_inputs(unsigned seed) {
  return {random_array({40, 7}, seed), random_array({300, 40}, seed + 1), random_array({300, 7}, seed + 2)};
}

TEST(Jit, GivesTheEagerBits) {
  const Arrays in = loss_inputs(1);
  const auto [value, gradient] = jit(value_and_grad(loss))(in[0], in[1], in[2]);
  EXPECT_TRUE(identical(value, loss(in[0], in[1], in[2])));
  EXPECT_TRUE(identical(gradient, grad(loss)(in[0], in[1], in[2])));
}

TEST(Jit, CompilesTheGradientOfAHundredThousandNodesOnASmallStack) {
  const auto long_chain = [](Array x) {
    for (int i = 0; i < 50'000; ++i) x = -x + 1;
    return sum(x * x);
  };
  Array gradient;
  std::function<void()> work = [&] { gradient = jit(grad(long_chain))(full({20}, 3.0)); };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 20);
  pthread_t thread{};
  const auto run = [](void* f) -> void* { return (*static_cast<std::function<void()>*>(f))(), nullptr; };
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  EXPECT_TRUE(identical(gradient, full({20}, 6.0)));
}

TEST(Jit, TracesOnceForEachTypeAndStructureButNotForEachScalar) {
  int traces = 0;
  const auto scale = jit([&](const std::map<std::string, Array>& tree, const Array& factor) {
    ++traces;
    return tree_map([&](const Array& x) { return x * factor; }, tree);
  });
  using Map = std::map<std::string, Array>;
  EXPECT_EQ(scale(Map{{"a", ones({1})}}, 2.0).at("a").item(), 2);
  EXPECT_EQ(scale(Map{{"a", ones({1})}}, 3.0).at("a").item(), 3);
  EXPECT_EQ(traces, 1);
  EXPECT_EQ(scale(Map{{"b", ones({1})}}, 4.0).at("b").item(), 4);
  EXPECT_EQ(scale(Map{{"b", ones({2})}}, 4.0).at("b").size(), 2);
  EXPECT_EQ(scale(Map{{"b", ones({2}, f32)}}, 4.0).at("b").dtype(), f32);
  EXPECT_EQ(scale(Map{{"a", ones({1})}}, 5.0).at("a").item(), 5);
  EXPECT_EQ(traces, 4);
}

TEST(Jit, TellsStaticValuesApartByTheirBits) {
  const auto reciprocal = jit([](const Array& x, double s) { return 1 / (x * s); });
  EXPECT_EQ(reciprocal(1.0, Static{0.0}).item(), kInf);
  EXPECT_EQ(reciprocal(1.0, Static{-0.0}).item(), -kInf);
  const auto shaped = jit([](const Shape& shape) { return ones(shape); });
  EXPECT_EQ(shaped(Static{Shape{2, 3}}).shape(), (Shape{2, 3}));
  EXPECT_EQ(shaped(Static{Shape{3, 2}}).shape(), (Shape{3, 2}));
}

TEST(Jit, CopiesWhatTheFunctionCaptures) {
  double offset = 1;
  const Array captured = view(&offset, {});
  const auto shifted = jit([&](const Array& x) { return x + captured; });
  EXPECT_EQ(shifted(1.0).item(), 2);
  offset = 100;
  EXPECT_EQ(shifted(1.0).item(), 2);
}

TEST(Program, AndAPullbackKeepTheirConstantsWhenAResultIsOverwritten) {
  const Executable increment = compile(trace([](const Array& x) { return x + 1; }, array(0.0)));
  const auto overwrite = [&](const Arrays& x) { increment.run(x, x); };

  const Program seven = trace([] { return array(7.0); });
  overwrite(seven({}));
  EXPECT_EQ(seven({})[0].item(), 7);

  const auto pullback = vjp([](const Array& x) { return floor(x); }, array(0.5)).second;
  overwrite({pullback(array(1.0))});
  EXPECT_EQ(pullback(array(1.0)).item(), 0);
}

TEST(Executable, PrintsEveryStage) {
  const Arrays in = loss_inputs(1);
  const Program program = trace(grad(loss), in[0], in[1], in[2]);
  const Executable executable = compile(program, {.backend = "cpu", .threads = 2});
  EXPECT_THAT(to_string(program), HasSubstr("tanh"));
  EXPECT_EQ(executable.graph(), to_string(program));
  EXPECT_THAT(executable.llvm(), HasSubstr("define"));
  for (const std::string& stage : {executable.plan(), executable.loops(), executable.assembly()}) EXPECT_NE(stage, "");
  EXPECT_GE(executable.arena_bytes(), 0);
}

TEST(Executable, WritesIntoTheCallersBuffersWithoutAllocating) {
  const Arrays in = loss_inputs(1);
  const Arrays strided{in[0], transpose(copy(transpose(in[1]))), in[2]};
  for (const int threads : {1, 2}) {
    const Executable executable = compile(trace(grad(loss), in[0], in[1], in[2]), {.threads = threads});
    for (const Arrays& inputs : {in, strided}) {
      std::vector<double> memory(in[0].size());
      const Arrays outputs{view(memory.data(), in[0].shape())};
      executable.run(inputs, outputs);
      const std::int64_t before = allocation_count();
      executable.run(inputs, outputs);
      EXPECT_EQ(allocation_count(), before);
      EXPECT_EQ(memory, grad(loss)(in[0], in[1], in[2]).to_vector());
      EXPECT_GT(allocation_count(), before);
    }
  }
}

TEST(Executable, TakesManyArraysAndReturnsAnInputTwice) {
  const Arrays inputs = unstack(counting({50, 2}));
  const Executable executable = compile(trace([](const Arrays& in) { return std::pair(in, in[7]); }, inputs));
  const Arrays outputs = executable(inputs);
  EXPECT_TRUE(identical(stack(outputs), concatenate({stack(inputs), inputs[7][newaxis]})));
  const std::int64_t before = allocation_count();
  executable.run(inputs, outputs);
  EXPECT_EQ(allocation_count(), before);
}

TEST(Executable, BecomesPartOfAnOuterTransform) {
  const Executable executable = compile(trace(square, 1.0));
  EXPECT_EQ(grad([&](const Array& x) { return executable(x)[0]; })(3.0).item(), 6);
}

TEST(Executable, AndJitServeSeveralThreadsAtOnce) {
  const Arrays first = loss_inputs(0);
  const Executable executable = compile(trace(grad(loss), first[0], first[1], first[2]), {.threads = 2});
  const auto jitted = jit(grad(loss));
  std::vector<std::jthread> threads;
  for (unsigned seed = 0; seed < 4; ++seed) {
    threads.emplace_back([&, seed] {
      Arrays in = loss_inputs(seed);
      if (seed % 2 == 1) in[1] = flip(in[1], 0);
      const Array expected = grad(loss)(in[0], in[1], in[2]);
      for (int call = 0; call < 10; ++call) {
        EXPECT_TRUE(identical(executable(in)[0], expected));
        EXPECT_TRUE(identical(jitted(in[0], in[1], in[2]), expected));
      }
    });
  }
}

}  // namespace
}  // namespace cotan::test
