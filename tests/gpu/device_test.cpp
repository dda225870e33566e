// What any real device must do. Each test is skipped for a backend that is not ready, and `make gpu-check` runs them
// all.
#include <cotan/nn.h>
#include <gmock/gmock.h>

#include <thread>

#include "backend/coverage.h"
#include "backend/gpu/self_test.h"
#include "gpu/devices.h"
#include "support/counting_memory.h"
#include "support/models.h"
#include "support/refusals.h"

namespace cotan::test {
namespace {

class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    try {
      device = backend::device_of({.backend = GetParam()});
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
    const gpu::Description& is = device->description();
    // Oclgrind divides with the host's instructions, though it does not say so.
    const bool rounds = is.rounds_division || is.name.starts_with("Oclgrind");
    if (!is.has_f64 || !is.keeps_subnormals || !rounds) GTEST_SKIP() << to_string(is);
  }

  CompileOptions options{.backend = GetParam()};
  std::shared_ptr<gpu::Device> device;
};

TEST_P(OnDevice, PassesTheSelfTests) {
  using enum plan::KernelKind;
  plan::KernelKinds kinds{transposition, reduction, scatter, product, fused};
  if (device->description().limits.uses_matrix_unit) kinds.insert(matrix_unit);
  EXPECT_NO_THROW(gpu::require_self_tests(device, kinds, {}));
}

/// Unless COTAN_TEST_SAMPLES asks for more, a few that change with the seed.
TEST_P(OnDevice, OpCasesHaveTheInterpretersBits) {
  const std::vector<RandomProgram> programs = joined(op_case_programs(f32), op_case_programs(f64));
  const int count = std::min<int>(samples_or(2), programs.size());
  for (int i = 0; i < count; ++i)
    ASSERT_EQ(
        difference_on(device, programs[(i * programs.size() / count + GTEST_FLAG_GET(random_seed)) % programs.size()]),
        "");
}

TEST_P(OnDevice, RandomProgramsHaveTheInterpretersBits) {
  const uint64_t first = uint64_t{100'000} * GTEST_FLAG_GET(random_seed) + 1;
  for (uint64_t seed = first; seed < first + samples_or(12); ++seed) {
    ASSERT_EQ(difference_on(device, random_program(seed, {.max_elements = seed % 3 == 0 ? 20'000 : 2000,
                                                          .halves = seed % 5 == 0})),
              "")
        << seed;
    if (seed % 3 == 0) {
      ASSERT_EQ(difference_on(device, random_model(seed / 3)), "") << "model " << seed / 3;
    }
  }
}

TEST_P(OnDevice, RecurrentCellsHaveTheInterpretersBits) {
  for (const char* const cell : {"elman", "lstm", "gru", "slstm"})
    EXPECT_EQ(difference_on(device, recurrent_program(cell, 3, 4, 2, 40)), "") << cell;
}

TEST_P(OnDevice, HalfProductsUnderFastStayWithinTheEnvelope) {
  for (const DType dtype : {f16, bf16}) {
    const Arrays x{astype(random_array({150, 300}, 1), dtype), astype(random_array({300, 170}, 2), dtype)};
    const Program program = cotan::trace([](const Arrays& y) { return matmul(y[0], y[1]); }, x);
    const Array bound = estimate_envelope(program, x)[0];
    for (const bool use_blas : {false, true}) {
      const Array found =
          compile(program, {.backend = GetParam(), .numerics = Numerics::Fast, .use_blas = use_blas})(x)[0];
      EXPECT_TRUE(all(abs(astype(found, f64) - astype(program(x)[0], f64)) <= bound).item<bool>());
    }
  }
}

TEST_P(OnDevice, ArraysStayThereAndAreSeenAlikeFromBothSides) {
  const Array start = random_array({5, 7}, 1);
  const Executable twice = compile(cotan::trace([](const Array& x) { return x + x; }, start), options);
  const Array x = twice(start)[0];
  EXPECT_EQ(device_of(start), "cpu");
  EXPECT_EQ(device_of(x), GetParam());
  const Array row = x[2];
  twice.run({&x, 1}, {&x, 1});
  EXPECT_TRUE(identical(row, 4 * start[2]));
  row("j") = start[0]("j");
  const Array y = twice(x)[0];
  EXPECT_TRUE(identical(y[2], 2 * start[0]));
  EXPECT_TRUE(identical(jit([&](const Array& z) { return z + y; })(y)[4], 16 * start[4]));
  EXPECT_EQ(device_of(to_device(y, "cpu")), "cpu");
  EXPECT_TRUE(identical(twice(transpose(to_device(transpose(start), GetParam())))[0], 2 * start));
}

TEST_P(OnDevice, ContractsInPlaceInTheCallersMemoryIfTheDeviceCanReachIt) {
  const Array a = complex(random_array({100, 100}, 1), random_array({100, 100}, 2));
  const Array given = copy(a);
  const Array memory = zeros({100, 200}, c128);
  const Array c = transpose(memory[{slice(), slice(1, none, 2)}]);
  CountingMemory lender;
  const auto update = [&] {
    c("i,l").with({.compile = options, .workspace = &lender}) += 2 * a("i,j") * conj(a("j,k")) * a("l,k");
  };
  if (GetParam() != "opencl") {
    EXPECT_THAT(error_of(update), testing::HasSubstr("cannot reach the workspace"));
  } else {
    update();
    EXPECT_TRUE(close(c, 2 * einsum("ij,jk,lk", a, conj(a), a), 1e-9));
  }
  EXPECT_TRUE(identical(memory[{slice(), slice(0, none, 2)}], zeros({100, 100}, c128)));
  EXPECT_TRUE(identical(a, given));
  EXPECT_GT(lender.lent, 0);
  EXPECT_EQ(lender.returned, lender.lent);
}

TEST_P(OnDevice, TrainsWithTheCpusBits) {
  const Array x = astype(random_array({40, 20}, 1), f32);
  const Array labels = arange(40) % 3;
  const auto model = [](const nn::Scope& scope, const Array& input) { return nn::Linear{3}(scope, input); };
  const auto loss = [&](const nn::Scope& scope, const Array& input, const Array& y) {
    return nn::cross_entropy(model(scope, input), y);
  };
  const auto trained = [&](const CompileOptions& where) {
    nn::TrainState state = nn::train_state(nn::init(random::key(0), model, x), nn::adam(0.1), random::key(1));
    const auto step = nn::train_step(loss, nn::adam(0.1), where);
    for (int i = 0; i < 3; ++i) step(state, x, labels);
    return leaves(state);
  };
  const Arrays there = trained(options);
  const Arrays here = trained({});
  for (std::size_t i = 0; i < here.size(); ++i) {
    EXPECT_EQ(device_of(there[i]), GetParam());
    EXPECT_TRUE(identical(there[i], here[i]));
  }
}

TEST_P(OnDevice, PrintsInsideALoopAndTimesItsKernels) {
  const auto count = [](const Array& xs) {
    const auto step = [](const Array& total, const Array& x) {
      debug_print("at {}", total);
      return std::pair(total + x, none);
    };
    return scan(step, xs[0], xs).first;
  };
  const Array xs = array({1, 2, 3});
  const auto printed = [&](const CompileOptions& where) {
    const Executable executable = compile(cotan::trace(count, xs), where);
    testing::internal::CaptureStderr();
    EXPECT_EQ(executable(xs)[0].item(), 7);
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_THAT(printed(options), testing::AllOf(testing::HasSubstr("at 4"), printed({})));
  const Array x = random_array({300, 300}, 1);
  const std::vector<KernelTime> times =
      time_kernels(cotan::trace([](const Array& y) { return y * y; }, x), {x}, 2, options);
  ASSERT_EQ(times.size(), 1);
  EXPECT_GT(times[0].seconds, 0);
}

TEST_P(OnDevice, ServesSeveralThreadsAtOnce) {
  const auto f = [](const Array& x) { return sum(x * x) + x; };
  const Executable executable = compile(cotan::trace(f, zeros({100'000}, f64)), options);
  std::vector<std::jthread> threads;
  for (int seed = 0; seed < 3; ++seed) {
    threads.emplace_back([&, seed] {
      const Array x = random_array({100'000}, seed);
      const Array expected = f(x);
      for (int i = 0; i < 10; ++i) EXPECT_TRUE(identical(executable(x)[0], expected));
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Gpu, OnDevice, testing::Values("opencl", "cuda", "hip"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace cotan::test
