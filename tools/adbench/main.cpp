// cotan-adbench: the objective and the Jacobian of one of ADBench's input files, with their times.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <filesystem>

#include "adbench/problems.h"
#include "files/text.h"
#include "files/whole.h"

namespace adbench {
namespace {

namespace ct = cotan;
using Clock = std::chrono::steady_clock;

struct Options {
  std::string problem;
  std::string path;
  std::filesystem::path folder = ".";
  int runs = 10;
  ct::CompileOptions compile{.threads = 1, .use_cache = false};
};

std::map<std::string, Problem (*)(const std::string&)> readers() {
  return {{"gmm", read_gmm}, {"ba", read_ba}, {"hand", read_hand}, {"lstm", read_lstm}};
}

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

ct::Arrays measure(std::string_view name, const gradbench::Workload& work, const Options& options) {
  Clock::time_point start = Clock::now();
  const ct::Executable executable = ct::compile(work.trace(), options.compile);
  const double preparing = milliseconds_since(start);
  ct::Arrays results = executable.allocate_outputs();
  std::vector<double> times(options.runs);
  for (double& time : times) {
    start = Clock::now();
    executable.run(work.inputs, results);
    time = milliseconds_since(start);
  }
  std::ranges::sort(times);
  fmt::print("{:9}  compiled in {:.0f} ms; {} runs: fastest {:.4f} ms, median {:.4f} ms\n", name, preparing,
             times.size(), times.front(), times[times.size() / 2]);
  return results;
}

void save(const ct::Arrays& arrays, std::string_view suffix, const Options& options) {
  const std::string path = options.folder / std::filesystem::path(options.path).stem().concat(suffix);
  files::replace_file(path, [&](std::ostream& file) { write_rows(file, arrays); });
  fmt::print("Wrote {}\n", path);
}

void run(const Options& options) try {
  const Problem problem = readers().at(options.problem)(options.path);
  if (!problem.note.empty()) fmt::print("Note: {}\n", problem.note);
  const ct::Arrays objective = measure("objective", problem.objective, options);
  const ct::Arrays jacobian = measure("jacobian", problem.jacobian, options);
  save(ct::tree_map([](const ct::Array& part) { return ct::reshape(part, {-1, 1}); }, objective), "_F.txt", options);
  save(problem.layout(jacobian), "_J.txt", options);
} catch (const std::invalid_argument& error) {
  throw files::BadFile(options.path + ": " + error.what());
} catch (const ct::Error& error) {  // The programs are fixed, so the file is too large or does not fit them.
  throw files::BadFile(options.path + ": " + error.what());
} catch (const std::bad_alloc&) {
  throw files::BadFile(options.path + ": the problem does not fit in memory");
}

}  // namespace
}  // namespace adbench

int main(int argc, char** argv) try {
  adbench::Options options;
  CLI::App app("Computes and times the objective and Jacobian of an ADBench input file.", "cotan-adbench");
  app.add_option("problem", options.problem, "The kind of file")->required()->check(CLI::IsMember(adbench::readers()));
  app.add_option("file", options.path, "The input; a hand's model is in the folder `model` beside it")->required();
  app.add_option("-o,--output", options.folder, "The folder for NAME_F.txt and NAME_J.txt")
      ->check(CLI::ExistingDirectory)
      ->capture_default_str();
  app.add_option("--runs", options.runs, "Timed runs of each")->check(CLI::Range(1, 1'000'000))->capture_default_str();
  app.add_option("--threads", options.compile.threads, "Threads for each program")
      ->check(CLI::Range(1, 1024))
      ->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  adbench::run(options);
  return 0;
} catch (const files::BadFile& error) {
  std::cerr << error.what() << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << "cotan-adbench: " << error.what() << '\n';
  return 3;
}
