// cotan-bench: the benchmarks that need no GradBench workload.
#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "benchmarks.h"

int main(int argc, char** argv) try {
  CLI::App app("Times Cotan beside its peers, and prints Markdown tables.");
  app.require_subcommand(1)->fallthrough();
  double seconds = 1;
  app.add_option("--seconds", seconds, "The time to spend on each row")->check(CLI::PositiveNumber);

  std::string blas = "libopenblas.so.0";
  std::vector<std::int64_t> sizes = {64, 100, 128, 256, 500, 1024, 2048};
  CLI::App* matmul = app.add_subcommand("matmul", "Square matrix products beside a BLAS, on one thread");
  matmul->add_option("--blas", blas, "A shared library with the CBLAS functions")->capture_default_str();
  matmul->add_option("--sizes", sizes, "The sizes")->delimiter(',')->check(CLI::Range(1, 16384));
  matmul->callback([&] { bench::matmul(blas, sizes, seconds); });
  app.add_subcommand("calls", "The cost of calling a trivial program")->callback([&] { bench::calls(seconds); });
  CLI11_PARSE(app, argc, argv);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "cotan-bench: {}\n", error.what());
  return 1;
}
