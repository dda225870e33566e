// What the command line asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace command {

enum class Verb : std::uint8_t { run, check, bench, show, emit, einsum, backends };

struct Options {
  Verb verb = Verb::run;
  std::string program;
  std::vector<std::string> inputs;
  std::string output;
  std::vector<int> grad;

  std::string backend;  ///< Empty: the default, or for `check` all that are ready.
  int threads = 0;
  std::string cpu;
  bool fast = false;
  bool no_blas = false;
  bool tf32 = false;
  bool report = false;

  int runs = 0;  ///< 0: as many as fit in about a second.
  bool json = false;
  bool kernels = false;

  std::string stage = "graph";
  bool dot = false;

  std::string to;
  std::string name;
  std::string target;

  std::string subscripts;
  bool explain = false;
  std::vector<std::pair<int, int>> path;
  std::optional<std::int64_t> memory_limit;
  std::string accumulator;  ///< Empty, like `result`: the default.
  std::string result;
};

constexpr int kDone = 0;
constexpr int kRefused = 1;
constexpr int kWrongUsage = 2;
constexpr int kOurBug = 3;

/// The options, or an exit status once help, the version or a mistake has been printed.
std::variant<Options, int> parse_arguments(int argc, const char* const* argv);

}  // namespace command
