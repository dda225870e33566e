// The table of backends tells the truth, and routing follows it.
#include "backend/coverage.h"

#include <gmock/gmock.h>

#include <complex>

#include "array/array_data.h"
#include "array/program_data.h"
#include "support/arrays.h"

namespace cotan::test {
namespace {

using testing::HasSubstr;

DType dtype_named(std::string_view precision) {
  for (const DType dtype : {f16, bf16, f32, f64}) {
    if (name_of(dtype) == precision) return dtype;
  }
  return precision == "complex" ? c64 : i32;
}

/// An instance of the formula on x [2,19,3].
Array compute(std::string_view formula, const Array& x) {
  const Array row = x[{0, 0}];
  const Array square = x[{0, slice(0, 3)}];
  if (formula == "contraction") return matmul(x, square);
  if (formula == "map") return x * x - x;
  if (formula == "reduction") return sum(x, 1);
  if (formula == "convolution") return conv(x, stack({square, square}));
  if (formula == "pooling") return x.dtype() == c64 ? avg_pool(x, {3}) : max_pool(x, {3});
  if (formula == "batch norm training") return batch_norm_training(x, row, row).result;
  if (formula == "batch norm inference") return batch_norm(x, row, row, row, row * row);
  if (formula != "scan") throw std::logic_error("no instance of " + std::string(formula));
  return scan([](const Array& h, const Array& step) { return std::pair(h * step + step, h); }, x[0], x).first;
}

Array sample(DType dtype) {
  const Array x = random_array({2, 19, 3}, 1, -9, 9);
  return dtype == c64 ? astype(x + x * x * std::complex(0.0, 0.1), c64) : astype(x, dtype);
}

Program instance(std::string_view formula, const Array& x) {
  return trace([&](const Array& traced) { return compute(formula, traced); }, x);
}

const ir::Graph& graph_of(const Program& program) { return detail::Access::data(program)->graph; }

bool is_within_envelope(const Array& found, const Program& program, const Array& x) {
  const Array error = astype(found, c128) - astype(program({x})[0], c128);
  return all(maximum(abs(real(error)), abs(imag(error))) <= estimate_envelope(program, {x})[0]).item<bool>();
}

TEST(Coverage, EveryCellOfABackendThatRunsWholeProgramsHasItsFidelity) {
  int held = 0;
  for (const BackendInfo& backend : backends()) {
    if (backend.status != "ready" || backend.kind == "offered" || backend.kind == "translated") continue;
    for (const Coverage& cell : backend.coverage) {
      SCOPED_TRACE(backend.name + ", " + cell.formula + ", " + cell.precision);
      const Array x = sample(dtype_named(cell.precision));
      const auto run = [&] { return compile(instance(cell.formula, x), {.backend = backend.name})(x)[0]; };
      if (cell.fidelity == Fidelity::absent) {
        // The API may promote the operand, but nothing runs at that precision.
        EXPECT_TRUE(!error_of(run).empty() || run().dtype() != x.dtype());
      } else if (cell.fidelity == Fidelity::envelope) {
        EXPECT_NE(backend.device, "");
        EXPECT_THAT(error_of(run), HasSubstr("it has no bit-identical"));
        const Program program = instance(cell.formula, x);
        EXPECT_TRUE(is_within_envelope(compile(program, {.backend = backend.name, .numerics = Numerics::Fast})(x)[0],
                                       program, x));
      } else {
        EXPECT_TRUE(identical(run(), compute(cell.formula, x)));
        ++held;
      }
    }
  }
  EXPECT_GE(held, 2 * 44);
}

BackendInfo backend_named(std::string_view name) {
  const std::vector<BackendInfo> all = backends();
  return *std::ranges::find(all, name, &BackendInfo::name);
}

TEST(Coverage, UnderFastEachCellIsServedByTheBackendThatHasItAndStaysWithinTheEnvelope) {
  ASSERT_EQ(backend_named("blas").status, "ready");
  const std::vector<Coverage> own = backend_named("cpu").coverage;
  for (const BackendInfo& offered : backends()) {
    if (offered.kind != "offered" || offered.status != "ready") continue;
    const std::string library = offered.name.substr(0, offered.name.find(':'));
    for (std::size_t i = 0; i < own.size(); ++i) {
      const Coverage& cell = offered.coverage[i];
      if (own[i].fidelity == Fidelity::absent) continue;
      SCOPED_TRACE(offered.name + ", " + cell.formula + ", " + cell.precision);
      const Array x = sample(dtype_named(cell.precision));
      const Program program = instance(cell.formula, x);
      const Executable executable = compile(program, {.backend = offered.name, .numerics = Numerics::Fast});
      EXPECT_EQ(std::ranges::count(routes(executable), library, &Route::backend),
                cell.fidelity == Fidelity::absent ? 0 : 1);
      EXPECT_TRUE(is_within_envelope(executable(x)[0], program, x));
    }
  }
}

/// The text is tested on another runtime in tests/python.
TEST(Coverage, EveryTranslatedCellIsWrittenAndReadBack) {
  for (const Coverage& cell : backend_named("stablehlo").coverage) {
    if (cell.fidelity == Fidelity::absent) continue;
    SCOPED_TRACE(cell.formula + ", " + cell.precision);
    const Array x = sample(dtype_named(cell.precision));
    EXPECT_TRUE(identical(from_stablehlo(to_stablehlo(instance(cell.formula, x)))({x})[0], compute(cell.formula, x)));
  }
  EXPECT_THAT(error_of([] { compile(instance("map", sample(f32)), {.backend = "stablehlo"}); }),
              HasSubstr("text for another runtime"));
}

TEST(Coverage, RoutingRefusesEachCellThatTheNumericsDoNotAdmit) {
  constexpr std::size_t kSingle = 3;
  static_assert(backend::kPrecisions[kSingle] == "f32");
  const backend::Backend& full = backend::route({}, {});
  for (std::size_t f = 0; f < backend::kFormulas.size(); ++f) {
    for (std::size_t p = 0; p < backend::kPrecisions.size(); ++p) {
      if (full.coverage[f][p] == backend::Fidelity::absent) continue;
      const std::string formula(backend::kFormulas[f]);
      const DType dtype = dtype_named(backend::kPrecisions[p]);
      SCOPED_TRACE(formula + ", " + std::string(name_of(dtype)));
      const Program program = instance(formula, sample(dtype));
      const auto refusal_if = [&](backend::Fidelity fidelity, bool fast = false) {
        backend::Backend partial = full;
        partial.coverage[f][p] = fidelity;
        // Some formulas widen the half types as they are traced.
        if (size_of(dtype) == 2) partial.coverage[f][kSingle] = fidelity;
        return error_of([&] { backend::route(graph_of(program), {.fast = fast}, {&partial, 1}); });
      };
      EXPECT_EQ(refusal_if(backend::Fidelity::bit_identical), "");
      EXPECT_THAT(refusal_if(backend::Fidelity::absent), testing::EndsWith(formula));
      EXPECT_THAT(refusal_if(backend::Fidelity::envelope), HasSubstr("it has no bit-identical"));
      EXPECT_EQ(refusal_if(backend::Fidelity::envelope, true), "");
      EXPECT_THAT(refusal_if(backend::Fidelity::absent, true), testing::EndsWith(formula));
    }
  }
}

TEST(Coverage, ABackendThatIsNotReadySaysWhy) {
  const Program program = instance("map", sample(f32));
  for (const BackendInfo& backend : backends()) {
    if (backend.status == "ready") continue;
    EXPECT_THAT(error_of([&] { compile(program, {.backend = backend.name, .numerics = Numerics::Fast}); }),
                HasSubstr(backend.status));
  }
}

TEST(Inspect, DrawsRegionsAsClustersAndAUsersTextAsText) {
  const auto body = [](const Array& h, const Array& x) {
    debug_print("\"]; &lt; \\N\n{}", h);
    return std::pair(h + x, none);
  };
  const std::string dot = to_dot(trace([&](const Array& x) { return scan(body, x[0], x).first; }, zeros({3})));
  EXPECT_THAT(dot, HasSubstr("label=\"scan, region 0\""));
  EXPECT_THAT(dot, HasSubstr("subgraph cluster_"));
  EXPECT_THAT(dot, HasSubstr(R"(\"]; &amp;lt; \\)"));
  EXPECT_THAT(dot, testing::Not(HasSubstr("N\n")));
}

}  // namespace
}  // namespace cotan::test
