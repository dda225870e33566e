// What any real device must do. `make gpu-check` runs each test on every device. A test is skipped for a backend that
// is not ready, and one of Exact's bits for a device that cannot have them.
#include <cotan/nn.h>
#include <gmock/gmock.h>

#include <iostream>
#include <thread>

#include "backend/coverage.h"
#include "backend/gpu/self_test.h"
#include "gpu/devices.h"
#include "support/counting_memory.h"
#include "support/graphs.h"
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
    is_exact = is.keeps_subnormals && rounds;
    has_f64 = is.has_f64;
    if (!is.keeps_subnormals || !is.rounds_division) options.numerics = Numerics::Fast;
  }

  /// In the widest type that the device has.
  Array reals(const Shape& shape, unsigned seed) const {
    return astype(random_array(shape, seed), has_f64 ? f64 : f32);
  }

  CompileOptions options{.backend = GetParam()};
  std::shared_ptr<gpu::Device> device;
  bool is_exact = false;
  bool has_f64 = false;
};

#define SKIP_UNLESS(condition) \
  if (!(condition)) GTEST_SKIP() << to_string(device->description())

TEST_P(OnDevice, PassesTheSelfTests) {
  using enum plan::KernelKind;
  plan::KernelKinds kinds{transposition, reduction, scatter, product, fused};
  if (device->description().limits.uses_matrix_unit) kinds.insert(matrix_unit);
  EXPECT_NO_THROW(gpu::require_self_tests(device, kinds, {}));
}

/// Unless COTAN_TEST_SAMPLES asks for more, a few that change with the seed.
TEST_P(OnDevice, OpCasesHaveTheInterpretersBits) {
  SKIP_UNLESS(is_exact);
  const std::vector<RandomProgram> programs =
      has_f64 ? joined(op_case_programs(f32), op_case_programs(f64)) : op_case_programs(f32, false);
  const int count = std::min<int>(samples_or(2), programs.size());
  for (int i = 0; i < count; ++i)
    ASSERT_EQ(
        difference_on(device, programs[(i * programs.size() / count + GTEST_FLAG_GET(random_seed)) % programs.size()]),
        "");
}

TEST_P(OnDevice, BranchesWithBarriersInTheirArmsHaveTheInterpretersBits) {
  SKIP_UNLESS(is_exact && has_f64);
  const RandomProgram program = random_program(1'000'109, {.max_elements = 2000, .max_ops = 30});
  ASSERT_FALSE(find_nodes(program.graph, "cond").empty());
  EXPECT_EQ(difference_on(device, program), "");
}

TEST_P(OnDevice, AWhileLoopInsideAKernelHasTheInterpretersBits) {
  SKIP_UNLESS(is_exact);
  const ir::Tensors inputs{tensor({f32, {9}}, {1, 2, 3, 4, 5, 6, 7, 8, 9}), tensor({i32, {}}, {3})};
  const auto has_fuel = [](const ir::Values& s) { return ir::less(0, s[1]); };
  const auto grow = [](const ir::Values& s) { return ir::Values{s[0] * 1.5, s[1] - 1}; };
  const GraphFunction function = [&](const ir::Values& x) {
    return scan(2, {x[1]}, {x[0]}, {}, [&](const ir::Values& s) {
      return ir::Values{while_loop({}, {s[1], s[0]}, has_fuel, grow)[0] + s[1]};
    });
  };
  EXPECT_EQ(difference_on(device, {test::trace(types_of(inputs), function), inputs}), "");
}

TEST_P(OnDevice, RandomProgramsHaveTheInterpretersBits) {
  SKIP_UNLESS(is_exact);
  const auto suits = [&](const RandomProgram& program) { return has_f64 || !computes_in_f64(program); };
  uint64_t seed = uint64_t{100'000} * GTEST_FLAG_GET(random_seed) + 1;
  for (int left = samples_or(12); left > 0; ++seed) {
    const RandomProgram program =
        random_program(seed, {.max_elements = seed % 3 == 0 ? 20'000 : 2000, .halves = seed % 5 == 0});
    if (!suits(program)) continue;
    --left;
    ASSERT_EQ(difference_on(device, program), "") << seed;
    if (seed % 3 != 0) continue;
    if (const RandomProgram model = random_model(seed / 3); suits(model)) {
      ASSERT_EQ(difference_on(device, model), "") << "model " << seed / 3;
    }
  }
}

TEST_P(OnDevice, RecurrentCellsHaveTheInterpretersBits) {
  SKIP_UNLESS(is_exact);
  for (const char* const cell : {"elman", "lstm", "gru", "slstm"})
    EXPECT_EQ(difference_on(device, recurrent_program(cell, 3, 4, 2, 40)), "") << cell;
}

TEST_P(OnDevice, NormedCellsHaveTheInterpretersBits) {
  SKIP_UNLESS(is_exact);
  EXPECT_EQ(difference_on(device, normed_recurrence("np", 160, f32)), "");
  EXPECT_EQ(difference_on(device, normed_recurrence("mpn", 100, has_f64 ? f64 : f32)), "");
}

TEST_P(OnDevice, IsRefusedInAForkedChild) {
  const auto twice = jit([](const Array& x) { return x + x; }, options);
  Array x = twice(reals({5}, 1));
  wait_for(x);
  const auto child = [&] {
    alarm(20);
    const std::string other = GetParam().substr(0, GetParam().find(':')) + ":99";
    const std::array refusals{error_of([&] { twice(x); }), error_of([&] { x[0].item(); }),
                              error_of([&] { wait_for(x); }), error_of([&] { to_device(zeros({3}), other); })};
    x = zeros({});
    for (const std::string& refusal : refusals) std::cerr << refusal << '\n';
    std::_Exit(0);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "(.*does not survive fork){4}");
  EXPECT_TRUE(identical(twice(x), 4 * reals({5}, 1)));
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
  const Array start = reals({5, 7}, 1);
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
  const Array empty = to_device(start[slice(0, 0)], GetParam());
  EXPECT_EQ(device_of(empty), GetParam());
  EXPECT_TRUE(identical(jit([](const Array& z) { return z + z; }, options)(empty), start[slice(0, 0)]));
  EXPECT_TRUE(identical(twice(transpose(to_device(transpose(start), GetParam())))[0], 2 * start));
}

TEST_P(OnDevice, ContractsInPlaceInTheCallersMemoryIfTheDeviceCanReachIt) {
  const Array a = complex(reals({100, 100}, 1), reals({100, 100}, 2));
  const Array given = copy(a);
  const Array memory = zeros({100, 200}, a.dtype());
  const Array c = transpose(memory[{slice(), slice(1, none, 2)}]);
  CountingMemory lender;
  const Array two = full({}, 2, has_f64 ? f64 : f32);
  const auto update = [&] {
    c("i,l").with({.compile = options, .workspace = &lender}) += two * a("i,j") * conj(a("j,k")) * a("l,k");
  };
  if (!GetParam().starts_with("opencl")) {
    EXPECT_THAT(error_of(update), testing::HasSubstr("cannot reach the workspace"));
  } else {
    update();
    const Array expected = 2 * einsum("ij,jk,lk", a, conj(a), a);
    if (has_f64) {
      EXPECT_TRUE(close(c, expected, 1e-9));
    } else {
      EXPECT_LT((max(abs(c - expected)) / max(abs(expected))).item(), 1e-5);
    }
  }
  EXPECT_TRUE(identical(memory[{slice(), slice(0, none, 2)}], zeros({100, 100}, a.dtype())));
  EXPECT_TRUE(identical(a, given));
  EXPECT_GT(lender.lent, 0);
  EXPECT_EQ(lender.returned, lender.lent);
}

TEST_P(OnDevice, TrainsWithTheCpusBits) {
  // An optimizer works out its scalars in f64.
  SKIP_UNLESS(options.numerics == Numerics::Exact && has_f64);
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
  const Array x = reals({300, 300}, 1);
  const std::vector<KernelTime> times =
      time_kernels(cotan::trace([](const Array& y) { return y * y; }, x), {x}, 2, options);
  ASSERT_EQ(times.size(), 1);
  EXPECT_GT(times[0].seconds, 0);
}

TEST_P(OnDevice, ServesSeveralThreadsAtOnce) {
  const auto f = [](const Array& x) { return sum(x * x) + x; };
  const Executable executable = compile(cotan::trace(f, reals({100'000}, 0)), options);
  std::vector<std::jthread> threads;
  for (int seed = 0; seed < 3; ++seed) {
    threads.emplace_back([&, seed] {
      // No order rounds the sums of whole numbers.
      const Array x = is_exact ? reals({100'000}, seed) : floor(8 * reals({100'000}, seed));
      const Array expected = f(x);
      for (int i = 0; i < 10; ++i) EXPECT_TRUE(identical(executable(x)[0], expected));
    });
  }
}

std::vector<std::string> all_devices() {
  std::vector<std::string> names;
  for (const char* const runtime : {"opencl", "cuda", "hip"})
    names = joined(names, std::ranges::find(backend::backends(), runtime, &backend::Backend::name)->names());
  return names;
}

INSTANTIATE_TEST_SUITE_P(Gpu, OnDevice, testing::ValuesIn(all_devices()), [](const auto& info) {
  std::string name = info.param;
  std::ranges::replace(name, ':', '_');
  return name;
});

}  // namespace
}  // namespace cotan::test
