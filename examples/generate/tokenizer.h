// Byte-level byte-pair encoding: text to tokens and back.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "generate/pattern.h"

namespace generate {

using Tokens = std::vector<int>;

struct Tokenizer {
  /// One step of cutting text into words, across which nothing merges.
  struct Splitter {
    std::optional<Pattern> pattern;
    bool add_prefix_space = false;
  };
  struct Merge {
    std::size_t rank;  ///< The lowest goes first.
    int token;
  };

  std::map<std::string, int> added;  ///< Such as <|endoftext|>. They are found before anything is split.
  std::vector<Splitter> splitters;
  std::unordered_map<std::string, int> vocabulary;  ///< By their bytes.
  std::map<std::pair<int, int>, Merge> merges;
  bool ignore_merges = false;  ///< Whether a word of the vocabulary is one token, whatever the merges would give.
  Tokens before, after;        ///< What surrounds every text.
  std::unordered_map<int, std::string> spellings;

  /// `text` must be well-formed UTF-8.
  Tokens encode(std::string_view text) const;
  /// Bytes, which may begin or end within a character. A model's padding rows have none.
  std::string_view decode(int token) const;
};

/// From a tokenizer.json. Throws files::BadFile.
Tokenizer read_tokenizer(const std::string& path);

}  // namespace generate
