#include <cotan/creation.h>
#include <cotan/custom.h>
#include <cotan/indexing.h>
#include <cotan/manipulation.h>
#include <cotan/nn/attention.h>
#include <cotan/nn/layers.h>
#include <cotan/products.h>
#include <cotan/reduction.h>

#include <cmath>
#include <limits>

#include "nn/support.h"

namespace cotan::nn {

using namespace detail;

namespace {

constexpr std::string_view kHeads = "[batch, time, heads, head size]";
constexpr double kInfinity = std::numeric_limits<double>::infinity();

void require_heads(const Array& queries, const Array& keys, const Array& values) {
  for (const Array& x : {queries, keys, values}) require_rank(x, 4, kHeads);
  const bool paired = std::equal(keys.shape().begin(), keys.shape().end() - 1, values.shape().begin());
  if (!paired || queries.shape(0) != keys.shape(0) || queries.shape(3) != keys.shape(3)) {
    refuse("queries {}, keys {} and values {} do not match as {}", describe(queries), describe(keys), describe(values),
           kHeads);
  }
  if (keys.shape(2) == 0 || queries.shape(2) % keys.shape(2) != 0) {
    refuse("{} heads of keys do not divide {} heads of queries", keys.shape(2), queries.shape(2));
  }
}

KvCache in_cache_layout(const Array& keys, const Array& values) {
  return {transpose(keys, {0, 2, 3, 1}), transpose(values, {0, 2, 1, 3})};
}

/// The weights from scores [batch, heads of keys, group, queries, keys]. Query 0 is at position `first`.
Array weights_of(Array scores, const AttentionOptions& options, const std::optional<Array>& first) {
  const Shape grouped = scores.shape();
  const auto spread = [&](const Array& x) {
    return reshape(broadcast_to(x, {grouped[0], grouped[1] * grouped[2], grouped[3], grouped[4]}), grouped);
  };
  if (options.bias) scores += spread(astype(widened(*options.bias), scores.dtype()));
  std::optional<Array> visible;
  if (first) {
    const Array last_seen = expand_dims(arange(grouped[3], i32), 1) + astype(*first, i32);
    visible = arange(grouped[4], i32) <= last_seen;
  }
  if (!options.mask && !options.bias) return softmax(visible ? where(*visible, scores, -kInfinity) : scores);
  if (options.mask && options.mask->dtype() != boolean) {
    refuse("the mask must be bool, not {}: pass `mask != 0`, or a `bias` to add to the scores",
           describe(*options.mask));
  }
  const auto restrict_to = [&](const Array& seen) { visible = visible ? *visible & spread(seen) : spread(seen); };
  if (options.mask) restrict_to(*options.mask);
  if (options.bias) restrict_to(*options.bias != -kInfinity);
  const Array sees_any = any(*visible, -1, keepdims);
  return where(sees_any, softmax(where(*visible, scores, where(sees_any, -kInfinity, zeros({}, scores.dtype())))), 0);
}

/// It is causal if `first` is given, and NaN if `is_valid` is given and false.
Array attend(const Array& queries, const KvCache& source, const AttentionOptions& options,
             const std::optional<Array>& first, const std::optional<Array>& is_valid = none) {
  const Shape& shape = queries.shape();
  const std::int64_t heads = source.keys.shape(1);
  const DType stored = promote_types(queries.dtype(), source.values.dtype());
  const DType computed = widened(promote_types(queries.dtype(), source.keys.dtype()));
  const AxisPairs each_head{{0, 1}, {0, 1}};

  // A group of queries is more rows of one product, so the keys and values are never repeated.
  const Array grouped =
      transpose(reshape(queries, {shape[0], shape[1], heads, shape[2] / heads, shape[3]}), {0, 2, 3, 1, 4});
  Array scale = array(options.scale.value_or(1 / std::sqrt(shape[3])), computed);
  if (is_valid) scale = where(*is_valid, scale, std::numeric_limits<double>::quiet_NaN());
  if (options.dropout != 0 && !options.dropout_key) refuse("a dropout of {} needs a dropout_key", options.dropout);
  // The backward pass computes the scores again, so that it too needs them for one head at a time.
  const Array mixed = checkpoint([&](const Array& asking, const Array& keys, const Array& values) {
    const Array products = dot_general(asking, keys, {{4}, {2}}, each_head, {.result = computed});
    Array weights = weights_of(products * scale, options, first);
    if (options.dropout != 0) weights = dropout(*options.dropout_key, weights, options.dropout);
    return dot_general(astype(weights, stored), values, {{4}, {2}}, each_head);
  })(grouped, source.keys, source.values);
  return reshape(transpose(mixed, {0, 3, 1, 2, 4}), {shape[0], shape[1], shape[2], source.values.shape(3)});
}

void require_position(const Array& position) {
  if (position.ndim() == 0 && is_integer(position.dtype())) return;
  refuse("the position must be an integer scalar, not {}", describe(position));
}

void require_room(const KvCache& cache, const KvCache& added, const Array& position) {
  const Shape& keys = added.keys.shape();
  const std::int64_t capacity = cache.keys.shape(-1);
  if (cache.keys.shape() != Shape{keys[0], keys[1], keys[2], capacity} ||
      cache.values.shape() != Shape{keys[0], keys[1], capacity, added.values.shape(3)}) {
    refuse("the cache has keys {} and values {}, but the input has a batch of {} and {} heads of {}",
           describe(cache.keys), describe(cache.values), keys[0], keys[1], keys[2]);
  }
  const std::int64_t first = position.is_symbolic() ? 0 : position.item<std::int64_t>();
  if (first < 0 || first > capacity - keys[3]) {
    refuse("{} tokens from position {} do not fit a cache of {}", keys[3], first, capacity);
  }
}

/// The queries, keys and values of a layer, for tokens from `position` on.
Arrays project(const Attention& layer, const Scope& scope, const Array& x, const Array& memory, const Array& position) {
  require_rank(x, 3, "[batch, time, features]");
  require_rank(memory, 3, "[batch, time, features]");
  require_positive("heads", layer.heads);
  require_positive("kv_heads", layer.kv_heads.value_or(1));
  if (!layer.head_size && x.shape(2) % layer.heads != 0) {
    refuse("{} heads do not divide the features of {}", layer.heads, describe(x));
  }
  const std::int64_t size = layer.head_size.value_or(x.shape(2) / layer.heads);
  require_positive("head_size", size);
  const auto heads_of = [&](std::string_view name, const Array& source, std::int64_t heads, bool turns) {
    const Array flat = Linear{heads * size, layer.bias, layer.weight_init, layer.bias_init}(scope / name, source);
    const Array split = reshape(flat, {source.shape(0), source.shape(1), heads, size});
    return turns && layer.rotary ? rotary(split, arange(source.shape(1)) + astype(position, i64), *layer.rotary)
                                 : split;
  };
  const std::int64_t kv_heads = layer.kv_heads.value_or(layer.heads);
  return {heads_of("q_proj", x, layer.heads, true), heads_of("k_proj", memory, kv_heads, true),
          heads_of("v_proj", memory, kv_heads, false)};
}

AttentionOptions options_of(const Attention& layer, const Scope& scope, const AttentionInputs& inputs) {
  require_fraction("dropout", layer.dropout);
  AttentionOptions options{.causal = layer.causal, .mask = inputs.mask, .bias = inputs.bias};
  if (scope.is_training() && layer.dropout > 0) {
    options.dropout = layer.dropout;
    options.dropout_key = scope.next_key();
  }
  return options;
}

Array merge(const Attention& layer, const Scope& scope, const Array& heads, std::int64_t features) {
  const Array flat = reshape(heads, {heads.shape(0), heads.shape(1), heads.shape(2) * heads.shape(3)});
  return Linear{features, layer.bias, layer.weight_init, layer.bias_init}(scope / "o_proj", flat);
}

}  // namespace

Array dot_product_attention(const Operand& queries, const Array& keys, const Array& values,
                            const AttentionOptions& options) {
  return as_call("nn::dot_product_attention", queries, [&](const Array& asking) {
    require_heads(asking, keys, values);
    return attend(asking, in_cache_layout(keys, values), options, options.causal ? std::optional<Array>(0) : none);
  });
}

KvCache kv_cache(std::int64_t batch, std::int64_t capacity, std::int64_t heads, std::int64_t head_size, DType dtype,
                 Where where) {
  return as_call("nn::kv_cache", where, [&] {
    if (!is_float(dtype)) refuse("a cache holds floats, not {}", name_of(dtype));
    return KvCache{zeros({batch, heads, head_size, capacity}, dtype),
                   zeros({batch, heads, capacity, head_size}, dtype)};
  });
}

Array cached_attention(const Operand& queries, const Array& keys, const Array& values, KvCache& cache,
                       const Array& position, const AttentionOptions& options) {
  return as_call("nn::cached_attention", queries, [&](const Array& asking) {
    require_heads(asking, keys, values);
    require_position(position);
    if (asking.shape(1) != keys.shape(1)) {
      refuse("queries {} and keys {} must be of the same tokens", describe(asking), describe(keys));
    }
    const KvCache added = in_cache_layout(keys, values);
    require_room(cache, added, position);
    const Array first = astype(position, i64);
    const Array origin = zeros({}, i64);
    const Array fits = clip(first, 0, cache.keys.shape(3) - keys.shape(1)) == first;
    const auto updated = [&](const Array& stored, const Array& fresh, const Arrays& start) {
      return dynamic_update_slice(
          stored, cotan::where(fits, astype(fresh, stored.dtype()), dynamic_slice(stored, start, fresh.shape())),
          start);
    };
    const KvCache next{updated(cache.keys, added.keys, {origin, origin, origin, first}),
                       updated(cache.values, added.values, {origin, origin, first, origin})};
    Array result = attend(asking, next, options, first, fits);
    cache = next;
    return result;
  });
}

Array Attention::operator()(const Scope& scope, const Operand& x, const AttentionInputs& inputs) const {
  return as_call(label("nn::Attention", scope), x, [&](const Array& input) {
    const Arrays parts = project(*this, scope, input, inputs.memory.value_or(input), 0);
    const Array mixed = dot_product_attention(parts[0], parts[1], parts[2], options_of(*this, scope, inputs));
    return merge(*this, scope, mixed, input.shape(2));
  });
}

Array Attention::operator()(const Scope& scope, const Operand& x, KvCache& cache, const Array& position,
                            const AttentionInputs& inputs) const {
  return as_call(label("nn::Attention", scope), x, [&](const Array& input) {
    if (!causal || inputs.memory) refuse("a cache needs a causal layer that attends to its own input");
    require_position(position);
    const Arrays parts = project(*this, scope, input, input, position);
    const Array mixed =
        cached_attention(parts[0], parts[1], parts[2], cache, position, options_of(*this, scope, inputs));
    return merge(*this, scope, mixed, input.shape(2));
  });
}

}  // namespace cotan::nn
