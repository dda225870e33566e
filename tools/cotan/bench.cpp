// The verb that measures.
#include <cotan/device.h>
#include <cotan/inspect.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "inputs.h"
#include "verbs.h"

namespace command {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

/// The seconds of each run, ascending, after one that is not counted.
std::vector<double> time_runs(const ct::Executable& executable, const ct::Arrays& inputs, std::size_t runs) {
  constexpr std::size_t kFewestRuns = 3;
  constexpr std::size_t kMostRuns = 100'000;
  constexpr double kSeconds = 1;
  const ct::Arrays outputs = executable.allocate_outputs();
  const auto call =
      [&, is_on_host = std::ranges::all_of(outputs, [](const ct::Array& x) { return ct::device_of(x) == "cpu"; })] {
        executable.run(inputs, outputs, kNowhere);
        if (!is_on_host) ct::wait_for(outputs, kNowhere);
      };
  call();
  std::vector<double> times;
  double total = 0;
  while (times.size() < (runs > 0 ? runs : total < kSeconds ? kMostRuns : kFewestRuns)) {
    const Clock::time_point start = Clock::now();
    call();
    const double seconds = seconds_since(start);
    total += times.emplace_back(seconds);
  }
  std::ranges::sort(times);
  return times;
}

using Figures = std::vector<std::pair<std::string_view, std::string>>;

void print_json(const Figures& figures, const std::optional<std::vector<ct::KernelTime>>& kernels) {
  std::string text;
  for (const auto& [name, value] : figures) text += fmt::format(R"({}"{}": {})", text.empty() ? "" : ", ", name, value);
  if (kernels) {
    std::string list;
    for (const ct::KernelTime& kernel : *kernels) {
      list += fmt::format(R"({}{{"mean_seconds": {:.4g}, "bytes_moved": {}, "summary": "{}"}})",
                          list.empty() ? "" : ", ", kernel.seconds, kernel.bytes_moved, kernel.summary);
    }
    text += fmt::format(R"(, "kernels": [{}])", list);
  }
  fmt::print("{{{}}}\n", text);
}

void print_table(const std::vector<ct::KernelTime>& kernels) {
  double total = 0;
  for (const ct::KernelTime& kernel : kernels) total += kernel.seconds;
  fmt::print("\nkernel  mean_seconds   share   bytes_moved  summary\n");
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const ct::KernelTime& kernel = kernels[i];
    fmt::print("{:6}  {:12.3e}  {:5.1f}%  {:12}  {}\n", i, kernel.seconds, total > 0 ? 100 * kernel.seconds / total : 0,
               kernel.bytes_moved, kernel.summary);
  }
}

}  // namespace

void bench(const Options& options) {
  const ct::Program program = load_program(options);
  const ct::Arrays inputs =
      ct::to_device(load_or_seed_inputs(program, options), compile_options(options).backend, kNowhere);
  const Clock::time_point start = Clock::now();
  ct::CompileOptions afresh = compile_options(options);
  afresh.use_cache = false;
  const ct::Executable executable = ct::compile(program, afresh, kNowhere);
  const double compiling = seconds_since(start);
  const std::vector<double> times = time_runs(executable, inputs, options.runs);
  const double median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  const Figures figures = {{"compile_seconds", fmt::format("{:.4g}", compiling)},
                           {"median_seconds", fmt::format("{:.4g}", median)},
                           {"min_seconds", fmt::format("{:.4g}", times.front())},
                           {"runs", std::to_string(times.size())},
                           {"arena_bytes", std::to_string(executable.arena_bytes())}};
  std::optional<std::vector<ct::KernelTime>> kernels;
  if (options.kernels) {
    kernels = ct::time_kernels(program, inputs, static_cast<int>(times.size()), compile_options(options), kNowhere);
  }
  if (options.json) return print_json(figures, kernels);
  for (const auto& [name, value] : figures) fmt::print("{:16} {}\n", name, value);
  if (kernels) print_table(*kernels);
}

}  // namespace command
