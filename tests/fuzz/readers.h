// Each parser of ours, behind one interface for fuzzing.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace cotan::test {

struct Reader {
  std::string name;
  std::function<std::vector<std::string>()> samples;
  std::function<void(const std::string&)> read;

  /// False if it refuses the bytes as it should a user's. Any other exception is a fault, and passes through.
  bool accepts(const std::string& bytes) const;
};

const std::vector<Reader>& readers();

}  // namespace cotan::test
