// What a GPU's plan chooses. Nothing here runs.
#include <gmock/gmock.h>

#include "array/array_data.h"
#include "array/program_data.h"
#include "gpu/devices.h"
#include "support/harness.h"
#include "support/refusals.h"

namespace cotan::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string plan_of(const ir::Graph& graph, const gpu::Description& device, const backend::Options& options = {}) {
  const auto strides =
      mapped(ir::types_of(graph, graph.inputs), [](const Type& type) { return row_major_strides(type.shape); });
  return to_string(gpu::make_plan(graph, strides, device.limits, options));
}

std::string plan_of(const Program& program, const backend::Options& options = {}) {
  return plan_of(detail::Access::data(program)->graph, description_of("cuda", "sm_80"), options);
}

int count_of(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// Shapes alone matter, so the elements are one number.
Array like(const Shape& shape, DType dtype = f32) { return broadcast_to(zeros({}, dtype), shape); }

Array product(const Array& a, const Array& b) { return matmul(a, b); }

TEST(GpuPlan, TilesProductsAndConvolutionsThroughSharedMemory) {
  EXPECT_THAT(plan_of(cotan::trace(product, like({4096, 4096}), like({4096, 4096}))),
              testing::ContainsRegex("shared-memory tiles of .*, 8 x 8 for each thread"));
  const auto convolve = [](const Array& x, const Array& kernel) { return sum(square(conv(x, kernel))); };
  const std::string plan = plan_of(cotan::trace(grad<0, 1>(convolve), like({16, 30, 30, 32}), like({3, 3, 32, 64})));
  EXPECT_GE(count_of(plan, "shared-memory tiles"), 3) << plan;
  EXPECT_EQ(count_of(plan, "shared-memory tiles"), count_of(plan, " contract ")) << plan;
}

TEST(GpuPlan, UsesTheMatrixUnitOnlyUnderFastAndTf32OnlyByName) {
  const auto plan = [](DType dtype, const backend::Options& options) {
    return plan_of(cotan::trace(product, like({512, 256}, dtype), like({256, 512}, dtype)), options);
  };
  EXPECT_THAT(plan(bf16, {}), Not(HasSubstr("matrix unit")));
  EXPECT_THAT(plan(bf16, {.fast = true}), HasSubstr("matrix unit on bf16"));
  EXPECT_EQ(count_of(plan(f16, {.fast = true}), "  launch"), 1);
  EXPECT_THAT(plan(f32, {.fast = true}), Not(HasSubstr("matrix unit")));
  EXPECT_THAT(plan(f32, {.fast = true, .tf32 = true}), HasSubstr("matrix unit on tf32"));
  EXPECT_REFUSED(compile(cotan::trace(product, like({2, 2}), like({2, 2})), {.allow_tf32 = true}),
                 "compile: TF32 changes the bits");
}

TEST(GpuPlan, RunsEachDirectionOfARecurrenceInOneLaunch) {
  for (const char* const cell : {"elman", "lstm", "gru", "slstm"}) {
    const ir::Graph graph = recurrent_program(cell, 16, 20, 12, 64).graph;
    for (const gpu::Description& device :
         {description_of("cuda", "sm_80"), description_of("hip", "gfx942"), description_of("hip", "gfx1100"),
          description_of("opencl"), description_of("metal")}) {
      const std::string plan = plan_of(graph, device);
      EXPECT_EQ(count_of(plan, " scan "), 2) << plan;
      EXPECT_EQ(count_of(plan, "weights resident in"), 2) << plan;
      EXPECT_THAT(plan, Not(HasSubstr("step by step")));
    }
  }
}

TEST(GpuPlan, SaysWhyAHeadThatIsTooLargeGoesStepByStep) {
  const std::string plan = plan_of(recurrent_program("lstm", 16, 20, 1, 256).graph, description_of("cuda", "sm_80"));
  EXPECT_EQ(count_of(plan, "step by step from the host, because a block cannot hold its 1048576 bytes of weights"), 2)
      << plan;
}

TEST(GpuPlan, FusesARowsReductionsWithItsMapsAndKeepsAScalarLoopInOneThread) {
  const std::string rows = plan_of(cotan::trace([](const Array& x) { return softmax(x, -1); }, like({4096, 1000})));
  EXPECT_EQ(count_of(rows, "  launch"), 1) << rows;
  EXPECT_THAT(rows, HasSubstr("arena: 0 bytes"));
  const auto halve = [](const Array& start) {
    return while_loop([](const Array& x) { return x > 1; }, [](const Array& x) { return x / 2; }, start);
  };
  EXPECT_THAT(plan_of(cotan::trace(halve, like({}))), Not(HasSubstr("step by step")));
}

TEST(GpuSource, TakesOnlyTheNamesThatTheVendorsGiveToArchitectures) {
  const Program program = cotan::trace(product, like({2, 2}), like({2, 2}));
  const auto refusal = [&](const std::string& target) {
    return error_of([&] { to_gpu_source(program, {.language = target[0] == 's' ? "cuda" : "hip", .target = target}); });
  };
  for (const char* const target : {"sm_70", "sm_90a", "sm_120f", "gfx90a", "gfx1150"}) EXPECT_EQ(refusal(target), "");
  for (const char* const target :
       {"sm_90x", "sm_90aa", "sm_80a", "sm_90f", "sm_090", "sm_", "sm_61", "gfxabc", "gfx90x", "gfx"})
    EXPECT_THAT(refusal(target), HasSubstr("is no target for")) << target;
}

TEST(GpuSource, HasOneKernelForEqualLayers) {
  const auto kernels = [](int layers) {
    const auto network = [&](const Array& x, const Arrays& w) {
      Array y = x;
      for (const Array& weight : w) y = tanh(matmul(y, weight) + 1);
      return y;
    };
    return count_of(to_gpu_source(cotan::trace(network, like({256, 256}), Arrays(layers, like({256, 256})))).source,
                    "__global__");
  };
  EXPECT_EQ(kernels(30), kernels(3));
}

}  // namespace
}  // namespace cotan::test
