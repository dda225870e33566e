// Attention, rotary positions and the cache for decoding. Heads are [batch, time, heads, head size].
#pragma once

#include <cotan/nn/scope.h>

namespace cotan::nn {

struct AttentionOptions {
  bool causal = false;  ///< Whether query i sees only the keys up to i.
  /// Bools that are true where a query may see a key, and floats to add to the scores. Both broadcast to
  /// [batch, heads, queries, keys]. A query that the mask leaves no key gives zeros.
  std::optional<Array> mask = none, bias = none;
  std::optional<double> scale = none;  ///< By default 1 / sqrt(head size).
  double dropout = 0;                  ///< The rate for the weights. Unless it is 0, it needs a key.
  std::optional<Array> dropout_key = none;
};

/// softmax(q k^T * scale) v for each head. With fewer heads of keys and values, each serves that many neighbouring
/// heads of queries. The values' head size may differ, and is the result's.
Array dot_product_attention(const Operand& queries, const Array& keys, const Array& values,
                            const AttentionOptions& options = {});

/// The keys and values of one layer at the positions so far. Each has the layout in which decoding reads it fastest.
struct KvCache {
  Array keys;    ///< [batch, heads, head size, capacity]
  Array values;  ///< [batch, heads, capacity, head size]
};
COTAN_TREE(KvCache, keys, values)

/// An empty cache, for `heads` heads of keys.
KvCache kv_cache(std::int64_t batch, std::int64_t capacity, std::int64_t heads, std::int64_t head_size,
                 DType dtype = f32, Where where = Where::current());

/// Writes `keys` and `values` into `cache` from the integer scalar `position` on, and lets query i attend to the cache
/// up to position + i. A mask or a bias spans the capacity. If they do not fit, that is an error, or for a symbolic
/// position a result of NaN.
Array cached_attention(const Operand& queries, const Array& keys, const Array& values, KvCache& cache,
                       const Array& position, const AttentionOptions& options = {});

struct RotaryOptions {
  double base = 10000;       ///< Pair i of n turns by position * base^(-i / n).
  bool interleaved = false;  ///< Pair i is elements 2i and 2i + 1, as in GPT-J, rather than i and n + i, as in Llama.
  std::optional<std::int64_t> features = none;  ///< 2n, the leading elements of a head that turn. By default all.
  std::vector<double> frequencies = {};         ///< If given, these n replace the powers of `base`.
};

/// Turns the pairs of each head by angles that grow with `positions`, which is [time] or [batch, time].
Array rotary(const Operand& x, const Array& positions, const RotaryOptions& options = {});

struct AttentionInputs {
  std::optional<Array> memory = none;  ///< The source of the keys and values, if it is not `x`.
  std::optional<Array> mask = none, bias = none;
};

/// Multi-head or grouped-query attention on [batch, time, features], between the Linear layers "q_proj", "k_proj" and
/// "v_proj", and "o_proj".
struct Attention {
  std::int64_t heads = 0;
  std::optional<std::int64_t> kv_heads = none;   ///< By default `heads`.
  std::optional<std::int64_t> head_size = none;  ///< By default features / heads.
  bool causal = false;
  std::optional<RotaryOptions> rotary = none;
  double dropout = 0;  ///< Of the attention weights, in training.
  bool bias = true;
  Initializer weight_init = {}, bias_init = {};

  Array operator()(const Scope& scope, const Operand& x, const AttentionInputs& inputs = {}) const;
  /// For the tokens from `position` on, as in `cached_attention`. The layer must be causal.
  Array operator()(const Scope& scope, const Operand& x, KvCache& cache, const Array& position,
                   const AttentionInputs& inputs = {}) const;
};

}  // namespace cotan::nn
