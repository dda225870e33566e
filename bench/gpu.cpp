// The GPU backends beside their rivals, on whatever device is here. Inputs and results stay on the device.
#include <cotan/nn.h>
#include <fmt/core.h>

#include <algorithm>

#include "benchmarks.h"
#include "timing.h"

namespace bench {
namespace {

namespace ct = cotan;
namespace nn = cotan::nn;

using Function = std::function<ct::Arrays(const ct::Arrays&)>;

ct::Array signed_values(const ct::Shape& shape, ct::DType dtype, const ct::CompileOptions& device, int seed) {
  const auto draw = [&](const ct::Array& key) {
    return ct::astype(ct::random::uniform(key, shape, ct::f32) * 2 - 1, dtype);
  };
  return ct::jit(draw, device)(ct::random::key(seed));
}

struct Rival {
  Rival(const Function& f, const ct::Arrays& inputs, const ct::CompileOptions& options)
      : inputs(inputs),
        executable(ct::compile(ct::trace(f, inputs), options)),
        outputs(executable.allocate_outputs()) {}

  void operator()() const {
    executable.run(inputs, outputs);
    ct::wait_for(outputs);
  }

  ct::Arrays inputs;
  ct::Executable executable;
  ct::Arrays outputs;
};

void streams(const ct::CompileOptions& device, std::int64_t side, double seconds) {
  const ct::Arrays x{signed_values({2 * side, 2 * side}, ct::f32, device, 0),
                     signed_values({2 * side, 2 * side}, ct::f32, device, 1)};
  const std::vector<std::tuple<const char*, int, Function>> cases{
      {"a * b + 1", 3, [](const ct::Arrays& y) { return ct::Arrays{y[0] * y[1] + 1}; }},
      {"transpose", 2, [](const ct::Arrays& y) { return ct::Arrays{ct::transpose(y[0])}; }},
      {"sum", 1, [](const ct::Arrays& y) { return ct::Arrays{ct::sum(y[0])}; }},
      {"sums of columns", 1, [](const ct::Arrays& y) { return ct::Arrays{ct::sum(y[0], 0)}; }},
      {"softmax of rows", 2, [](const ct::Arrays& y) { return ct::Arrays{ct::softmax(y[0], 1)}; }}};
  fmt::print("\n| f32[{0},{0}] | ms | Spread | GB/s |\n|---|---|---|---|\n", 2 * side);
  for (const auto& [name, arrays, f] : cases) {
    const Timing time = take_turns({Rival(f, x, device)}, seconds)[0];
    const double bytes = 4.0 * arrays * static_cast<double>(x[0].size());
    fmt::print("| {} | {:.3g} | {:.0f}% | {:.0f} |\n", name, 1e3 * time.median, 100 * time.spread,
               1e-9 * bytes / time.median);
  }
}

/// The largest error in the first rows, against f64, as a share of the largest element.
double error_of(const Rival& product) {
  const ct::Index rows = ct::slice(0, 4);
  const ct::Array exact =
      ct::matmul(ct::astype(product.inputs[0][rows], ct::f64), ct::astype(product.inputs[1], ct::f64));
  return (ct::max(ct::abs(ct::astype(product.outputs[0][rows], ct::f64) - exact)) / ct::max(ct::abs(exact))).item();
}

void products(const ct::CompileOptions& device, const std::string& blas, std::int64_t side, double seconds) {
  const Function multiply = [](const ct::Arrays& x) { return ct::Arrays{ct::matmul(x[0], x[1])}; };
  fmt::print(
      "\n| Product, summed in f32 | GFLOP/s | Spread | Error | {} | Its error | Ratio "
      "|\n|---|---|---|---|---|---|---|\n",
      blas.empty() ? "No BLAS" : blas);
  for (const ct::DType dtype : {ct::f32, ct::f16, ct::bf16}) {
    for (const std::int64_t n : {side / 4, side * 3 / 4 + 1, side}) {
      const ct::Arrays x{signed_values({n, n}, dtype, device, 0), signed_values({n, n}, dtype, device, 1)};
      const ct::Numerics numerics = dtype == ct::f32 ? device.numerics : ct::Numerics::Fast;
      std::vector<Rival> rivals{{multiply, x, {.backend = device.backend, .numerics = numerics, .use_blas = false}}};
      if (!blas.empty()) rivals.push_back({multiply, x, {.backend = blas, .numerics = ct::Numerics::Fast}});
      const std::vector<Timing> times = take_turns({rivals.begin(), rivals.end()}, seconds);
      const auto rate = [&](const Timing& time) { return 2e-9 * static_cast<double>(n * n * n) / time.median; };
      fmt::print("| {} {}, {} | {:.0f} | {:.0f}% | {:.0e} | {} |\n", numerics == ct::Numerics::Exact ? "Exact" : "Fast",
                 ct::name_of(dtype), n, rate(times[0]), 100 * times[0].spread, error_of(rivals[0]),
                 blas.empty() ? "| |"
                              : fmt::format("{:.0f} | {:.0e} | {:.2f}", rate(times[1]), error_of(rivals[1]),
                                            times[1].median / times[0].median));
    }
  }
}

void recurrences(const ct::CompileOptions& device, std::int64_t steps, double seconds) {
  fmt::print(
      "\n| {} steps of 16 rows, with gradients | Fused, ms | Spread | Step by step, ms | Times faster "
      "|\n|---|---|---|---|---|\n",
      steps);
  for (const auto& [name, cell] : {std::pair{"LSTM", nn::lstm_cell()}, {"sLSTM", nn::slstm_cell()}}) {
    const auto loss = [cell = cell](const ct::Arrays& x) {
      return ct::sum(ct::square(nn::recurrence(cell, x[0], x[1] / 8, x[2]).states[0]));
    };
    for (const std::int64_t heads : {1, 12}) {
      const ct::Arrays x{signed_values({16, steps, 4, heads, 64}, ct::f32, device, 0),
                         signed_values({heads, 64, 4, 64}, ct::f32, device, 1),
                         signed_values({4, heads, 64}, ct::f32, device, 2)};
      const Rival fused(ct::grad(loss), x, device);
      const Rival stepwise(ct::grad(loss), x,
                           {.backend = device.backend, .numerics = device.numerics, .fuse_loops = false});
      const std::vector<Timing> times = take_turns({fused, stepwise}, seconds);
      const double slack = device.numerics == ct::Numerics::Exact ? 0 : 1e-3;
      if (!ct::all(ct::abs(fused.outputs[1] - stepwise.outputs[1]) <= slack * ct::max(ct::abs(stepwise.outputs[1])))
               .item<bool>())
        throw std::runtime_error("the two recurrences disagree");
      fmt::print("| {}, {} of 64 | {:.3g} | {:.0f}% | {:.3g} | {:.2f} |\n", name, heads, 1e3 * times[0].median,
                 100 * times[0].spread, 1e3 * times[1].median, times[1].median / times[0].median);
    }
  }
}

/// Exact, unless the device cannot have that in f32.
ct::CompileOptions best_options(const ct::BackendInfo& backend) {
  const bool is_exact = std::ranges::none_of(
      backend.coverage, [](const ct::Coverage& cell) { return cell.fidelity == ct::Fidelity::envelope; });
  return {.backend = backend.name, .numerics = is_exact ? ct::Numerics::Exact : ct::Numerics::Fast};
}

}  // namespace

void gpu(std::int64_t side, double seconds) {
  const std::vector<ct::BackendInfo> all = ct::backends();
  bool has_device = false;
  for (const ct::BackendInfo& backend : all) {
    if (backend.device.empty() || backend.kind != "compiled") continue;
    has_device = true;
    const std::string runtime = backend.name.substr(0, backend.name.find(':'));
    const std::string library = (runtime == "cuda" ? "cublas" : runtime + "blas") + backend.name.substr(runtime.size());
    const auto blas = std::ranges::find(all, library, &ct::BackendInfo::name);
    const ct::CompileOptions device = best_options(backend);
    fmt::print("\n## {} on {}\n", backend.name, backend.device);
    streams(device, side, seconds);
    products(device, blas != all.end() && blas->status == "ready" ? blas->name : "", side, seconds);
    recurrences(device, side / 16, seconds);
  }
  if (!has_device) throw std::runtime_error("no GPU backend is ready; `cotan backends` says why");
}

}  // namespace bench
