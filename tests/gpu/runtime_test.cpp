// The CUDA and HIP runtimes, on a stand-in for the vendors' libraries.
#include <gmock/gmock.h>

#include <filesystem>
#include <iostream>

#include "array/array_data.h"
#include "array/program_data.h"
#include "backend/coverage.h"
#include "backend/gpu/driver.h"
#include "backend/gpu/gpu.h"
#include "backend/gpu/mirror.h"
#include "backend/gpu/opencl.h"
#include "backend/gpu/self_test.h"
#include "emulator/stand_in.h"
#include "gpu/devices.h"
#include "interpret/interpret.h"
#include "support/arrays.h"
#include "support/harness.h"

namespace cotan::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

RandomProgram program_of(const std::function<Array(const Arrays&)>& f, const Arrays& inputs) {
  return {detail::Access::data(cotan::trace(f, inputs))->graph, mapped(inputs, detail::tensor_of)};
}

/// Two launches with an arena between them, and a constant.
RandomProgram small_program() {
  const Array scale = random_array({300}, 2);
  return program_of([&](const Arrays& x) { return transpose(x[0]) - sum(x[0] * scale, 1); },
                    {random_array({300, 300}, 1)});
}

Array whole_numbers(const Shape& shape, unsigned seed, DType dtype) {
  const Array x = floor(random_array(shape, seed, 1, 5));
  return astype(is_complex(dtype) ? complex(x, flip(x)) : x, dtype);
}

class Runtime : public testing::TestWithParam<std::string> {
 protected:
  Runtime() {
    stand_in::settings() = {.wave = GetParam() == "cuda" ? 32 : 64};
    stand_in::record() = {};
  }

  std::shared_ptr<gpu::Device> open(int number = 0) const { return gpu::open_driver(vendor, number); }
  std::string named(const char* in_cuda, const char* in_hip) const { return vendor.is_cuda ? in_cuda : in_hip; }
  int& calls(const char* in_cuda, const char* in_hip) const { return stand_in::record().calls[named(in_cuda, in_hip)]; }

  static auto compiled(const std::shared_ptr<gpu::Device>& device, const RandomProgram& program,
                       const backend::Options& options = {}) {
    return gpu::compile(program.graph, strides_of(program.inputs), device, options);
  }

  gpu::Vendor vendor{GetParam() == "cuda", {STAND_IN}, {STAND_IN}, {STAND_IN}};
  backend::Options blas{.backend = named("cublas", "hipblas"), .fast = true};
};

TEST_P(Runtime, RunsWithTheInterpretersBitsAndLeavesNothingBehind) {
  EXPECT_EQ(difference_on(open(), small_program()), "");
  // In CUDA its weights need more shared memory than a kernel has unless it asks.
  EXPECT_EQ(difference_on(open(), recurrent_program("elman", 2, 3, 1, 120, f64)), "");
  EXPECT_EQ(stand_in::record().live, 0);
}

TEST_P(Runtime, ReportsTheFailureOfAnyCallByItsName) {
  const RandomProgram small = small_program();
  const RandomProgram product =
      program_of([](const Arrays& x) { return matmul(x[0], x[0]); }, {whole_numbers({4, 4}, 1, f32)});
  const std::string allocate = named("cuMemAlloc_v2", "hipMalloc");
  const auto use_everything = [&] {
    const auto device = open();
    difference_on(device, small);
    difference_on(device, product, blas);
    gpu::time_kernels(small.graph, small.inputs, 1, device, {});
    const std::unique_ptr<void, void (*)(void*)> own(stand_in::allocate(8), stand_in::release);
    device->borrow(static_cast<std::byte*>(own.get()), 8);
    // Running out makes it free what it kept.
    stand_in::settings().failures.emplace(allocate, vendor.constants().out_of_memory);
    device->allocate(123'456);
    device->wait();
  };
  ASSERT_EQ(error_of(use_everything), "");
  const std::map<std::string, int> used = stand_in::record().calls;
  EXPECT_GE(used.size(), 35);
  for (const auto& [name, count] : used) {
    // Only the end of a device calls these, with no one left to tell.
    if (name.find("StreamDestroy") != std::string::npos || name.find("blasDestroy") != std::string::npos) continue;
    stand_in::settings().failures = {{name, 999}};
    const bool asks = name.ends_with("PointerGetAttribute");
    EXPECT_THAT(error_of(use_everything), HasSubstr(asks ? "cannot reach the workspace" : name + " failed"));
  }
}

TEST_P(Runtime, RunsAgainAfterAFailedLaunchOrALackOfMemory) {
  const auto device = open();
  const RandomProgram program = small_program();
  const auto code = compiled(device, program);
  stand_in::settings().failures = {{named("cuLaunchKernel", "hipModuleLaunchKernel"), 719}};
  EXPECT_THAT(error_of([&] { run_compiled(program.graph, program.inputs, *code, {}); }),
              HasSubstr("error 719: as it was told to"));
  stand_in::settings().capacity = 1000;
  EXPECT_THAT(error_of([&] { device->allocate(1 << 20); }),
              HasSubstr("out of memory: Stand-in has no room for 1048576 bytes"));
  stand_in::settings().capacity = SIZE_MAX;
  EXPECT_EQ(first_difference(interpret(program.graph, program.inputs),
                             run_compiled(program.graph, program.inputs, *code, {})),
            "");
}

TEST_P(Runtime, NeitherCopiesNorAllocatesNorWaitsForArraysOnTheDevice) {
  const auto device = open();
  const RandomProgram program = small_program();
  const auto code = compiled(device, program);
  const ir::Tensors arrays{gpu::Mirror::allocate(program.inputs[0].type, device),
                           gpu::Mirror::allocate(program.inputs[0].type, device)};
  copy_elements(program.inputs[0], arrays[0]);
  gpu::Mirror::of(arrays[0])->to_host(true);
  code->run_on_device(arrays, nullptr);
  stand_in::record().calls.clear();
  code->run_on_device(arrays, nullptr);
  for (const auto& [name, count] : stand_in::record().calls)
    EXPECT_THAT(name, testing::ContainsRegex("Launch|Current|etDevice"));
  gpu::Mirror::of(arrays[1])->to_host();
  EXPECT_EQ(first_difference(interpret(program.graph, program.inputs)[0], arrays[1]), "");
}

TEST_P(Runtime, WorksInTheCallersDeviceMemoryAndRefusesTheHosts) {
  const RandomProgram program = small_program();
  const auto code = compiled(open(), program);
  ASSERT_GT(code->arena_bytes(), 0);
  const ir::Tensors arrays{program.inputs[0], Tensor::allocate(program.inputs[0].type)};
  auto* const own = static_cast<std::byte*>(stand_in::allocate(code->arena_bytes()));
  const std::vector<std::byte> before(own, own + code->arena_bytes());
  code->run_on_device(arrays, own);
  EXPECT_EQ(first_difference(interpret(program.graph, program.inputs)[0], arrays[1]), "");
  EXPECT_FALSE(std::equal(before.begin(), before.end(), own));
  stand_in::release(own);
  std::vector<std::byte> hosts(code->arena_bytes());
  EXPECT_THAT(error_of([&] { code->run_on_device(arrays, hosts.data()); }),
              HasSubstr("must give device, managed or pinned memory"));
}

TEST_P(Runtime, RefusesByNameOnlyTheKindOfKernelThatFailsItsSelfTest) {
  stand_in::settings().miscompilation = {named("__syncthreads();", "  meet();"), ""};
  const auto device = open();
  const Array x = random_array({200, 200}, 1);
  const RandomProgram product = program_of([](const Arrays& y) { return matmul(y[0], y[0]); }, {x});
  const backend::Options afresh{.use_cache = false};
  EXPECT_THAT(error_of([&] { compiled(device, product, afresh); }),
              AllOf(HasSubstr("Stand-in"), HasSubstr("fails the self-test of product kernels")));
  const int launches = calls("cuLaunchKernel", "hipModuleLaunchKernel");
  EXPECT_THROW(compiled(device, product, afresh), Error);
  EXPECT_EQ(calls("cuLaunchKernel", "hipModuleLaunchKernel"), launches);
  EXPECT_EQ(difference_on(device, program_of([](const Arrays& y) { return exp(y[0]); }, {x})), "");
}

TEST_P(Runtime, KeepsBinariesAndPassedSelfTestsOnDisk) {
  const backend::DiskCache cache{testing::TempDir() + "cotan-gpu-" + std::to_string(getpid())};
  const RandomProgram program = small_program();
  const auto compilations = [&] {
    const auto device = open();
    const plan::Gpu& limits = device->description().limits;
    const plan::Plan plan = gpu::make_plan(program.graph, strides_of(program.inputs), limits, {});
    gpu::require_self_tests(device, plan.kinds, cache);
    device->load(gpu::write_program(plan, *device->description().dialect, limits.parameters), cache);
    return std::exchange(calls("nvrtcCompileProgram", "hiprtcCompileProgram"), 0);
  };
  EXPECT_GE(compilations(), 3);
  EXPECT_EQ(compilations(), 0);
  if (!vendor.is_cuda) {
    // It has the same name, and the same major and minor numbers.
    stand_in::settings().amd_architecture = "gfx90a:sramecc+:xnack+";
    EXPECT_GE(compilations(), 3);
  }
  std::filesystem::remove_all(cache.folder);
}

TEST_P(Runtime, GivesItsBlasProductsOfEveryTypeAndLayout) {
  const auto device = open();
  for (const DType dtype : {f16, bf16, f32, f64, c64, c128}) {
    const Array a = whole_numbers({2, 3, 5, 4}, 1, dtype);
    const Array b = whole_numbers({2, 3, 4, 6}, 2, dtype);
    const auto in_steps = [](const Arrays& x) {
      return scan([](const Array& carry, const Arrays& y) { return std::pair(carry, matmul(y[0], y[1])); }, x[0][0], x)
          .second;
    };
    for (const RandomProgram& program :
         {program_of([](const Arrays& x) { return einsum("abik,abkj->abij", x[0], x[1]); }, {a, b}),
          program_of([](const Arrays& x) { return einsum("abik,abjk->baji", x[0], x[0] + x[0]); }, {a}),
          program_of(in_steps, {a, b})}) {
      calls("cublasGemmStridedBatchedEx", "hipblasGemmStridedBatchedEx_v2") = 0;
      const auto code = compiled(device, program, blas);
      EXPECT_EQ(doubles(run_compiled(program.graph, program.inputs, *code, {})[0]),
                doubles(interpret(program.graph, program.inputs)[0]));
      EXPECT_GT(calls("cublasGemmStridedBatchedEx", "hipblasGemmStridedBatchedEx_v2"), 0) << name_of(dtype);
    }
  }
}

TEST_P(Runtime, OffersLargeProductsUnderFastAloneAndSaysWhyItsBlasDeclined) {
  const auto plan_for = [&](int64_t side, bool fast) {
    const RandomProgram program =
        program_of([](const Arrays& x) { return matmul(x[0], x[0]); }, {whole_numbers({side, side}, 1, f32)});
    return compiled(open(), program, {.backend = GetParam(), .fast = fast})->show(backend::Stage::plan);
  };
  EXPECT_THAT(plan_for(128, true), HasSubstr("served by " + blas.backend));
  EXPECT_THAT(plan_for(128, false), testing::Not(HasSubstr("blas")));
  EXPECT_THAT(plan_for(20, true), HasSubstr("declined: a side is shorter than 128"));
  vendor.blas = {"libabsent.so"};
  EXPECT_THAT(plan_for(128, true), HasSubstr("BLAS was not found"));
}

TEST_P(Runtime, TakesTheNextBlasIfTheFirstDoesNotStart) {
  vendor.blas = {STAND_IN, STAND_IN};
  stand_in::settings().failures = {{named("cublasCreate_v2", "hipblasCreate"), 1}};
  EXPECT_EQ(error_of([&] { open()->require_blas(); }), "");
  EXPECT_EQ(calls("cublasCreate_v2", "hipblasCreate"), 2);
}

TEST_P(Runtime, NeverCallsTheDriverInAForkedChild) {
  auto device = open();
  const RandomProgram program = small_program();
  auto code = compiled(device, program);
  device->require_blas();
  gpu::Memory memory = device->allocate(8);
  gpu::Event event = device->mark();
  const auto child = [&] {
    stand_in::record().calls.clear();
    std::cerr << error_of([&] { run_compiled(program.graph, program.inputs, *code, {}); });
    const bool refuses =
        !error_of([&] { device->wait(); }).empty() && !error_of([&] { compiled(device, program); }).empty();
    code.reset();
    memory.reset();
    event.reset();
    device.reset();
    std::_Exit(refuses && stand_in::record().calls.empty() ? 0 : 1);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "does not survive fork");
}

TEST_P(Runtime, SaysWhatIsMissing) {
  EXPECT_THAT(error_of([&] { open(1); }), HasSubstr("has no GPU 1; its last is 0"));
  vendor.compiler = {"libabsent.so"};
  EXPECT_THAT(error_of([&] { open(); }), AllOf(HasSubstr(named("NVRTC", "hipRTC")), HasSubstr("was not found")));
  stand_in::settings().devices = 0;
  EXPECT_THAT(error_of([&] { open(); }), HasSubstr("finds no GPU"));
  vendor.driver = {"libm.so.6"};
  EXPECT_THAT(error_of([&] { open(); }), HasSubstr("libm.so.6 has no " + named("cuInit", "hipInit")));
  vendor.driver = {"libabsent.so"};
  EXPECT_THAT(error_of([&] { open(); }), AllOf(HasSubstr("was not found"), HasSubstr("libabsent.so")));
}

INSTANTIATE_TEST_SUITE_P(StandIn, Runtime, testing::Values("cuda", "hip"), [](const auto& info) { return info.param; });

TEST(Nvrtc, IsTheFirstThatSuitsTheDriverAndTheGpu) {
  const auto outcome = [](int driver, const std::vector<stand_in::Release>& compilers) {
    stand_in::settings() = {.cuda_version = driver, .compilers = compilers};
    const gpu::Vendor vendor{true, {STAND_IN}, std::vector<std::string>(compilers.size(), STAND_IN), {}};
    std::string versions;
    const std::string refusal = error_of([&] { versions = gpu::open_driver(vendor, 0)->description().versions; });
    return versions + refusal;
  };
  EXPECT_EQ(outcome(13000, {{13, {90}}, {12, {90}}}), "sm_90, driver 13000, NVRTC 13.0");
  EXPECT_EQ(outcome(12040, {{13, {90}}, {12, {90}}}), "sm_90, driver 12040, NVRTC 12.0");
  EXPECT_EQ(outcome(13000, {{13, {100}}, {12, {90}}}), "sm_90, driver 13000, NVRTC 12.0");
  EXPECT_THAT(outcome(12040, {{13, {90}}, {12, {75, 80}}}),
              AllOf(HasSubstr("NVRTC 13.0 is too new for a driver of CUDA 12.4"),
                    HasSubstr("NVRTC 12.0 cannot compile for sm_90, only for sm_75, sm_80")));
}

TEST(Devices, ThatLackWhatExactNeedsSaySoInTheirCoverage) {
  gpu::Description poor = description_of("cuda");
  poor.has_f64 = poor.keeps_subnormals = false;
  const auto device = emulated(poor, true);
  const backend::Backend row = std::ranges::find(backend::backends(), "cuda", &backend::Backend::name)->on(*device);
  EXPECT_EQ(row.cell("map", "f64"), backend::Fidelity::absent);
  EXPECT_EQ(row.cell("map", "f32"), backend::Fidelity::envelope);
  EXPECT_EQ(row.cell("map", "integer"), backend::Fidelity::bit_identical);
  EXPECT_THAT(to_string(poor), HasSubstr("no f64; flushes subnormals"));
  const RandomProgram doubled = program_of([](const Arrays& x) { return x[0] * x[0]; }, {zeros({3}, c128)});
  EXPECT_THAT(error_of([&] { difference_on(device, doubled); }), HasSubstr("computes in f64"));
}

TEST(Devices, ThatAreNotThereAreAClearError) {
  EXPECT_THAT(error_of([] { gpu::open_opencl(0, {"libabsent.so"}); }), HasSubstr("the OpenCL loader was not found"));
  const Program program = cotan::trace([](const Array& x) { return x + 1; }, zeros({3}));
  const auto refusal = [&](const char* backend) { return error_of([&] { compile(program, {.backend = backend}); }); };
  EXPECT_THAT(refusal("metal"), AllOf(HasSubstr("the metal backend cannot run here"), HasSubstr("Mac")));
  EXPECT_THAT(refusal("cuda:99"), HasSubstr("the cuda:99 backend cannot run here"));
  EXPECT_THAT(refusal("hip:x"), HasSubstr("names no device"));
  EXPECT_THAT(refusal("cpu:1"), HasSubstr("no devices to choose among"));
  EXPECT_THAT(error_of([] { to_device(zeros({3}), "cpu:1"); }), HasSubstr("no devices to choose among"));
}

}  // namespace
}  // namespace cotan::test
