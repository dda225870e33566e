// ADBench's problems: from its input files to the programs of GradBench's evals, and from their results to text.
#pragma once

#include <iosfwd>

#include "gradbench/evals/eval.h"

namespace adbench {

struct Problem {
  gradbench::Workload objective;
  gradbench::Workload jacobian;
  /// The lines of the Jacobian's file, as vectors, or matrices of one line a row.
  std::function<cotan::Arrays(const cotan::Arrays& results)> layout = [](const cotan::Arrays& results) {
    return results;
  };
  std::string note = {};  ///< What the user should know about how the file was read.
};

// Each throws files::BadFile.
Problem read_gmm(const std::string& path);
Problem read_ba(const std::string& path);
/// The model is in the folder `model` beside the file.
Problem read_hand(const std::string& path);
Problem read_lstm(const std::string& path);

/// One line for each row, with numbers that read back exactly.
void write_rows(std::ostream& stream, const cotan::Arrays& arrays);

}  // namespace adbench
