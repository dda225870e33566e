// A text as numbers, one for each character.
#pragma once

#include <string>
#include <vector>

namespace characters {

struct Corpus {
  std::vector<std::string> alphabet;  ///< The distinct characters, in order.
  std::vector<int> ids;               ///< Each character's place in the alphabet.
};

/// The file is taken as UTF-8, with U+FFFD for what is not. Throws files::BadFile.
Corpus read_corpus(const std::string& path);

}  // namespace characters
