// cotan-gradbench: Cotan as a tool of the GradBench suite.
#include <CLI/CLI.hpp>
#include <iostream>

#include "gradbench/protocol.h"

int main(int argc, char** argv) try {
  cotan::CompileOptions options{.threads = 1, .use_cache = false};
  CLI::App app("Answers GradBench's protocol on standard input and output.", "cotan-gradbench");
  app.add_option("--threads", options.threads, "Threads for each program")
      ->check(CLI::Range(1, 1024))
      ->capture_default_str();
  app.add_option("--backend", options.backend, "cpu, interpreter, cuda, hip or opencl")->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  std::ios::sync_with_stdio(false);
  // A stream would otherwise take a lack of memory for the end of the input.
  std::cin.exceptions(std::ios::badbit);
  gradbench::serve(std::cin, std::cout, options);
  if (std::cout) return 0;
  std::cerr << "cotan-gradbench: cannot write the answers\n";
  return 1;
} catch (const std::bad_alloc&) {
  std::cerr << "cotan-gradbench: out of memory\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << "cotan-gradbench: " << error.what() << '\n';
  return 3;
}
