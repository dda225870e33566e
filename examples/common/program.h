// What the programs on neural networks share: a command line, exit codes and a clock.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace common {

/// Options that cannot be followed.
class BadUsage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Option {
  std::string name;  ///< One without dashes is positional, and required.
  std::variant<std::string*, int*, double*, bool*> value;
  std::string help;
  double least = 0, most = std::numeric_limits<int>::max();  ///< For a number.
};

struct Usage {
  std::string name, description;
  std::vector<Option> options;
};

/// Reads the command line into the options and calls `body`. Returns its exit code, or prints what it throws and
/// returns 1 for a refused file or too little memory, 2 for wrong usage and 3 for anything else.
int run_program(int argc, char** argv, const Usage& usage, const std::function<int()>& body);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace common
