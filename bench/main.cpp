// cotan-bench: the benchmarks that need no GradBench workload.
#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "benchmarks.h"

int main(int argc, char** argv) try {
  CLI::App app("Times Cotan beside its peers, and prints Markdown tables.");
  app.require_subcommand(1)->fallthrough();
  double seconds = 1;
  app.add_option("--seconds", seconds, "The time to spend on each row")->check(CLI::PositiveNumber);

  bench::ProductTask task;
  CLI::App* product = app.add_subcommand("product", "Take turns with the peers of products.py, which runs this");
  product->add_option("subscripts", task.subscripts)->required();
  product->add_option("operands", task.operands)->required();
  product->add_option("-o", task.results)->required();
  product->add_option("--blas", task.blas);
  product->add_option("--threads", task.threads);
  product->add_flag("--fast", task.fast);
  product->callback([&] { bench::serve_product(task); });
  bench::NetworkTask model;
  CLI::App* network = app.add_subcommand("network", "The same for networks.py");
  network->add_option("name", model.name)->required();
  network->add_option("data", model.data)->required();
  network->add_option("-o", model.result)->required();
  network->add_option("--threads", model.threads);
  network->callback([&] { bench::serve_network(model); });
  app.add_subcommand("peak", "One core's GFLOP/s in f32")->callback([&] { bench::peak(seconds); });
  int readers = 1;
  CLI::App* memory = app.add_subcommand("memory", "The GB/s at which memory can be read");
  memory->add_option("--threads", readers)->check(CLI::Range(1, 1024));
  memory->callback([&] { bench::memory(readers, seconds); });
  std::int64_t side = 4096;
  CLI::App* gpu = app.add_subcommand("gpu", "Maps, products and recurrences on each GPU that is ready");
  gpu->add_option("--side", side, "Of the largest product; the other sizes follow")->check(CLI::Range(64, 16384));
  gpu->callback([&] { bench::gpu(side, seconds); });
  app.add_subcommand("calls", "The cost of calling a trivial program")->callback([&] { bench::calls(seconds); });
  std::string peer;
  bench::AdjointSizes problem;
  CLI::App* adjoints = app.add_subcommand("adjoints", "Reverse mode on an FFT, an Euler loop and a Brusselator");
  adjoints->add_option("--peer", peer, "A shared library with the same derivatives; see bench/benchmarks.h");
  adjoints->add_option("--fft-log2", problem.fft_log2, "The FFT has 2 to this many points")->check(CLI::Range(1, 26));
  adjoints->add_option("--steps", problem.steps, "Of Euler's method")->check(CLI::Range(3, 1'000'000'000));
  adjoints->add_option("--grid", problem.grid, "The Brusselator's points along each side")->check(CLI::Range(2, 8192));
  adjoints->callback([&] { bench::adjoints(peer, problem, seconds); });
  CLI11_PARSE(app, argc, argv);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "cotan-bench: {}\n", error.what());
  return 1;
}
