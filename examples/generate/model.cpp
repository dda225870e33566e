#include "generate/model.h"

#include <fmt/format.h>

#include <filesystem>

#include "files/text.h"

namespace generate {
namespace {

ct::Array gpt2_block(const Config& config, const nn::Scope& scope, nn::KvCache& cache, ct::Array x,
                     const ct::Array& position) {
  const nn::LayerNorm norm{config.epsilon};
  const ct::Array projected = nn::Linear{3 * config.features}(scope / "attn.c_attn", norm(scope / "ln_1", x));
  const ct::Arrays qkv = ct::unstack(ct::reshape(projected, {1, -1, 3, config.heads, config.head_size}), 2);
  const ct::Array mixed = nn::cached_attention(qkv[0], qkv[1], qkv[2], cache, position);
  x += nn::Linear{config.features}(scope / "attn.c_proj", ct::reshape(mixed, x.shape()));
  const ct::Array inner = nn::Linear{config.inner_features}(scope / "mlp.c_fc", norm(scope / "ln_2", x));
  return x + nn::Linear{config.features}(scope / "mlp.c_proj", nn::gelu_tanh(inner));
}

ct::Array llama_block(const Config& config, const nn::Scope& scope, nn::KvCache& cache, ct::Array x,
                      const ct::Array& position) {
  const nn::RmsNorm norm{config.epsilon};
  const nn::Attention attention{.heads = config.heads,
                                .kv_heads = config.kv_heads,
                                .head_size = config.head_size,
                                .causal = true,
                                .rotary = nn::RotaryOptions{.frequencies = config.frequencies},
                                .bias = false};
  x += attention(scope / "self_attn", norm(scope / "input_layernorm", x), cache, position);
  const ct::Array normed = norm(scope / "post_attention_layernorm", x);
  const nn::Linear widen{.features = config.inner_features, .bias = false};
  const ct::Array inner = nn::silu(widen(scope / "mlp.gate_proj", normed)) * widen(scope / "mlp.up_proj", normed);
  return x + nn::Linear{.features = config.features, .bias = false}(scope / "mlp.down_proj", inner);
}

std::string embedding_of(const Config& config) {
  return config.architecture == Architecture::gpt2 ? "wte" : "embed_tokens";
}

std::int64_t bytes_of(const ct::Array& array) { return array.size() * ct::size_of(array.dtype()); }

}  // namespace

ct::Array next_logits(const Config& config, const nn::Scope& scope, Cache& cache, const ct::Array& tokens,
                      const ct::Array& position) {
  const bool is_gpt2 = config.architecture == Architecture::gpt2;
  const nn::Embedding table{config.vocabulary, config.features};
  ct::Array x = ct::astype(table(scope / embedding_of(config), tokens[ct::newaxis]), ct::f32);
  if (is_gpt2)
    x += nn::Embedding{config.positions, config.features}(scope / "wpe", ct::arange(tokens.size()) + position);
  for (std::int64_t i = 0; i < config.layers; ++i) {
    x = is_gpt2 ? gpt2_block(config, scope / "h" / i, cache[i], x, position)
                : llama_block(config, scope / "layers" / i, cache[i], x, position);
  }
  const ct::Array last = is_gpt2 ? nn::LayerNorm{config.epsilon}(scope / "ln_f", x[{0, -1}])
                                 : nn::RmsNorm{config.epsilon}(scope / "norm", x[{0, -1}]);
  return table.attend(scope / (config.is_tied ? embedding_of(config) : "lm_head"), last);
}

ct::NamedArrays read_weights(const std::string& path, const Config& config) {
  if (!std::filesystem::exists(path) && std::filesystem::exists(path + ".index.json"))
    throw files::BadFile(path + ".index.json: a model in several files is not supported");
  ct::NamedArrays weights;
  for (const auto& [saved_name, array] : ct::load_safetensors(path).arrays) {
    std::string name = saved_name;
    if (name.starts_with("transformer.") || name.starts_with("model.")) name.erase(0, name.find('.') + 1);
    const bool is_causal_mask = name.ends_with(".attn.bias") || name.ends_with(".attn.masked_bias");
    if (is_causal_mask) continue;
    if (const ct::DType dtype = array.dtype(); dtype != ct::f32 && dtype != ct::f16 && dtype != ct::bf16)
      throw files::BadFile(fmt::format("{}: {} is {}, not f32, f16 or bf16", path, saved_name, ct::name_of(dtype)));
    // GPT-2's matrices are [inputs, outputs] already.
    const bool is_turned = config.architecture == Architecture::llama && name.ends_with("_proj.weight");
    weights[name] = is_turned ? ct::transpose(array) : array;
  }
  if (const auto head = config.is_tied ? weights.extract("lm_head.weight") : ct::NamedArrays::node_type()) {
    const ct::Array& table = weights.try_emplace(embedding_of(config) + ".weight", head.mapped()).first->second;
    if (table.shape() != head.mapped().shape() || ct::any(table != head.mapped()).item<bool>())
      throw files::BadFile(path +
                           ": lm_head.weight differs from the embedding, but config.json has tie_word_embeddings");
  }
  return weights;
}

Cache empty_cache(const Config& config, std::int64_t capacity) {
  Cache cache(config.layers);
  for (nn::KvCache& layer : cache) layer = nn::kv_cache(1, capacity, config.kv_heads, config.head_size);
  return cache;
}

std::int64_t bytes_per_token(const Config& config, const ct::NamedArrays& weights, const Cache& cache) {
  std::int64_t bytes = 0;
  for (const ct::Array& array : ct::leaves(cache)) bytes += bytes_of(array);
  for (const auto& [name, array] : weights) {
    const bool is_looked_up = name == "wpe.weight" || (!config.is_tied && name == embedding_of(config) + ".weight");
    bytes += bytes_of(is_looked_up ? array[0] : array);
  }
  return bytes;
}

}  // namespace generate
