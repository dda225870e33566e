// The architecture and sizes of a language model.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace generate {

enum class Architecture : std::uint8_t { gpt2, llama };

struct Config {
  Architecture architecture{};
  std::int64_t vocabulary = 0, positions = 0, layers = 0;
  std::int64_t features = 0, inner_features = 0;
  std::int64_t heads = 0, kv_heads = 0, head_size = 0;
  double epsilon = 0;
  bool is_tied = false;             ///< Whether the output's weight is the embedding.
  std::vector<double> frequencies;  ///< Of the rotary positions.
  std::vector<int> end_tokens;
};

/// From a config.json. Throws files::BadFile, also for a setting that would change the results and is not followed.
Config read_config(const std::string& folder);

}  // namespace generate
