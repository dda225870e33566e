// The CUDA, HIP and Metal source gives the interpreter's bits on the emulator.
//
// For a longer hunt, pass --gtest_random_seed=N, or set COTAN_TEST_SAMPLES to the number of programs.
#include <cotan/error.h>
#include <gmock/gmock.h>

#include "backend/gpu/gpu.h"
#include "backend/gpu/self_test.h"
#include "emulator/emulator.h"
#include "gpu/devices.h"
#include "interpret/interpret.h"
#include "ops/contract.h"
#include "ops/ops.h"
#include "support/graphs.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/random_data.h"

namespace cotan::test {
namespace {

using testing::HasSubstr;

/// Each language at each of its wave sizes, with a GPU's limits and with low ones. Without shuffles, CUDA has the plans
/// of OpenCL.
class Devices {
 public:
  plan::Choices choices{};

  Devices() {
    gpu::Description plain = description_of("cuda");
    plain.limits.has_shuffles = false;
    for (const gpu::Description& description : {description_of("cuda", "sm_90"), description_of("hip", "gfx942"),
                                                description_of("metal"), description_of("hip", "gfx1100"), plain}) {
      all_.push_back(emulated(description));
      all_.push_back(emulated(shrunk(description)));
    }
  }

  /// On the next device that has what the program needs.
  std::string difference(const RandomProgram& program, const backend::Options& options = {}) {
    for (;;) {
      try {
        return difference_on(all_[turn_++ % all_.size()], program, options, &choices);
      } catch (const Error& error) {
        if (std::string(error.what()).find("computes in f64") == std::string::npos) throw;
      }
    }
  }

 private:
  std::vector<std::shared_ptr<gpu::Device>> all_;
  std::size_t turn_ = 0;
};

uint64_t first_seed() { return uint64_t{100'000} * GTEST_FLAG_GET(random_seed); }

TEST(Emulated, RandomProgramsReachEveryChoiceOfThePlanner) {
  Devices devices;
  Random random(first_seed());
  const int count = samples_or(120);
  for (uint64_t seed = first_seed(); seed < first_seed() + count; ++seed) {
    const RandomProgram program =
        random_program(seed, {.max_elements = seed % 3 == 0 ? 20'000 : 2000, .halves = seed % 7 == 0});
    backend::Options options;
    if (one_in(random, 2)) {
      for (const Type& type : ir::types_of(program.graph, program.graph.outputs))
        options.output_strides.push_back(random_output_strides(random, type.shape));
    }
    ASSERT_EQ(devices.difference(program, options), "") << "program " << seed;
  }
  for (uint64_t seed = first_seed() + 1; seed < first_seed() + count / 3; ++seed)
    ASSERT_EQ(devices.difference(random_model(seed)), "") << "model " << seed;
  for (auto c = static_cast<std::size_t>(plan::kFirstGpuChoice); c < devices.choices.size(); ++c) {
    EXPECT_TRUE(devices.choices[c][0]) << "Choice " << c << " was never declined";
    // Exact never takes it.
    if (static_cast<plan::Choice>(c) == plan::Choice::use_matrix_unit) continue;
    EXPECT_TRUE(devices.choices[c][1]) << "Choice " << c << " was never taken";
  }
}

TEST(Emulated, EveryOpCaseAndItsGradient) {
  Devices devices;
  for (const DType real : {f32, f64}) {
    for (const RandomProgram& program : op_case_programs(real)) ASSERT_EQ(devices.difference(program), "");
  }
}

TEST(Emulated, TheRecurrentCellsWithWeightsInRegistersInSharedMemoryAndNeither) {
  gpu::Description few_registers = description_of("hip", "gfx942");
  few_registers.limits.registers = 14 << 10;
  for (const char* const cell : {"elman", "lstm", "gru", "slstm"}) {
    const RandomProgram program = recurrent_program(cell, 3, 4, 2, 40);
    for (const gpu::Description& description :
         {description_of("cuda", "sm_80"), description_of("metal"), few_registers, shrunk(few_registers)})
      ASSERT_EQ(difference_on(emulated(description), program), "") << cell;
  }
  ASSERT_EQ(difference_on(emulated(description_of("cuda", "sm_90")), recurrent_program("lstm", 2, 3, 12, 64, bf16)),
            "");
}

TEST(Emulated, ACellsReductionsLeaveItsResidentWeightsAlone) {
  gpu::Description plain = description_of("cuda", "sm_90");
  plain.limits.has_shuffles = false;
  plain.limits.threads = 256;
  const auto device = emulated(plain);
  for (const auto& [steps, size, dtype] : {std::tuple{"np", 160, f32},
                                           {"np", 100, f64},
                                           {"pn", 160, f32},
                                           {"pmp", 160, f32},
                                           {"mpnpm", 100, f64},
                                           {"npnp", 150, f32}}) {
    const RandomProgram program = normed_recurrence(steps, size, dtype);
    EXPECT_THAT(to_string(gpu::make_plan(program.graph, strides_of(program.inputs), plain.limits, {})),
                HasSubstr("weights resident in shared memory"));
    EXPECT_EQ(difference_on(device, program), "") << steps;
  }
}

TEST(Emulated, OutputsMayOverwriteInputs) {
  const auto device = emulated(shrunk(description_of("cuda")));
  int donated = 0;
  for (uint64_t seed = first_seed(); donated < samples_or(120) / 6; ++seed) {
    const auto [graph, given] = random_program(seed, {.max_elements = 2000});
    const Donation donation(graph, given, seed);
    if (!donation.has_donor()) continue;
    ++donated;
    ASSERT_EQ(donation.difference(*gpu::compile(graph, strides_of(donation.inputs), device, donation.options)), "")
        << to_string(graph);
  }
}

TEST(Emulated, AMapThatTransposesMayOverwriteWhatItTransposes) {
  Random random(first_seed());
  const Type type{f32, {100, 100}};
  const ir::Tensors inputs{random_tensor(random, type, false), random_tensor(random, type, false).permuted({1, 0})};
  const ir::Graph graph = trace({type, type}, [](const ir::Values& x) {
    const ir::Value first = x[0] * x[1];
    return ir::Values{first, first + x[1]};
  });
  const backend::Options options{.donors = {0, 1}, .output_strides = strides_of(inputs)};
  const ir::Tensors outputs{inputs[0].copy(), inputs[1].permuted({1, 0}).copy().permuted({1, 0})};
  const auto compiled = gpu::compile(graph, strides_of(inputs), emulated(shrunk(description_of("cuda"))), options);
  EXPECT_EQ(compiled->plan()->kernels.size(), 1);
  EXPECT_THAT(compiled->show(backend::Stage::plan), HasSubstr("transposed through shared memory"));
  compiled->run_on_device(joined(outputs, outputs), nullptr);
  EXPECT_EQ(first_difference(interpret(graph, inputs), outputs), "");
}

/// Small whole numbers, whose products and sums no order rounds.
Tensor whole_numbers(Random& random, const Type& type) {
  return make_tensor(type, [&](int64_t /*position*/) {
    return Scalar::from_double(type.dtype, static_cast<double>(random_integer(random, -7, 7)));
  });
}

TEST(Emulated, TheMatrixUnitMultipliesEveryShapeAndLayoutWithTheCastInItsKernel) {
  Random random(first_seed());
  for (int turn = 0; turn < 12; ++turn) {
    const DType dtype = std::array{f16, bf16, f32}[turn % 3];
    const Shape extents{random_integer(random, 1, 3), random_integer(random, 17, 150), random_integer(random, 17, 150),
                        random_integer(random, 17, 150)};
    const auto operand = [&](int64_t rows, int64_t columns) {
      const Type type{dtype, {extents[0], rows, columns}};
      Tensor strided = allocate_strided(type, random_output_strides(random, type.shape));
      copy_elements(whole_numbers(random, type), strided);
      return strided;
    };
    const ir::Tensors inputs{operand(extents[1], extents[2]), operand(extents[2], extents[3])};
    const ir::Graph graph = trace(
        types_of(inputs), [](const ir::Values& x) { return ir::Values{contract(x[0], x[1], {0}, {0}, {2}, {1})}; });
    gpu::Description description = description_of("cuda", "sm_80");
    description.limits.processors = turn < 6 ? 1 : 100;
    description.limits.launch_work = 0;
    const auto compiled = gpu::compile(graph, strides_of(inputs), emulated(description),
                                       {.fast = true, .use_blas = false, .tf32 = dtype == f32});
    const std::string plan = compiled->show(backend::Stage::plan);
    EXPECT_THAT(plan, HasSubstr("matrix unit"));
    EXPECT_EQ(compiled->plan()->kernels.size(), 1) << plan;
    EXPECT_EQ(doubles(run_compiled(graph, inputs, *compiled, {})[0]), doubles(interpret(graph, inputs)[0])) << plan;
  }
}

TEST(Emulated, Tf32RoundsToTheNearestAndKeepsWhatIsNotFinite) {
  constexpr double kMost = std::numeric_limits<float>::max();
  const std::vector<double> given{1 + 0x1.8p-11, 1 + 0x1p-12, -kMost, INFINITY, NAN};
  const std::vector<double> rounded{1 + 0x1p-10, 1, -0x1.ffcp127, INFINITY, NAN};
  const auto column = [](const std::vector<double>& values, int64_t columns, bool is_whole) {
    return make_tensor({f32, {40, columns}}, [&](int64_t i) {
      return Scalar::from_double(f32, is_whole || i % columns == 0 ? values[i / columns % values.size()] : 0);
    });
  };
  const ir::Tensors inputs{column(given, 40, false), column({1}, 40, true)};
  const ir::Graph graph =
      trace(types_of(inputs), [](const ir::Values& x) { return ir::Values{contract(x[0], x[1], {}, {}, {1}, {0})}; });
  const auto compiled = gpu::compile(graph, strides_of(inputs), emulated(description_of("cuda", "sm_80")),
                                     {.fast = true, .use_blas = false, .tf32 = true});
  EXPECT_EQ(first_difference(column(rounded, 40, true), run_compiled(graph, inputs, *compiled, {})[0]), "");
}

TEST(Emulated, EachLanguagePassesTheSelfTests) {
  using enum plan::KernelKind;
  const plan::KernelKinds all{transposition, reduction, scatter, product, fused};
  EXPECT_NO_THROW(gpu::require_self_tests(emulated(description_of("cuda", "sm_80"), true), {matrix_unit}, {}));
  gpu::Description plain = description_of("cuda");
  plain.limits.has_shuffles = false;
  EXPECT_NO_THROW(gpu::require_self_tests(emulated(plain, true), {reduction, fused}, {}));
  for (const char* const language : {"cuda", "hip", "metal"})
    EXPECT_NO_THROW(gpu::require_self_tests(emulated(description_of(language), true), all, {})) << language;
}

TEST(Emulator, NoticesAMissingBarrierAndOneThatSomeThreadsSkip) {
  const emulator::Module module("cuda", R"(
extern "C" void swap_0(int* out, long long meets) {
  extern __shared__ unsigned char shared[];
  shared[threadIdx.x] = threadIdx.x;
  if (threadIdx.x < meets) __syncthreads();
  out[threadIdx.x] = shared[63 - threadIdx.x];
})");
  const auto wrong_elements = [&](long long meets) {
    std::array<int, 64> out{};
    int* address = out.data();
    std::array<void*, 2> arguments{static_cast<void*>(&address), &meets};
    module.launch(module.find("swap_0"), 1, 64, 64, 32, arguments.data());
    return std::ranges::count_if(range(0, 64), [&](int i) { return out[i] != 63 - i; });
  };
  EXPECT_EQ(wrong_elements(64), 0);
  EXPECT_EQ(wrong_elements(0), 32);
  EXPECT_THROW(wrong_elements(32), std::runtime_error);
}

}  // namespace
}  // namespace cotan::test
