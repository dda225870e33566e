#include "generate/config.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numbers>

#include "generate/json_file.h"

namespace generate {
namespace {

/// Without a fallback, the field is required.
std::int64_t size_of(const Json& file, const char* name, std::int64_t fallback = 0) {
  const Json size = fallback > 0 ? field_or(file, name, Json(fallback)) : file.at(name);
  if (!size.is_number_integer() || size < 1 || size > 1 << 24) unsupported(name, size);
  return size;
}

Config gpt2_config(const Json& file) {
  expect(file, "activation_function", "gelu_new");
  expect(file, "scale_attn_weights", true);
  expect(file, "scale_attn_by_inverse_layer_idx", false);
  const std::int64_t features = size_of(file, "n_embd");
  const std::int64_t heads = size_of(file, "n_head");
  if (features % heads != 0) throw std::invalid_argument("n_head does not divide n_embd");
  return {.architecture = Architecture::gpt2,
          .positions = size_of(file, "n_positions"),
          .layers = size_of(file, "n_layer"),
          .features = features,
          .inner_features = size_of(file, "n_inner", 4 * features),
          .heads = heads,
          .kv_heads = heads,
          .head_size = features / heads,
          .epsilon = field_or(file, "layer_norm_epsilon", 1e-5),
          .is_tied = field_or(file, "tie_word_embeddings", true)};
}

/// Llama 3 slows the pairs that turn few times in the context of its first training, and leaves those that turn often.
double stretched(double frequency, const Json& rope) {
  const double turns = rope.at("original_max_position_embeddings").get<double>() * frequency / (2 * std::numbers::pi);
  const double few = rope.at("low_freq_factor");
  const double many = rope.at("high_freq_factor");
  return std::lerp(frequency / rope.at("factor").get<double>(), frequency,
                   std::clamp((turns - few) / (many - few), 0.0, 1.0));
}

std::vector<double> frequencies_of(const Json& file, std::int64_t head_size) {
  const Json rope = field_or(file, "rope_parameters", field(file, "rope_scaling"));
  // Readers differ on which of the two wins.
  expect(file, "rope_scaling", rope);
  const Json type = field_or(rope, "rope_type", field_or(rope, "type", Json("default")));
  if (type != "default" && type != "llama3") unsupported("rope_type", type);
  const double base = field_or(rope, "rope_theta", field_or(file, "rope_theta", 1e4));
  if (base <= 0) unsupported("rope_theta", base);
  std::vector<double> frequencies;
  for (std::int64_t i = 0; i < head_size; i += 2) {
    const double frequency = std::pow(base, -static_cast<double>(i) / head_size);
    frequencies.push_back(type == "llama3" ? stretched(frequency, rope) : frequency);
  }
  return frequencies;
}

Config llama_config(const Json& file) {
  expect(file, "hidden_act", "silu");
  for (const char* name : {"attention_bias", "mlp_bias"}) expect(file, name, false);
  const std::int64_t features = size_of(file, "hidden_size");
  const std::int64_t heads = size_of(file, "num_attention_heads");
  const std::int64_t head_size = size_of(file, "head_dim", features / heads);
  return {.architecture = Architecture::llama,
          .positions = size_of(file, "max_position_embeddings"),
          .layers = size_of(file, "num_hidden_layers"),
          .features = features,
          .inner_features = size_of(file, "intermediate_size"),
          .heads = heads,
          .kv_heads = size_of(file, "num_key_value_heads", heads),
          .head_size = head_size,
          .epsilon = field_or(file, "rms_norm_eps", 1e-6),
          .is_tied = field_or(file, "tie_word_embeddings", false),
          .frequencies = frequencies_of(file, head_size)};
}

std::vector<int> end_tokens_of(const Json& file) {
  std::vector<int> tokens;
  for (const Json& token : field(file, "eos_token_id")) tokens.push_back(token);  // One, or a list.
  return tokens;
}

Config config_of(const Json& file) {
  const Json& type = file.at("model_type");
  if (type != "gpt2" && type != "llama") {
    throw std::invalid_argument("model_type " + type.dump() + R"( is not supported, only "gpt2" and "llama")");
  }
  expect(file, "quantization_config", nullptr);
  Config config = type == "gpt2" ? gpt2_config(file) : llama_config(file);
  config.vocabulary = size_of(file, "vocab_size");
  config.end_tokens = end_tokens_of(file);
  return config;
}

}  // namespace

Config read_config(const std::string& folder) {
  Config config = read_json(folder + "/config.json", config_of);
  const std::string generation = folder + "/generation_config.json";
  if (!std::filesystem::exists(generation)) return config;
  if (const std::vector<int> tokens = read_json(generation, end_tokens_of); !tokens.empty()) config.end_tokens = tokens;
  return config;
}

}  // namespace generate
