// GPT-2 and Llama as functions of their weights, their cache and the next tokens.
#pragma once

#include <cotan/cotan.h>
#include <cotan/nn.h>

#include "generate/config.h"

namespace generate {

namespace ct = cotan;
namespace nn = cotan::nn;

using Cache = std::vector<nn::KvCache>;  ///< One for each layer.

/// The arrays of a model.safetensors, under the names and in the layouts that `next_logits` asks for.
ct::NamedArrays read_weights(const std::string& path, const Config& config);

Cache empty_cache(const Config& config, std::int64_t capacity);

/// Enters the vector `tokens` into the cache from `position` on, and scores what follows the last: f32[vocabulary].
/// The arithmetic is f32, whatever the weights are stored as.
ct::Array next_logits(const Config& config, const nn::Scope& scope, Cache& cache, const ct::Array& tokens,
                      const ct::Array& position);

/// What one token's step must read: the cache, every weight, and of a table that is only looked up, one row.
std::int64_t bytes_per_token(const Config& config, const ct::NamedArrays& weights, const Cache& cache);

}  // namespace generate
